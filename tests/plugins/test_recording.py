"""The spans that line importers mark, and which lines are read to find them."""

import sqlite3

import pytest

from benchmarks import workloads
from benchmarks.plugins.line_importer import TrackLines
from forebay.sdk import HighlightLevel, InputFile, combine_tokens, parse, try_importer
from forebay.sdk.lines.adapter import LineAdapter
from forebay.trace import Trace
from forebay_parser.importers.tracks.rep import RepStates
from tests.plugins.authoring import Anything


@pytest.fixture
def spans(tmp_path):
    def run(importer, text, lines):
        (tmp_path / "a").write_text(text, encoding="utf-8")
        file = InputFile(tmp_path / "a", "a", {})
        trace = file.findings.trace = Trace(lines)
        list(LineAdapter(importer).read(file))
        return [(span.line, span.start, span.text, span.value) for span in trace.spans]

    return run


class Cells(Anything):
    def _load_this_line(self, data_store, line_number, line, datafile, change_id):
        first, _, last = line.tokens(line.CSV_TOKENISER, ",")
        combine_tokens(first, last).record(self.name, "ends", 5, "m")


def test_recorded_tokens_are_marked_where_they_stand(spans):
    marked = spans(Cells(), 'a,b,c\n é,é, "é, x"\nd,e,f\n', range(2, 3))
    assert marked == [(2, 1, "é", "5 m"), (2, 7, "é, x", "5 m")]


def test_the_level_none_marks_nothing(spans):
    importer = Cells()
    importer.set_highlighting_level(HighlightLevel.NONE)
    assert spans(importer, "a,b,c\n", range(1, 2)) == []


def test_the_level_database_stores_extractions(tried, tmp_path):
    class Stored(Cells):
        def __init__(self):
            super().__init__()
            self.set_highlighting_level(HighlightLevel.DATABASE)

    tried(Stored, "a,b,c\n", keep=tmp_path / "kept.db")
    kept = sqlite3.connect(tmp_path / "kept.db")
    assert sorted(kept.execute("SELECT text, field FROM extractions")) == [
        ("a", "ends"),
        ("c", "ends"),
    ]
    kept.close()


def test_an_importer_without_memory_is_spared_the_lines_between(spans):
    # Any of the short lines would make it raise.
    text = "a,b,c\n" * 1000 + "short\n" * 3000 + "d,e,f\n" * 500 + "short\n"
    assert [span[:3] for span in spans(Cells(), text, range(4001, 4002))] == [
        (4001, 0, "d"),
        (4001, 4, "f"),
    ]


def test_a_memory_that_starts_deep_in_the_file_is_replayed(spans):
    class Remembering(Anything):
        unit = "m"

        def _load_this_line(self, data_store, line_number, line, datafile, change_id):
            if line.text == "feet":
                self.unit = "ft"
            line.record(self.name, "depth", line.text, self.unit)

    text = "1\n" * 2000 + "feet\n" + "2\n" * 2000
    assert spans(Remembering(), text, range(4000, 4001)) == [(4000, 0, "2", "2 ft")]


def test_xml_text_and_opening_tags_are_marked(spans):
    class Xml(Anything):
        def _load_this_file(self, data_store, path, file_object, datafile, change_id):
            fix = parse(path, file_object).find("fix")
            fix.record(self.name, "depth", fix.get("d"), xml_part="opening")
            fix.record(self.name, "name", fix.text)

    marked = spans(Xml(), '<log>\n<é/><fix d="3">A &amp; B</fix></log>', range(1, 3))
    assert marked == [(2, 4, '<fix d="3">', "3"), (2, 15, "A &amp; B", "A & B")]


def test_the_benchmarks_importer_stores_what_the_rep_importer_does(tmp_path):
    stored = []
    for importer, name in ((TrackLines, "a.trk"), (RepStates, "a.rep")):
        workloads.write("track", 50, tmp_path / name)
        rows = try_importer(importer, tmp_path / name).states
        stored.append([row | {"job_id": 0, "file": 0, "platform_id": 0} for row in rows])
    assert len(stored[0]) == 50
    assert stored[0] == [pytest.approx(row) for row in stored[1]]

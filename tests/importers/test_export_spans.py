"""What the importers of exported tracks mark for the highlighted source."""

import pytest

from benchmarks.workloads.exports import FORMATS
from forebay.sdk import InputFile, input_file
from forebay.trace import Trace
from forebay_parser.importers import BUILT_IN

FIELDS = {
    "E-Trac": "time,platform,latitude,longitude,altitude,course,speed",
    "EAG": "track,callsign,time,platform,latitude,longitude,elevation,heading",
    "Link-16": "time,platform,latitude,longitude,altitude,heading,speed",
    "JChat": "time,platform,text",
    "Nisida": "platform,month,time,latitude,longitude,position source,course,speed,comment type,"
    "text,sensor,bearing,range,track number,remarks",
    "Aircraft": "time,latitude,longitude,altitude,course,speed",
    "UKTrackExchange": "time,platform,nationality,platform type,sensor,latitude,longitude,depth,"
    "course,speed",
}


def traced(importer, path, lines=range(1, 1000)):
    """The number of rows and the spans, each checked against the file's text."""
    file = InputFile(path, path.name, {"year": "2022", "month": "6"})
    file.findings.trace = trace = Trace(lines)
    (reader,) = (each() for each in BUILT_IN if each.name == importer)
    count = sum(batch.rows.height for batch in reader.read(file))
    assert file.findings.remarks().errors == []
    texts = path.read_text(encoding="utf-8").split("\n")
    assert all(texts[span.line - 1][span.start : span.end] == span.text for span in trace.spans)
    return count, [(span.line, span.text, span.field, span.value) for span in trace.spans]


@pytest.mark.parametrize("importer", FORMATS)
def test_a_workload_stores_the_rows_it_promises_and_marks_every_field(importer, tmp_path):
    name, write = FORMATS[importer]
    promised = write(12, tmp_path / name, 3)
    count, spans = traced(importer, tmp_path / name)
    assert count == promised
    assert {field for _, _, field, _ in spans} == set(FIELDS[importer].split(","))


def test_every_word_of_a_callsign_is_marked(tmp_path):
    (path := tmp_path / "20200305_A.eag.txt").write_text("A 1 0 0 0 0 RED  ONE\nA 2 0 0 0 0 B\n")
    assert [span for span in traced("EAG", path)[1] if span[2] == "callsign"] == [
        (1, "RED", "callsign", "RED ONE"),
        (1, "ONE", "callsign", "RED ONE"),
        (2, "B", "callsign", "B"),
    ]


def test_a_continued_text_is_marked_on_each_of_its_lines(tmp_path):
    (path := tmp_path / "a.txt").write_text("UNIT/A/OCT03/S\n311056Z/NAR/ UP/DOWN\n// AGAIN/\n")
    assert [span for span in traced("Nisida", path)[1] if span[2] == "text"] == [
        (2, "UP/DOWN", "text", "UP/DOWN AGAIN"),
        (3, " AGAIN", "text", "UP/DOWN AGAIN"),
    ]


@pytest.mark.parametrize("chunk", [1, 1000])
def test_a_chat_message_is_marked_as_it_is_spelt_on_the_wanted_lines(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(input_file, "CHUNK_CHARACTERS", chunk)
    (path := tmp_path / "room").write_text(
        '<div id="1"><tt>[01120000A]</tt><b><a>HERN_OP</a></b>\n'
        "<font><i>Tea &amp;<br>\n cake</i></font></div>"
    )
    assert traced("JChat", path, range(1, 3))[1] == [
        (1, "[01120000A]", "time", "2022-06-01 11:00:00+00:00"),
        (1, "HERN_OP", "platform", "HERN"),
        (2, "Tea &amp;<br>", "text", "Tea & cake"),
    ]
    assert traced("JChat", path, range(3, 4))[1] == [(3, " cake", "text", "Tea & cake")]

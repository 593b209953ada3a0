"""A page of the highlighted source shows what was stored, whatever came before it in the file."""

from forebay.source.page import PAGE_LINES
from forebay_parser.highlight import highlighted
from forebay_parser.request import PageRequest
from tests.importers.test_eag import NAME, fix


def spans(tmp_path, name, text, first_line):
    (path := tmp_path / "snapshot").write_text(text, encoding="utf-8")
    wish = PageRequest(
        name=name, path=path, plugins=[], formats=tmp_path, settings={}, first_line=first_line
    )
    line = highlighted(wish, lambda share: None).lines[0]
    return {span.field: (line.text[span.start : span.end], span.value) for span in line.spans}


def test_the_byte_order_mark_of_a_joined_file_moves_no_span(tmp_path):
    text = "time,level\n2024-05-01T00:00Z,1.5\n\ufeff2024-05-01T01:00Z,2.5\n"
    assert spans(tmp_path, "a.csv", text, 3)["level"] == ("2.5", "2.5")


def test_a_week_that_turned_pages_ago_still_counts(tmp_path):
    text = fix(milliseconds=604_799_000) + fix(milliseconds=1000) * 2 * PAGE_LINES
    assert spans(tmp_path, NAME, text, 2 * PAGE_LINES)["time"][1].startswith("2020-03-08")

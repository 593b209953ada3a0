import pytest
from click.testing import CliRunner

from forebay.errors import SetupError, UsageError
from forebay.formats.setting import resolved_format
from forebay_cli.main import main
from forebay_parser.highlight import highlighted
from forebay_parser.request import PageRequest
from tests.harness import embedded

RAIN = 'date: "%d/%m/%Y %H:%M"\ndate_column: 0\nclassifications: [{variable: rain, value: 1}]\n'
TITLED = "date_column: time\nclassifications: [{variable: level, value: lvl, unit: m}]\n"
ROWS = "13/05/2024 10:00,0.2\n"
LEVELS = "time,lvl\n2024-05-01T00:00Z,1.5\n"


def test_a_format_claims_files_by_titles_name_or_signature(read, formats):
    (formats / "titled.yaml").write_text(TITLED)
    (formats / "named.yml").write_text(RAIN + "file_name: pluvio_*\nextension: csv")
    (formats / "signed.yaml").write_text(RAIN + "signature: Acme (v2)")
    assert read(LEVELS).importers == ["titled"]
    assert read(ROWS, name="PLUVIO_1.CSV").importers == ["named"]
    assert read("ACME (v2)\n" + ROWS).importers == ["signed"]
    assert read("time,depth\n" + ROWS, name="pluvio_1.txt").importers == ["Table"]


def test_a_format_of_column_numbers_takes_no_file_from_the_general_reader(read, formats):
    (formats / "gauge.yaml").write_text(RAIN + "extension: csv")
    assert read(ROWS).importers == read("when,Rain (mm)\n" + ROWS).importers == ["gauge"]
    assert read(LEVELS).importers == ["Table"]
    assert read(ROWS, name="a.txt").importers == []
    doubtful = read("time,level\n" + ROWS)
    assert (doubtful.questions, doubtful.readings) == (["format"], [])
    assert read("time,level\n" + ROWS, format="Table").importers == ["Table"]
    assert read("time,level\n" + ROWS, format="GAUGE").importers == ["gauge"]


def test_a_broken_format_stops_only_the_files_that_it_is_meant_for(read, formats):
    (formats / "garbled.yaml").write_text("a: [")
    (formats / "titled.yaml").write_text(TITLED + "incremantal: true")
    other = read("time,depth\n2024-05-01T00:00Z,1\n")
    # It cannot be told whether the garbled one would have scaled these.
    assert other.questions == ["format"] and "garbled.yaml" in other.warnings
    assert read("time,depth\n2024-05-01T00:00Z,1\n", format="Table").questions == []
    with pytest.raises(SetupError, match=r"titled\.yaml, line 3, incremantal"):
        read(LEVELS)


def test_an_edit_counts_at_once_and_makes_the_same_bytes_another_job(read, formats):
    (formats / "titled.yaml").write_text(TITLED)
    before = read(LEVELS)
    (formats / "titled.yaml").write_text(TITLED + "scale: 10")
    after = read(LEVELS)
    assert after.column("value") == [15] and after.inputs != before.inputs


def test_a_path_in_a_setting_is_never_opened(read, formats, tmp_path):
    (tmp_path / "outside.yaml").write_text(TITLED)
    for path in (str(tmp_path / "outside.yaml"), "../outside.yaml", "../outside"):
        with pytest.raises(UsageError, match="There is no format"):
            read(LEVELS, format=path)
    assert read(LEVELS, resolved_format("outside.yaml", tmp_path)).importers == ["outside"]


def test_the_highlighted_source_marks_what_the_format_read(tmp_path, formats):
    definition = """date_column: time
location: {preamble: 'site=(.*)'}
classifications: [{value: lvl, unit: m, scale: 0.1, maximum: top, flag_column: ok}]"""
    (path := tmp_path / "a").write_text("site=Weir\ntime,lvl,top,ok\n2024-05-01T00:00Z,15,17,A\n")
    wish = PageRequest(
        name="a.csv",
        path=path,
        plugins=[],
        formats=formats,
        settings={"format": definition},
        first_line=1,
    )
    page = highlighted(wish, lambda share: None)
    spans = [(line.text, span) for line in page.lines for span in line.spans]
    assert {(text[span.start : span.end], span.field, span.value) for text, span in spans} == {
        ("Weir", "location", "Weir"),
        ("lvl", "variable", "lvl"),
        ("2024-05-01T00:00Z", "time", "2024-05-01 00:00:00+00:00"),
        ("15", "lvl", "1.5 m"),
        ("17", "maximum of lvl", "1.7"),
        ("A", "flag", "A"),
    }


async def test_a_doubtful_file_is_held_and_a_fixed_offset_reports_the_repeated_hour(tmp_path):
    (tmp_path / "formats").mkdir()
    (tmp_path / "formats" / "gauge.yaml").write_text(RAIN + "timezone: -07:00\nlocation: roof")
    text = "time,mm\n03/11/2024 01:30,4.1\n03/11/2024 01:00,4.2\n03/11/2024 01:30,4.3\n"
    async with embedded(tmp_path) as forebay:
        held = await forebay.ingest("a.csv", text)
        assert (held.status, held.questions[0].key) == ("held", "format")
        job = await forebay.answer(held, format="gauge")
    assert (job.status, [error.line for error in job.errors]) == ("rejected", [4])


def test_the_command_refuses_a_broken_format_before_it_takes_any_file(tmp_path):
    (tmp_path / "a.yaml").write_text(TITLED + "frist_row: 1")
    call = ["import", str(tmp_path), "--format", str(tmp_path / "a.yaml"), "--home", str(tmp_path)]
    result = CliRunner().invoke(main, call)
    assert result.exit_code == 2 and "a.yaml, line 3, frist_row" in result.output

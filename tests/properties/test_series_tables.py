"""A table gives its values however it is written, and a damaged one gives rows or a report."""

import contextlib
import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forebay.formats.loading import FormatError, parse_format
from forebay.sdk import FileError, InputFile
from forebay_parser.suggesting import suggest_format
from tests.importers.test_workbooks import workbook
from tests.properties.mutation import mutants
from tests.properties.parsing import parsed

PATTERNS = {
    "%Y-%m-%dT%H:%M:%S": "ymd",
    "%Y/%m/%d %H:%M": "ymd",
    "%Y%m%d%H%M": "ymd",
    "%d.%m.%Y %H:%M:%S": "dmy",
    "%d/%m/%y %H:%M": "dmy",
    "%d-%b-%Y %H:%M": "dmy",
    "%m/%d/%Y %I:%M %p": "mdy",
    "%B %d, %Y %H:%M": "mdy",
}
PLACES = ["Weir 4", "Mühle, Süd", 'The 6" pipe', "007"]


@st.composite
def tables(draw):
    """The text, the settings that it needs, a format for it, and its readings."""

    def one_of(*choices):
        return draw(st.sampled_from(choices))

    minutes = draw(st.lists(st.integers(0, 25_000_000), min_size=1, max_size=6, unique=True))
    numbers = st.integers(-90_000, 10**9).map(lambda hundredths: hundredths / 100)
    pattern, has_comma, is_grouped = one_of(*PATTERNS), draw(st.booleans()), draw(st.booleans())
    marks = str.maketrans(",.", ".,") if has_comma else {}
    titles = draw(st.permutations(["Time", "Site", "Level (m)", "Flow [l/s]"]))
    rows, readings = [], []
    for minute in minutes:
        time, place = datetime(1985, 1, 1, tzinfo=UTC) + timedelta(minutes=minute), one_of(*PLACES)
        cells = {"Time": time.strftime(pattern), "Site": place}
        for title, value in (
            ("Level (m)", draw(numbers)),
            ("Flow [l/s]", draw(st.none() | numbers)),
        ):
            spelling = ",.2f" if is_grouped else ".2f"
            cells[title] = "" if value is None else format(value, spelling).translate(marks)
            readings += [(time, place, title.split()[0], value)] * (value is not None)
        rows += [[cells[title] for title in titles], *one_of([], [[]], [[""] * 4], [titles])]
    separator, stream = one_of(*",;\t|"), io.StringIO()
    above = one_of([], [["Survey of 2024"], []], [["Exported", "2024-06-01"]])
    below = one_of([], [["Total" if title == "Time" else "" for title in titles]])
    csv.writer(
        stream,
        delimiter=separator,
        lineterminator=one_of("\n", "\r\n", "\r"),
        quoting=one_of(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    ).writerows([*above, titles, *rows, *below])
    text = one_of("", "\ufeff") + stream.getvalue() + one_of("", "\x1a")
    settings = {"date_order": PATTERNS[pattern], "decimal": "comma" if has_comma else "point"}
    definition = (
        f"date_column: Time\ndate: '{pattern}'\nlocation_column: Site\n"
        f"decimal_comma: {has_comma}\nthousands: {is_grouped}\nclassifications:\n"
        "- {value: Level (m), variable: Level}\n- {value: 'Flow [l/s]', variable: Flow}\n"
    )
    return text, settings, definition, sorted(readings)


def readings_of(text, **settings):
    result = parsed(text, "table.csv", timezone="UTC", **settings)
    return sorted(result.columns("readings", "time", "location", "variable", "value"))


def suggestion_for(content, folder, **settings):
    (folder / "sample").write_bytes(content)
    return suggest_format(InputFile(folder / "sample", "table.csv", settings)).yaml


@given(tables())
def test_the_general_reader_gives_what_was_written(table):
    text, settings, _, readings = table
    assert readings_of(text, **settings) == readings


@given(tables())
def test_without_settings_it_gives_what_was_written_or_asks(table):
    text, _, _, readings = table
    asked = {each.key for each in parsed(text, "table.csv", timezone="UTC").remarks.questions}
    assert asked == {"date_order"} or readings_of(text) == readings


@given(tables())
def test_a_format_file_gives_what_was_written(table):
    text, _, definition, readings = table
    assert readings_of(text, format=definition) == readings


@given(table=tables())
def test_a_suggested_format_gives_what_was_written(table, tmp_path_factory):
    text, settings, _, readings = table
    definition = suggestion_for(text.encode(), tmp_path_factory.mktemp("sample"), **settings)
    assert readings_of(text, format=definition, date_order=settings["date_order"]) == readings


WIDE = (
    b"station=Weir 4\nDate;Time;Level (m);Flow;Status\n;;m;l/s;\n27.10.2024;00:30;1,5;1.234,5;ok\n"
    b"27.10.2024;01:30;-999;2;ok\n27.10.2024;01:30;1,7;;bad\nTotal;;3,2;;\n"
)
SAMPLES = [
    WIDE,
    b'time,site,variable,value,unit\n2024-05-01T00:00Z,"Weir, 4",level,1.5,m\n'
    b"2024-05-01T01:00+01:00,Mill,flow,2e3,l/s\n",
    b"unix\tlevel\n1714564800\t1.5\n1714564860\tNaN\n",
    b"#YY MM DD hh mm WSPD\n#yr mo dy hr mn m/s\n2024 05 01 00 10 5.0\n2024 05 01 00 20 99.0\n",
]
DEFINITION = b"""\
name: Weir
delimiter: ";"
first_row: 3
footer_rows: 1
short_rows: 1
unit_row: true
location: {preamble: "station=([^;]+)"}
date_column: 0
time_column: [1]
date: "%d.%m.%Y"
time: "%H:%M"
timezone: [{zone: "+01:00", until: "2000-01-01T00:00"}, Europe/London]
decimal_comma: true
thousands: true
missing: [-1000..-999]
classifications:
  - {variable: level, value: 2, maximum: 3, scale: 0.1, codes: [9], interval: 15, nature: mean}
  - {value: Flow, value_validator_column: 4, value_validator_text: ok, incremental: true,
     rollover: 100, resolution: 0.2, accumulate: 60, anchor: "09:00"}
"""


def assert_rows_or_report(content, name="table.csv", **settings):
    result = parsed(content, name, timezone="Europe/London", location="Weir", **settings)
    assert result.importers or result.remarks.errors


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_table_is_read_or_reported_and_so_is_its_suggestion(sample, tmp_path):
    for content in mutants(sample, 10):
        assert_rows_or_report(content)
        with contextlib.suppress(FileError):
            assert_rows_or_report(content, format=suggestion_for(content, tmp_path))


def test_a_damaged_workbook_is_read_or_reported():
    rows = [["Time", "Level"], [datetime(2024, 5, 1, 9, 30), 1.5]]
    for content in mutants(workbook(Data=rows), 10):
        assert_rows_or_report(content, "table.xlsx")


def test_a_format_reads_or_reports_a_damaged_file():
    assert len(readings_of(WIDE, format=DEFINITION.decode())) == 4
    for content in mutants(WIDE):
        assert_rows_or_report(content, format=DEFINITION.decode())


def test_a_damaged_format_is_refused_or_works():
    for content in mutants(DEFINITION):
        with contextlib.suppress(FormatError):
            assert_rows_or_report(WIDE, format=parse_format(content.decode("latin-1")).text())

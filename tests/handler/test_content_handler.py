"""Each result must be the same however the reports are chunked, and after a fetch."""

import contextlib
import io
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pytest

from forebay.catalogue.model import Catalogue
from forebay.fetching.secrets import Secrets
from forebay.file_settings import check_file_settings
from forebay.sdk import FileError, GridGeometry, Header, InputFile, Meaning, TextParser
from forebay.sdk.handler import buffer
from forebay.sdk.handler.content_handler import ContentHandler
from forebay.sdk.handler.recording import write_recording
from forebay.sdk.handler.spool import Spool
from forebay.trace import Trace
from forebay_parser.importers.series.fetched import Fetched
from tests.importers.conftest import Imported

NOON = "2024-05-01T12:00Z"
SQUARE = GridGeometry(2, 2, 0, 2, 1, 1)


def imported(importer, file):
    rows = {}
    try:
        for batch in importer.read(file):
            rows.setdefault(batch.kind, []).extend(batch.rows.to_dicts())
    except FileError as error:
        file.findings.error(str(error), rule=error.rule, line=error.line, field=error.field)
    return Imported([importer.name], file.findings.remarks(), file.inputs, rows)


def parser_of(parse):
    return type("Parser", (TextParser,), {"name": "P", "parse": staticmethod(parse)})()


@pytest.fixture
def file_of(tmp_path):
    def make(text, **settings):
        (tmp_path / "file").write_bytes(text.encode() if isinstance(text, str) else text)
        return InputFile(tmp_path / "file", "data.txt", check_file_settings(settings))

    return make


@pytest.fixture(params=["one chunk", "a chunk a report", "fetched"])
def reported(request, file_of, monkeypatch):
    """Gives what comes of `report(handler)`."""
    if request.param == "a chunk a report":
        monkeypatch.setattr(buffer, "CHUNK_REPORTS", 1)

    def run(report, **settings):
        if request.param != "fetched":
            return imported(parser_of(lambda _, handler: report(handler)), file_of("", **settings))
        with contextlib.closing(Spool()) as spool:
            report(handler := ContentHandler(file_of("", **settings), spool, lambda count: None))
            handler.finish()
            list(write_recording(recording := io.BytesIO(), "P", spool, [], None, Secrets()))
        return imported(Fetched(), file_of(recording.getvalue(), **settings))

    return run


def values(*items, setup=lambda handler: None):
    def report(handler):
        setup(handler)
        for item in items:
            handler.add("weir", "level", "m", NOON, item)

    return report


def times(*items, setup=lambda handler: None):
    def report(handler):
        setup(handler)
        for item in items:
            handler.add("weir", "level", "m", item, 1)

    return report


def test_values_may_be_text_or_numbers_of_any_type(reported):
    result = reported(values(" 1.5 ", 2, Decimal("2.5"), np.float32(0.1), 1e-300, "-3e2", b"4"))
    assert result.column("value") == [1.5, 2, 2.5, 0.1, 1e-300, -300, 4]


def test_missing_and_trace_codes_count_however_they_are_spelt(reported):
    def setup(handler):
        handler.add_missing_value(-999, "n/a")
        handler.add_missing_value_range(9000, 9999)
        handler.add_trace_value("T", -1)

    items = ("-999.0", -999, "N/A", "9500", None, float("nan"), "", "gone", "t", -1.0, "7")
    result = reported(values(*items, setup=setup), missing="gone")
    assert result.errors == []
    assert result.column("value") == [None] * 8 + [0, 0, 7]
    assert result.column("reason")[-3:] == ["trace", "trace", None]


def test_a_likely_code_is_asked_about_unless_the_codes_are_known(reported):
    assert reported(values(1, "-9999")).questions == ["missing"]
    assert reported(values(-9999), missing="none").questions == []
    assert reported(values(-9999, setup=lambda h: h.add_missing_value("-"))).questions == []


def test_a_missing_code_applies_only_to_what_follows_it(reported):
    def report(handler):
        values(-9)(handler)
        values(-9, setup=lambda handler: handler.add_missing_value(-9))(handler)
        values(-9, setup=lambda handler: handler.clear_missing_values())(handler)

    assert reported(report).column("value") == [-9, None, -9]


@pytest.mark.parametrize("wrong", ["fast", float("inf"), "1.2.3", [1], 10**309])
def test_what_is_no_number_is_an_error(reported, wrong):
    result = reported(values(1.0, wrong))
    assert [error[1:] for error in result.errors] == [("value", "number")]


def test_the_decimal_mark_is_proven_by_a_later_value_or_asked(reported):
    assert reported(values("1,234", "0,5", 1.5)).column("value") == [1.234, 0.5, 1.5]
    assert reported(values("1,234")).questions == ["decimal"]
    comma = values("1,234", 1.234, setup=lambda handler: handler.set_decimal_mark(","))
    assert reported(comma).column("value") == [1.234, 1.234]


def test_times_may_be_objects_whatever_the_pattern(reported):
    east = timezone(timedelta(hours=2))
    items = (
        *("01/05/2024 24:00", datetime(2024, 5, 1, 12, 0, 0, 500, tzinfo=east)),
        *(datetime(2024, 5, 1, 12), date(2024, 5, 1), np.datetime64("2024-05-01T06:00", "ns")),
    )
    report = times(*items, setup=lambda handler: handler.set_time_pattern("%d/%m/%Y %H:%M"))
    assert reported(report, timezone="+01:00").times() == [
        *("2024-05-01 23:00:00", "2024-05-01 10:00:00.000500", "2024-05-01 11:00:00"),
        *("2024-04-30 23:00:00", "2024-05-01 05:00:00"),
    ]


def test_a_number_is_a_time_only_by_a_pattern(reported):
    assert reported(times(1710011200)).errors[0][1:] == ("time", "time")
    epoch = times(1714564800, 1714564800.5, setup=lambda handler: handler.set_time_pattern("epoch"))
    assert reported(epoch).times() == ["2024-05-01 12:00:00", "2024-05-01 12:00:00.500000"]


def test_a_reading_without_a_time_is_an_error(reported):
    assert "none was given" in reported(times(NOON, None)).messages


def test_the_zone_and_the_date_order_are_asked_unless_known(reported):
    assert reported(times("01/02/2024 00:00")).questions == ["date_order", "timezone"]
    setup = lambda handler: handler.set_time_zone("utc+1")  # noqa: E731
    result = reported(times("01/02/2024 12:00", "13/02/2024 12:00", setup=setup), timezone="UTC")
    assert result.times() == ["2024-02-01 11:00:00", "2024-02-13 11:00:00"]
    assert "timezone" not in result.inputs


def test_order_settles_the_repeated_hour_for_each_series(reported):
    def report(handler):
        for clock in ("00:30", "01:30", "01:30", "02:30"):
            handler.line += 1
            for parameter in ("level", "flow"):
                handler.add("weir", parameter, None, f"2024-10-27 {clock}", 1)

    result = reported(report, timezone="Europe/London")
    assert [time[11:16] for time in result.times()[1::2]] == ["23:30", "00:30", "01:30", "02:30"]


def test_the_calls_of_fews_report_by_parts(reported):
    def report(handler):
        header = Header(
            7, "flow", "m3/s", ["raw", "a"], 0, "2024-05-01T00:00Z", Meaning(nature="mean")
        )
        handler.create_time_series_header_alias(1, header)
        handler.set_time_series_header(1)
        handler.set_time("202405011300", "%Y%m%d%H%M", "+01:00")
        handler.set_value("1,26", ",")
        handler.set_value_resolution(0.1)
        handler.set_flag(0)
        handler.set_comment("ice")
        handler.set_sample_id(12)
        handler.set_out_of_detection_range_flag("<")
        handler.apply_current_fields()
        handler.set_new_time_series_header(Header("weir", "level"))
        handler.set_time(NOON)
        handler.apply_current_fields()

    first, second = reported(report).rows["readings"]
    noon = datetime(2024, 5, 1, 12, tzinfo=UTC)
    assert {key: value for key, value in first.items() if value and key != "line"} == {
        **{"location": "7", "variable": "flow", "unit": "m3/s", "qualifiers": "a,raw"},
        **{"member": "0", "forecast_time": noon.replace(hour=0), "time": noon, "value": 1.3},
        **{"source_flag": "0", "meaning": '{"nature":"mean"}'},
        "remarks": "below the detection limit; ice; sample=12",
    }
    said = {key for key, value in second.items() if value is not None}
    assert said == {"line", "location", "variable", "time"}


def test_qualifiers_name_one_series_however_they_are_given(reported):
    def report(handler):
        for qualifiers in ("raw, max", ["max", "raw"], ("raw", "max", "raw", "")):
            handler.add("weir", "level", "m", NOON, 1, qualifiers)

    assert reported(report).column("qualifiers") == ["max,raw"] * 3


def test_the_cells_of_grids_are_read_like_values(reported):
    def report(handler):
        handler.add_missing_value(-1)
        cells = np.array([[1, -1], [3, 4]], "i2")
        handler.add_grid(None, "rain", "mm", NOON, SQUARE, cells)
        cells[0, 0] = 9
        handler.add("weir", "level", "m", NOON, 5)
        handler.set_time_series_header(Header(None, "rain", "mm", member=2))
        handler.set_time(NOON)
        handler.set_geometry(SQUARE)
        handler.set_coverage_values([["0,5", ""], [2.5, "-1"]])
        handler.apply_current_fields()
        handler.add_grid(None, "rain", "mm", NOON, SQUARE, np.ma.masked_equal([1, 2, 3, 4], 2))

    result = reported(report)
    nan = float("nan")
    expected = [[1, nan, 3, 4], [0.5, nan, 2.5, nan], [1, nan, 3, 4]]
    np.testing.assert_array_equal(result.column("cells", "grids"), expected)
    assert result.column("member", "grids") == [None, "2", None]
    assert result.readings == [("level", 5, "m")]


def wide(lines, handler):
    for line in lines:
        time, *cells = line.split(",")
        for number, cell in enumerate(cells):
            handler.add("weir", f"level {number}", "m", time, cell)


def test_errors_name_their_line_and_field_once(file_of):
    text = f"\ufeff{NOON},1,2\r\n\r\nnoon,1,2\r\n{NOON},1,high\r\n"
    result = imported(parser_of(wide), file_of(text))
    assert result.errors == [(3, "time", "time"), (4, "value", "number")]
    assert "'high' is not a number" in result.messages


def test_errors_before_a_fatal_one_are_listed_too(file_of):
    def parse(lines, handler):
        handler.add("weir", "level", "m", NOON, next(lines))
        next(lines)
        handler.error("Not so.", "unit")
        handler.add_grid(None, "rain", "mm", NOON, SQUARE, [1, 2, 3])

    result = imported(parser_of(parse), file_of("x\ny\n"))
    assert result.errors == [(1, "value", "number"), (2, "unit", "parser"), (2, None, "grid")]
    assert imported(parser_of(parse), file_of("1\n")).errors == [(1, None, "truncated")]


def test_a_parser_that_loses_track_of_lines_is_warned(file_of):
    result = imported(
        parser_of(lambda lines, to: wide(list(lines), to)), file_of(f"{NOON},1\n" * 2)
    )
    assert "read all lines before" in result.warnings


def test_the_highlighted_source_shows_each_text_in_its_own_place(file_of):
    file = file_of(f"{NOON},5,5\n{NOON},12,12\n")
    trace = file.findings.trace = Trace(range(2, 3))
    imported(parser_of(wide), file)
    assert [(span.line, span.start, span.field) for span in trace.spans] == [
        *((2, 0, "time"), (2, 18, "value"), (2, 21, "value"))
    ]


def test_a_property_counts_as_an_input_and_may_be_asked_for(file_of):
    def parse(lines, handler):
        assert handler.get_property("absent", "m") == "m"
        assert handler.get_default_time_zone().utcoffset(None) == timedelta(hours=-3)
        handler.add("weir", handler.get_property("kind"), "m", NOON, 1)
        handler.require_property("depth", "How deep?", "1")

    result = imported(parser_of(parse), file_of("", timezone="-03:00", property={"kind": "flow"}))
    assert result.inputs == {"property.kind": "flow", "timezone": "-03:00"}
    assert result.questions == ["property.depth"]


@pytest.mark.parametrize(("text", "errors"), [("A\nB\n", []), ("B\n", [(None, None, "unmapped")])])
def test_a_series_that_a_parser_skips_as_unmapped_is_still_listed(file_of, text, errors):
    def parse(lines, handler):
        for line in lines:
            handler.set_time_series_header(Header(line, "H"))
            if not handler.is_current_time_series_header_for_all_times_rejected():
                handler.add(line, "H", "m", NOON, 1)

    file = file_of(text)
    file.catalogue = Catalogue(id_maps={"default": {"locations": {"A": "weir"}}})
    result = imported(parser_of(parse), file)
    assert (result.remarks.unmapped, result.errors) == (["B/H"], errors)


def test_a_parser_that_finds_no_series_wanted_does_not_pass_in_silence(file_of):
    result = imported(parser_of(lambda _, handler: handler.get_wanted_series()), file_of(""))
    assert "Name them by 'series' or 'id_map'" in result.messages


def test_a_recording_that_was_tampered_with_names_the_line(file_of):
    lines = (
        '{"forebay_fetched": 1}',
        '{"time": 1, "colour": 2}',
        "[",
        '{"spelling": {"zone": "x"}}',
    )
    result = imported(Fetched(), file_of("\n".join(lines)))
    assert [line for line, _, _ in result.errors] == [2, 3, 4]

"""PI-XML, its `.bin` and PI-JSON."""

import json
from datetime import UTC, datetime

import numpy as np
import pytest

from forebay.meaning import Meaning
from forebay_parser.importers.series import pi_binary

HEADER = {"type": "instantaneous", "locationId": "A", "parameterId": "H", "units": "m"}
HOURLY = {
    "timeStep": {"unit": "second", "multiplier": "3600"},
    "startDate": {"date": "2024-01-01", "time": "01:00:00"},
    "endDate": {"date": "2024-01-01", "time": "03:00:00"},
}


def event(hour, value="1", date="2024-01-01", **more):
    return {"date": date, "time": f"{hour:02d}:00:00", "value": value, **more}


def series(*events, **header):
    return {"header": HEADER | header, "events": list(events)}


def element(name, value):
    if isinstance(value, list):
        return "\n".join(element(name, each) for each in value)
    if isinstance(value, dict):
        return f"<{name} {' '.join(f'{key}={text!r}' for key, text in value.items())}/>"
    return f"<{name}>{value}</{name}>"


def as_xml(*every, **top):
    lines = ['<TimeSeries xmlns="http://www.wldelft.nl/fews/PI">', *map(element, top, top.values())]
    for one in every:
        lines += ["<series><header>", *map(element, one["header"], one["header"].values())]
        lines += ["</header>", element("event", one["events"]), "</series>"]
    return "\n".join([*lines, "</TimeSeries>"])


def as_json(*every, **top):
    return json.dumps(top | {"timeSeries": every}, indent=1)


def as_sorted_json_on_one_line(*every, **top):
    return json.dumps(top | {"timeSeries": every}, sort_keys=True)


def line_of(text, part):
    return text.count("\n", 0, text.index(part)) + 1


@pytest.fixture(params=[as_xml, as_json, as_sorted_json_on_one_line])
def pi(request, run):
    return lambda *every, settings=None, **top: run(request.param(*every, **top), **settings or {})


def test_each_reading_has_the_names_of_its_own_header(pi):
    issued = {"date": "2024-01-01", "time": "00:00:00"}
    result = pi(
        series(event(1, "0.5"), qualifierId=["raw", "max"], ensembleMemberIndex="0"),
        series(locationId="empty"),
        series(event(1), locationId="007", ensembleMemberId="wet", forecastDate=issued),
        timeZone="-3.5",
    )
    assert result.readings == [("H", 0.5, "m"), ("H", 1, "m")]
    assert result.times() == ["2024-01-01 04:30:00"] * 2
    assert result.column("location") == ["A", "007"]
    assert result.column("qualifiers") == ["max,raw", None]
    assert result.column("member") == ["0", "wet"]
    assert result.column("forecast_time") == [None, datetime(2024, 1, 1, 3, 30, tzinfo=UTC)]


def test_members_of_two_ensembles_are_two_series(pi):
    names = ("GEFS", "ICON", "main")
    result = pi(*(series(event(1), ensembleId=name, ensembleMemberIndex="1") for name in names))
    assert result.column("qualifiers") == ["ensemble=GEFS", "ensemble=ICON", None]
    assert result.column("member") == ["1"] * 3


def test_series_that_differ_only_in_module_or_step_are_asked_about(pi):
    both = [series(event(1), moduleInstanceId=name, **HOURLY) for name in ("Gauge", "Model")]
    assert pi(*both).questions == ["series_by"]
    assert pi(both[0], both[0]).questions == []
    assert pi(*both, settings={"series_by": "none"}).column("qualifiers") == [None, None]
    told = pi(*both, settings={"series_by": "both"}).column("qualifiers")
    assert told == ["module=Gauge,step=3600s", "module=Model,step=3600s"]


def test_a_file_of_only_missing_values_says_so(pi):
    assert pi(series(event(1, "NaN"))).warnings == "The file holds no readings."


def test_missing_values_are_found_by_each_header_and_not_by_flag(pi):
    result = pi(
        series(event(0, "-999", flag="0"), event(1, "2.5", flag="8"), missVal="-999.0"),
        series(event(0, "-999"), event(1, "NaN"), event(2, ""), missVal="NaN", locationId="B"),
    )
    assert result.readings == [("H", 2.5, "m"), ("H", -999, "m")]
    assert result.column("quality") == ["bad", None]


def test_flags_give_the_quality_and_are_kept(pi):
    result = pi(series(*(event(flag, flag=str(flag)) for flag in range(12))))
    assert result.column("source_flag") == [*"012345678", "11"]
    assert result.column("quality") == [*["good"] * 3, *["doubtful"] * 3, *["bad"] * 3, None]


def test_what_else_an_event_says_is_kept(pi):
    more = {"flag": "3", "flagSource": "SN", "comment": "ice", "detection": ">", "maxValue": "2"}
    (reading,) = pi(series(event(1, **more))).rows["readings"]
    assert reading["reason"] == "flag 3 in the file (SN)"
    assert (reading["remarks"], reading["maximum"]) == ("ice; above the detection limit", 2)


def test_accumulative_values_are_totals_of_the_step_that_they_end(pi):
    (text,) = pi(series(event(1), type="accumulative", **HOURLY)).column("meaning")
    assert text == Meaning(nature="total", stamp="end", interval_seconds=3600).text()


@pytest.mark.parametrize(
    ("top", "settings", "hour"),
    [({}, {}, 12), ({}, {"timezone": "+02:00"}, 10), ({"timeZone": "0.0"}, {"timezone": "+2"}, 12)],
)
def test_the_zone_is_the_files_or_the_folders_or_utc(pi, top, settings, hour):
    assert pi(series(event(12)), settings=settings, **top).times() == [f"2024-01-01 {hour}:00:00"]


def test_each_series_has_its_own_way_through_the_repeated_hour(pi):
    events = [event(hour, date="2024-11-03") for hour in (0, 1, 1, 2)]
    result = pi(
        series(*events), series(*events, locationId="B"), daylightSavingObservingTimeZone="EST"
    )
    assert result.times() == [f"2024-11-03 0{hour}:00:00" for hour in (4, 5, 6, 7)] * 2


def test_an_unknown_zone_is_asked_about_and_a_wrong_offset_refused(pi):
    assert pi(series(event(1)), daylightSavingObservingTimeZone="XYZ").questions == ["timezone"]
    assert pi(series(event(1)), timeZone="60").errors[0][1:] == ("timeZone", "time")


def test_every_bad_text_is_listed_once(pi):
    lacking = {"date": "2024-01-01", "time": "03:00:00"}
    result = pi(series(event(1, "high"), event(2, date="2024-02-30"), lacking, missVal="none"))
    assert sorted(error[1:] for error in result.errors) == [
        ("missVal", "number"),
        ("time", "time"),
        ("value", "missing"),
        ("value", "number"),
    ]


def test_rows_and_errors_have_the_lines_of_their_events(run):
    given = series(event(1, "1.25"), event(2, "high"))
    for text, above in ((as_xml(given), 0), (as_json(given), 3)):
        result = run(text.replace("\n", "\r\n"))
        assert result.column("line") == [line_of(text, "1.25") - above]
        assert result.errors == [(line_of(text, "high") - above, "value", "number")]


@pytest.mark.parametrize("spell", [as_xml, as_json])
def test_a_file_that_is_cut_short_is_rejected(run, spell):
    text = spell(series(event(1), event(2)))
    for end in (text.index("02:00"), len(text) - 1):
        assert [error[2] for error in run(text[:end]).errors] in (["xml"], ["json"])


def test_json_numbers_and_nulls_read_like_texts(run):
    given = series(event(1, 2.5, flag=3), event(2, None), event(3, -999), missVal=-999.0)
    result = run("\ufeff" + as_json(given, {"header": HEADER}, timeZone=10.25))
    assert (result.readings, result.column("quality")) == ([("H", 2.5, "m")], ["doubtful"])
    assert result.times() == ["2023-12-31 14:45:00"]


@pytest.mark.parametrize(
    ("given", "rule"),
    [
        ({"events": [event(1)]}, "header"),
        (series(7), "json"),
        (series(event(1, [1])), "number"),
        (series(event(1, comment="\0")), "encoding"),
        (series(event(1, comment="\ud800")), "encoding"),
    ],
)
def test_json_of_another_shape_is_rejected(run, given, rule):
    assert [error[2] for error in run(as_json(given)).errors] == [rule]


def test_an_xml_event_without_a_header_does_not_join_the_series_before(run):
    stray = f"<series>{element('event', event(2))}</series></TimeSeries>"
    text = as_xml(series(event(1))).replace("</TimeSeries>", stray)
    assert "must follow the header" in run(text).messages


def test_xml_elements_that_are_not_read_are_counted(run):
    text = as_xml(series(event(1))).replace("</header>", "</header><properties><a/></properties>")
    assert "properties (1)" in run(text).warnings


@pytest.mark.parametrize("chunk", [2, 100])
def test_a_bin_holds_the_series_in_the_order_of_their_headers(run, monkeypatch, chunk):
    monkeypatch.setattr(pi_binary, "CHUNK_VALUES", chunk)
    text = as_xml(
        series(missVal="-999.9", **HOURLY), series(locationId="B", **HOURLY), timeZone="1.0"
    )
    numbers = np.array([0.1, -999.9, 3, np.nan, 5, -999.9], "<f4").tobytes()
    result = run(text, "a.xml", companions={"a.bin": numbers})
    assert result.column("value") == [0.1, 3, 5, -999.9]
    assert result.column("location") == ["A", "A", "B", "B"]
    assert [time[11:13] for time in result.times()] == ["00", "02", "01", "02"]
    assert result.column("line") == [3, 3, 15, 15]


def test_a_bin_is_awaited_and_must_fit_its_headers(run):
    text = as_xml(series(**HOURLY))
    assert run(text, "a.xml").errors == [(None, "a.bin", "companion")]
    assert "call for 12" in run(text, "a.xml", companions={"a.bin": bytes(8)}).messages
    mixed = as_xml(series(**HOURLY), series())
    assert run(mixed, "a.xml", companions={"a.bin": bytes(12)}).errors == [(13, None, "header")]


def test_irregular_series_without_events_need_no_bin(pi):
    result = pi(series(timeStep={"unit": "nonequidistant"}))
    assert (result.errors, result.warnings) == ([], "The file holds no readings.")

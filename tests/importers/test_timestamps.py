import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest


def stamped(*stamps, title="time"):
    return "\n".join([f"{title};level", *(f"{stamp};1" for stamp in stamps)])


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-05-13 14:30",
        "2024-05-13T14:30:00.000000000",
        "2024-05-13T16:30:00+02:00",
        "2024-05-13 09:00 -0530",
        "2024-05-13 15:30 GMT+1",
        "2024/5/13 2:30 PM",
        "13.05.2024 14:30:00",
        "5/13/2024 2:30:00 p.m.",
        "13 May 2024 14:30",
        "13-MAY-24 14:30",
        "May 13, 2024, 14:30",
        "20240513T143000Z",
        "202405131430",
        "Monday, May 13, 2024 2:30\u202fPM",
        "Mon, 13 May 2024 14:30:00 GMT",
    ],
)
def test_a_time_is_read_however_it_is_spelt(run, stamp):
    result = run(stamped(stamp), timezone="UTC")
    assert (result.times(), result.questions) == (["2024-05-13 14:30:00"], [])


def test_ten_digits_that_spell_an_hour_are_no_unix_time(run):
    result = run(stamped("1991051314", "2024051324"), timezone="UTC")
    assert result.times() == ["1991-05-13 14:00:00", "2024-05-14 00:00:00"]


def test_twelve_am_is_midnight_and_twelve_pm_is_noon(run):
    result = run(stamped("2024-05-13 12:05 AM", "2024-05-13 12:05 PM"), timezone="UTC")
    assert result.times() == ["2024-05-13 00:05:00", "2024-05-13 12:05:00"]


@pytest.mark.parametrize(
    "stamp",
    [
        "2023-02-29 10:00:00",
        "2024-05-01 10:00:60",
        "2024-05-01 24:00:01",
        "0024-05-01 10:00:00",
        "2024-05-01 13:00 PM",
        "2024-05-01 10:30.5",
        "2024-05-01 10:00 CET",
        "2024-05-011030",
        "1 Mat 2024",
        "45413.5",
        "",
    ],
)
def test_what_is_no_time_is_an_error(run, stamp):
    result = run(stamped("2024-05-01 09:00:00", stamp), timezone="UTC")
    assert result.errors == [(3, "time", "time")]


def test_a_date_without_its_time_of_day_is_not_taken_for_midnight(run):
    content = "Date,Time,level\n2024-05-01 00:00:00,9:30,1\n2024-05-01 00:00:00,,2\n"
    result = run(content, timezone="UTC")
    assert (result.times(), result.errors) == (["2024-05-01 09:30:00"], [(3, "time", "time")])


def test_a_time_of_day_that_looks_like_a_number_is_not_taken_for_a_value(run):
    result = run("Date,Time,level\n2024-05-01,0930,1\n2024-05-02,9.30,2\n", timezone="UTC")
    assert (result.times(), result.errors) == (["2024-05-01 09:30:00"], [(3, "time", "time")])


@pytest.mark.parametrize("title", ["Time (GMT/BST)", "Time (CET)"])
def test_an_abbreviation_in_the_title_is_not_taken_for_a_zone(run, title):
    assert run(stamped("2024-07-01 12:00", title=title)).questions == ["timezone"]


@pytest.mark.parametrize(
    ("number", "title", "answer"),
    [
        ("45413,5", "Excel date", "serial"),
        ("1714564800", "unix_time", "epoch"),
        ("1714564800000", "epoch", "epoch_ms"),
    ],
)
def test_a_count_is_read_if_its_title_or_the_setting_says_what_it_is(run, number, title, answer):
    asked = run(stamped(number), timezone="UTC").remarks.questions
    assert [(each.key, each.suggestion) for each in asked] == [("date_numbers", answer)]
    for result in (
        run(stamped(number, title=title), timezone="UTC"),
        run(stamped(number), timezone="UTC", date_numbers=answer),
    ):
        assert (result.times(), result.questions) == (["2024-05-01 12:00:00"], [])


def test_a_whole_serial_does_not_lose_the_time_of_day_beside_it(run):
    assert "bare number" in run("Date,Time,level\n45413,0.5,1\n", date_numbers="serial").messages


@pytest.mark.parametrize(
    ("text", "cause"), [("2,02306E+11", "rounded"), ("59:23.5", "cut short"), ("Total", "totals")]
)
def test_the_error_names_what_a_spreadsheet_did(run, text, cause):
    assert cause in run(stamped("2024-05-01", text, "2024-05-03")).messages


@pytest.mark.parametrize(
    "content",
    [
        "Date,Time,AM/PM,level\n2024-05-01,1:30,PM,1\n",
        "Date,Time,,tz,level\n2024-05-01,3:30,PM,+02:00,1\n",
        "Time,UTC offset,level\n2024-05-02 00:00,+10:30,1\n2024-05-03 01:00,+10:30,\n",
        "Date,,level\n2024-05-01,13:30,1\n",
    ],
)
def test_no_part_of_a_time_is_passed_over_as_text(run, content):
    result = run(content, timezone="UTC")
    assert (result.times(), result.questions, result.warnings) == (["2024-05-01 13:30:00"], [], "")


def test_a_clock_under_an_unknown_title_is_asked_about(run):
    content = "Date,Klokken,level\n2024-05-01,05:30,1\n"
    assert run(content, timezone="UTC").questions == ["time_column"]
    assert run(content, time_column="date and klokken").times() == ["2024-05-01 05:30:00"]
    assert run(content, time_column="date").times() == ["2024-05-01 00:00:00"]


@pytest.mark.parametrize(("proof", "first"), [("13/02/2024", "02-01"), ("02/13/2024", "01-02")])
def test_a_later_date_proves_the_order_of_day_and_month(run, proof, first):
    result = run(stamped("01/02/2024 10:00", "02/02/2024 10:00", proof), timezone="UTC")
    assert (result.times()[0], result.questions) == (f"2024-{first} 10:00:00", [])


@pytest.mark.parametrize("date", ["01/02/2024", "14.08.24"])
def test_an_order_that_nothing_proves_is_asked(run, date):
    assert run(stamped(date), timezone="UTC").questions == ["date_order"]


def test_the_order_is_not_asked_where_it_makes_no_difference(run):
    assert run(stamped("03/03/2024"), timezone="UTC").questions == []


def test_a_date_against_the_order_that_is_set_is_an_error(run):
    result = run(stamped("01/02/2024", "13/02/2024"), timezone="UTC", date_order="mdy")
    assert (result.times(), result.errors) == (["2024-01-02 00:00:00"], [(3, "time", "time")])
    assert "mdy" in result.messages


def test_local_times_need_a_zone(run):
    content = stamped("2024-07-01T12:00Z", "2024-07-01 12:00")
    assert run(content).questions == ["timezone"]
    assert run(content, timezone="Europe/Paris").times()[1] == "2024-07-01 10:00:00"
    assert run(content, timezone="-03:30").times() == ["2024-07-01 12:00:00", "2024-07-01 15:30:00"]


@pytest.mark.parametrize(
    ("title", "hour"), [("Date Time, GMT-05:00", 17), ("time_utc", 12), ("Time (Europe/Paris)", 10)]
)
def test_a_zone_in_the_title_outranks_the_setting(run, title, hour):
    result = run(stamped("2024-07-01 12:00", title=title), timezone="+09:00")
    assert result.times() == [f"2024-07-01 {hour}:00:00"]


def test_a_local_time_that_does_not_exist_is_an_error(run):
    result = run(stamped("2024-03-10 01:30", "2024-03-10 02:30"), timezone="America/Denver")
    assert result.errors == [(3, "time", "time")]
    assert "does not exist in America/Denver" in result.messages


def test_the_repeated_hour_is_settled_by_row_order(run):
    content = stamped(*(f"2024-11-03 {clock}" for clock in ("01:30", "01:00", "01:30", "02:00")))
    times = run(content, timezone="America/Denver").times()
    assert [time[11:16] for time in times] == ["07:30", "08:00", "08:30", "09:00"]


@pytest.mark.parametrize("clocks", [("01:00", "01:30") * 3, ("01:00", "01:00")])
def test_a_repeated_hour_that_row_order_cannot_settle_is_an_error(run, clocks):
    result = run(stamped(*(f"2024-11-03 {clock}" for clock in clocks)), timezone="America/Denver")
    assert (3, "time", "time") in result.errors
    assert "came twice" in result.messages


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("clocks", "hours"), [(("00:30", "01:30"), ["06", "07"]), (("01:30", "02:30"), ["08", "09"])]
)
def test_a_file_that_ends_or_starts_in_the_repeated_hour_shows_its_pass(run, clocks, hours, step):
    content = stamped(*(f"2024-11-03 {clock}" for clock in clocks[::step]))
    result = run(content, timezone="America/Denver")
    assert ([time[11:13] for time in result.times()], result.questions) == (hours[::step], [])


def test_one_pass_right_through_the_repeated_hour_is_asked_about(run):
    content = stamped(*(f"2024-11-03 {clock}" for clock in ("00:30", "01:30", "02:30")))
    assert run(content, timezone="America/Denver").questions == ["repeated_hour"]
    times = run(content, timezone="America/Denver", repeated_hour="second").times()
    assert times[1] == "2024-11-03 08:30:00"


@pytest.mark.parametrize("seed", range(6))
def test_each_series_finds_its_own_way_through_the_repeated_hour(run, seed):
    chance, start = random.Random(seed), datetime(2024, 10, 26, 23, tzinfo=UTC)
    rows = [
        (start + timedelta(minutes=minutes), station)
        for station, step in zip("ABC", chance.sample([20, 30, 60], 3), strict=True)
        for minutes in range(0, 200, step)
    ]
    if seed % 3:
        rows.sort()
    if seed % 2:
        rows.reverse()
    lines = [f"{time.astimezone(ZoneInfo('Europe/London')):%F %R},{at},1" for time, at in rows]
    result = run("\n".join(["time,station,level", *lines]), timezone="Europe/London")
    assert list(zip(result.column("time"), result.column("location"), strict=True)) == rows

from functools import reduce
from operator import xor

import pytest


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\n"


def rmc(clock="120000", date="010524", north="5030.000", status="A", motion="10.0,90.5"):
    return sentence(f"GPRMC,{clock},{status},{north},N,00415.000,W,{motion},{date},,,A")


def gga(clock="120000", height="12.5", north="5030.000", quality="1"):
    return sentence(f"GNGGA,{clock},{north},N,00415.000,W,{quality},08,0.9,{height},M,48.0,M,,")


@pytest.mark.parametrize("log", [rmc() + gga("120000.00"), gga(north="5030.001") + rmc()])
def test_rmc_and_gga_of_one_time_make_one_state(run, log):
    result = run("\ufeff" + log, "capture.bin")
    (state,) = result.rows["states"]
    assert (result.importers, result.times("states")) == (["NMEA"], ["2024-05-01 12:00:00"])
    del state["time"], state["line"]
    assert state == {
        "latitude": 50.5,
        "longitude": -4.25,
        "elevation_m": 12.5,
        "course_deg": 90.5,
        "speed_m_s": pytest.approx(5.14444, abs=1e-5),
    }


def test_midnight_advances_the_date_once_when_gga_comes_first(run):
    log = gga("235959") + rmc("235959") + gga("000000") + rmc("000000", "020524") + gga("000001")
    assert run(log).times("states") == [
        "2024-05-01 23:59:59",
        "2024-05-02 00:00:00",
        "2024-05-02 00:00:01",
    ]


def test_lone_gga_takes_the_date_nearest_its_neighbour(run):
    log = gga("235958") + rmc("000001", "010169") + gga("110000") + gga("220000") + gga("010000")
    assert run(log).times("states") == [
        "1968-12-31 23:59:58",
        "1969-01-01 00:00:01",
        "1969-01-01 11:00:00",
        "1969-01-01 22:00:00",
        "1969-01-02 01:00:00",
    ]


def test_a_log_without_a_date_asks_and_never_uses_the_clock(run):
    log = gga("235959") + gga("000000")
    asked = run(log)
    assert (asked.questions, asked.rows) == (["time"], {})
    answered = run(log, time="2024-05-01")
    assert answered.times("states") == ["2024-05-01 23:59:59", "2024-05-02 00:00:00"]
    assert run(rmc(), time="2020-01-01").inputs == {}


def test_different_fixes_of_one_time_of_day_are_all_kept(run):
    second = {"north": "5036.000"}
    log = rmc() + rmc() + gga() + rmc(**second) + gga(height="13", **second)
    result = run(log + rmc(date="020524", **second))
    assert result.column("latitude", "states") == [50.5, 50.6, 50.6]
    assert result.column("elevation_m", "states") == [12.5, 13, None]


def test_a_leap_second_runs_into_the_next_day(run):
    assert run(rmc("235960", "311216")).times("states") == ["2017-01-01 00:00:00"]


def test_empty_fields_are_unknown(run):
    (state,) = run(rmc(motion=",") + gga(height="")).rows["states"]
    assert (state["speed_m_s"], state["course_deg"], state["elevation_m"]) == (None, None, None)


@pytest.mark.parametrize("cut", [-2, -3, -4, -20])
def test_a_sentence_cut_short_is_skipped_with_a_warning(run, cut):
    result = run(rmc() + rmc("120001")[:cut] + "\n" + rmc("120002").replace("90.5", "80.5"))
    assert (result.errors, result.column("line", "states")) == ([], [1])
    assert "skipped, 2 in all: line 2, 3." in result.warnings


def test_a_log_without_any_checksum_gives_its_complete_sentences(run):
    result = run(rmc()[:-4] + "\n" + rmc("120001")[:-10])
    assert result.column("line", "states") == [1]
    assert "line 2" in result.warnings


def test_stamps_around_a_sentence_and_lost_line_endings_lose_no_fix(run):
    log = f"09:00 {rmc().strip()},17145\n09:01 $GPGSV,3,1{rmc('120001')}"
    assert run(log, "a.log").column("line", "states") == [1, 2]


def test_other_sentences_and_those_without_a_fix_are_counted(run):
    others = sentence("GPGSV,1,1,00") + sentence("GLGSV,1,1,00") + sentence("PGRMC,A,218.8")
    result = run(rmc(status="V") + gga(quality="0") + "\n" + others)
    assert (result.errors, result.rows, result.questions) == ([], {}, [])
    assert "GSV (2), GGA without a fix (1), PGRMC (1), RMC without a fix (1)" in result.warnings


def test_bad_values_under_a_sound_checksum_are_errors(run):
    log = rmc("250000") + rmc(date="310224") + gga(north="5075.0") + sentence("GPRMC,120000,A")
    assert run(log).errors == [
        (1, "time", "time"),
        (2, "date", "time"),
        (3, "latitude", "position"),
        (4, None, "fields"),
    ]


def test_a_table_that_quotes_a_sentence_is_not_claimed(run):
    table = f'time,level,note\n2024-05-01T00:00Z,1.5,"{rmc().strip()}"\n'
    assert "NMEA" not in run(table, "a.txt").importers


def test_serial_noise_costs_only_the_sentences_that_it_damages(run):
    lines = [rmc("120000").encode(), b"\xb5b\x00\x01", rmc("120001").encode()]
    lines.append(rmc("120002").encode().replace(b"5030", b"50\xff0"))
    imported = run(b"\n".join(lines), "a.log")
    assert (imported.errors, len(imported.rows["states"])) == ([], 2)


def test_checksums_of_other_equipment_ask_none_of_an_old_receiver(run):
    result = run(sentence("SDDBT,8.1,f,2.4,M,1.3,F") + rmc()[:-4] + "\n")
    assert result.column("line", "states") == [2]


@pytest.mark.parametrize("log", [rmc().encode("utf-16"), rmc().replace(",", ";")])
def test_a_log_without_any_sentence_is_rejected_not_stored_empty(run, log):
    assert run(log, "a.nmea").errors == [(1, None, "fields")]

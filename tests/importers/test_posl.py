"""The `$POSL` family: the plain variant and WECDIS."""

import pytest

PLACE = "5030.0000,N,00415.0000,W"
NOON = "DZA,20240501,120000.000"
FIX = f"POS,GPS,{PLACE}"
WECDIS = ("VER,1", "VNM,HERON", NOON)
KNOT = 1852 / 3600


def log(*messages):
    return "".join(f"$POSL,{message}*5C\n" for message in messages)


def states(result, *names):
    assert result.errors == []
    return list(zip(*(result.column(name, "states") for name in names), strict=True))


def test_every_position_is_a_state_with_the_latest_values(run):
    first = (NOON, FIX, "HDG,200", "PDS,5", "VEL,SPL,a,b,c,4.0", FIX)
    later = ("DZA,240501,120001", "HDG,", "VEL,SPL,,,7.2,0.0,7.2", f"POS,INS,{PLACE}")
    result = run("\ufeff" + log(*first, *later), "a.dat")
    assert result.importers == ["POSL"]
    assert states(result, "platform", "sensor", "heading_deg", "speed_m_s", "elevation_m") == [
        (None, "GPS", None, None, None),
        (None, "GPS", 200, 4 * KNOT, -5),
        (None, "INS", 200, 7.2 * KNOT, -5),
    ]
    assert result.times("states") == ["2024-05-01 12:00:00"] * 2 + ["2024-05-01 12:00:01"]
    assert states(result, "latitude", "longitude") == [(50.5, -4.25)] * 3


def test_what_is_not_stored_is_counted_in_one_warning(run):
    result = run(log(FIX, "AIS,1", "AIS,2", NOON) + "\nnoise\n", "a.log")
    assert result.rows == {}
    assert "4 in all: AIS (2), other text (1), positions before the first DZA" in result.warnings


def test_bad_fields_are_errors_at_their_own_lines(run):
    bad = ("POS,GPS,530.0,N,00415.0,W", "DZA,20245101,120000", "HDG,north", "POS,GPS,5030.0")
    assert run(log(*bad, "VEL,SPL", "POS,GPS,5030.0,N,18100.0,E"), "a.log").errors == [
        (1, "latitude", "position"),
        (2, "time", "time"),
        (3, "heading", "number"),
        (4, None, "fields"),
        (5, None, "fields"),
        (6, "longitude", "position"),
    ]


def test_quotes_protect_commas_and_spaces_are_trimmed(run):
    result = run(log(NOON, f' POS , "GPS, aft" , {PLACE}', 'CHAT,"5 inch', FIX), "a.log")
    assert states(result, "sensor") == [("GPS, aft",), ("GPS",)]


def test_each_wecdis_source_is_its_own_sensor_and_falls_back_to_the_first(run):
    motion = ("HDG,200", "VEL1,GPS,141.6,3", "VEL,SPL,,,7.2,0.0,7.2", "HDG2,199")
    fixes = (FIX, f"POS2,INS,{PLACE}", f"CPOS,ABC,{PLACE},340,2")
    result = run(log(*WECDIS, *motion, *fixes), "a.log")
    assert result.importers == ["WECDIS"]
    assert states(result, "platform", "sensor", "heading_deg", "course_deg", "speed_m_s") == [
        ("HERON", "GPS", 200, 141.6, 3 * KNOT),
        ("HERON", "INS", 199, 141.6, 3 * KNOT),
        ("HERON", "ABC", 340, None, 2 * KNOT),
    ]


def test_wecdis_depth_may_be_zero_negative_in_feet_or_left_as_it_was(run):
    depths = ("PDS,0,M", FIX, "PDS,-100,FT", FIX, "PDS,,M", FIX, "PDS,3", FIX)
    result = run(log(*WECDIS, *depths), "a.log")
    assert result.column("elevation_m", "states") == pytest.approx([0, 30.48, 30.48, -3])


def test_wecdis_positions_before_the_name_are_that_ships(run):
    result = run(log("VER,1", NOON, FIX, "VNM,HERON", "VNM,TERN", FIX), "a.log")
    assert states(result, "line", "platform") == [(3, "HERON"), (6, "TERN")]


def test_a_piece_cut_from_a_wecdis_log_is_known_by_its_messages(run):
    result = run("0.0,N*45\n" + log(NOON, f"POS2,GPS,{PLACE}"), "a.log")
    assert (result.importers, states(result, "line")) == (["WECDIS"], [(3,)])


def test_commas_that_a_spreadsheet_adds_leave_no_checksum_in_a_name(run):
    padded = "".join(f"$POSL,{message}*5C,,,\n" for message in (*WECDIS, FIX))
    assert states(run(padded, "a.log"), "platform") == [("HERON",)]


def test_a_message_that_lost_its_line_ending_does_not_hide_the_next(run):
    assert run(log(NOON, f"HDG,200,T$POSL,{FIX}"), "a.log").errors == [(2, None, "fields")]


def test_a_wecdis_log_without_a_name_keeps_its_positions_and_inherits_nothing(run):
    run(log(*WECDIS, "HDG,200", FIX), "a.log")
    result = run(log("VER,1", NOON, FIX), "b.log")
    assert states(result, "platform", "heading_deg") == [(None, None)]


def test_wecdis_contacts_have_their_own_time(run):
    contact = f"CONTACT,A,B,1,T7,12,,,20200101,010203,RADAR,S,9,M,{PLACE},O"
    long = f"TMA,BRG,ADD,S1,20200101,010204,270,X,20,,{PLACE},1,0,0,1,2,0,first"
    short = "TMA,BRG,ADD,S1,20200101,010205,271,X,,,,00415.0,W,1,0,0,1,2,0,second"
    result = run(log(*WECDIS, long, contact, "TMA,SOL", short), "a.log")
    names = ("sensor", "track_number", "bearing_deg", "orientation_deg", "speed_m_s", "longitude")
    assert [tuple(row.get(name) for name in names) for row in result.rows["contacts"]] == [
        (None, "S1_first", 270, 20, None, -4.25),
        ("RADAR", "T7", None, None, 12 * KNOT, -4.25),
        (None, "S1_second", 271, None, None, None),
    ]
    assert result.times("contacts")[1] == "2020-01-01 01:02:03"
    assert result.column("platform", "contacts") == ["HERON"] * 3
    assert "TMA other than BRG (1)" in result.warnings


def test_short_wecdis_messages_are_errors(run):
    result = run(log(*WECDIS, "TMA,BRG,ADD", "CONTACT,A", "VEL,GPS", "PDS", "VNM"), "a.log")
    assert result.errors == [(line, None, "fields") for line in range(4, 9)]

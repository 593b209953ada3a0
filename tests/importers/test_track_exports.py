"""E-Trac, aircraft CSV, UK Track Exchange and Link-16, and the header handling that they share."""

import pytest
from pytest import approx

KNOT, FOOT = 1852 / 3600, 0.3048

ETRAC = (
    "!Target,MMSI ,  Date ,Time ,  Lng ,  Lat , SOG ,COG , Hdg , Rot , Alt , Pass,Nav,PosAcc,"
    "Reg,RM,Com,Index,  prev, Name Export:plotter\n"
)
AIRCRAFT = (
    "Date(Uk),Time(Z),Lat(DD:MM.MM),Long(DDD:MM.MM),Lat(DegN),Long(DegE),Altitude(ft),"
    "GndSpeed(kts),Course(deg)\n"
)
EXCHANGE = (
    "# UK TRACK EXCHANGE FORMAT, V1.0\n"
    "# Lat,Long,DTG,UnitName,CaseNumber,Type,Flag,Sensor,MajorAxis,SemiMajorAxis,SemiMinorAxis,"
    "Course,Speed,Depth,Purpose\n"
)
LINK_1 = "PPLI,TOD,STN,Slot,TOA usec,TQ,PQ,Long,Lat,AQ, Alt,Hdg,Speed,AI,NPS\n"
LINK_2 = (
    "Xmt/Rcv,SlotTime,Set,FrameIndex,STN,RI,Packing,PG,Jx.y,MLI,ADDI,RC,TN,Lat,Long,Alt,Crs,Spd,"
    "Id,|,1,2,3,4,5,6,7,8\n"
)
LINK_NAME = "log_31-12-2023T22-30-00.raw-PPLI.csv"


def etrac(when="2024/05/01,12:00:00", where="-4.25, 50.5", motion="10,90,91", name="7 HERON"):
    return f"4,235000001, {when}, {where},{motion}, -128,12,0,15,-1,-1,-1,56,8, {name}\n"


def aircraft(when="02/05/2024,12:00:00", course="311"):
    return f"{when},50:30.00N,004:15.00W,50.5,-4.25,1000,80.5,{course}\n"


def exchange(when="20240501T120000Z", purpose="Trial"):
    return f"50.5, -4.25,{when},GREY HERON,C-1,FERRY,NL,Radar 2,1,0.5,0.5,269.7,2.5,30,{purpose}\n"


def link_1(time="45:00.5", stn="00417"):
    return f"Air,{time},{stn},1,0.5,10,17,-4.25,50.5,7,1000,59,200,0,1\n"


LINK_2_ROW = "R,45:00.5,B,5,669,0,x,6,J2.2,3,0,0,1832,50.5,-4.25,1000,59,200,Friend,|,,,,,,,,\n"

SAMPLES = {
    "E-Trac": ("ais.txt", ETRAC + etrac()),
    "Aircraft": ("sortie.csv", AIRCRAFT + aircraft()),
    "UKTrackExchange": ("exchange.csv", EXCHANGE + exchange()),
    "Link-16": (LINK_NAME, LINK_1 + link_1()),
}


def state(imported):
    assert imported.errors == []
    (row,) = imported.rows["states"]
    return {key: value for key, value in row.items() if key not in ("line", "time")}


def test_etrac_has_longitude_first_and_keeps_course_and_whole_name(run):
    imported = run(ETRAC + etrac(name="16238 PRIDE OF 2 RIVERS"), "ais.txt")
    assert imported.times("states") == ["2024-05-01 12:00:00"]
    assert state(imported) == {
        "platform": "PRIDE OF 2 RIVERS",
        "latitude": 50.5,
        "longitude": -4.25,
        "elevation_m": 12,
        "heading_deg": 91,
        "course_deg": 90,
        "speed_m_s": approx(10 * KNOT),
    }


def test_ais_markers_for_not_available_are_unknown_and_not_wrapped(run):
    lines = etrac(motion="0,0,511") + etrac(where="181,91", motion="102.3,360,0")
    imported = run(ETRAC + lines, "ais.txt")
    assert imported.errors == []
    assert imported.column("heading_deg", "states") == [None, 0]
    for name in ("course_deg", "speed_m_s"):
        assert imported.column(name, "states") == [0, None]
    assert imported.column("latitude", "states") == [50.5, None]


def test_every_bad_etrac_line_is_reported(run):
    lines = [
        etrac(when="2024/05/01,46:00:00"),
        etrac(when="2024/05,12:00:00"),
        etrac(when="2024/05/01,12:00"),
        "4,235000001,2024/05/01\n",
        etrac(name="16238"),
        etrac(motion="fast,0,0"),
    ]
    assert run(ETRAC + "".join(lines), "ais.txt").errors == [
        *[(line, "time", "time") for line in (2, 3, 4)],
        (5, None, "fields"),
        (6, "platform", "name"),
        (7, "speed", "number"),
    ]


def test_aircraft_dates_are_day_first_and_no_platform_or_sensor_is_invented(run):
    imported = run(AIRCRAFT + aircraft(), "sortie.csv")
    assert imported.times("states") == ["2024-05-02 12:00:00"]
    assert state(imported) == approx(
        {
            "latitude": 50.5,
            "longitude": -4.25,
            "elevation_m": 1000 * FOOT,
            "course_deg": 311,
            "speed_m_s": 80.5 * KNOT,
        }
    )


def test_an_aircraft_course_of_many_turns_is_taken_modulo_360(run):
    lines = "".join(aircraft(course=course) for course in ("3615", "-725", ""))
    assert run(AIRCRAFT + lines).column("course_deg", "states") == [15, 355, None]


def test_an_aircraft_line_of_another_width_or_date_is_an_error(run):
    lines = aircraft(course="3,11") + aircraft(when="30/02/2024,12:00:00")
    assert run(AIRCRAFT + lines).errors == [(2, None, "fields"), (3, "time", "time")]


def test_track_exchange_gives_speed_course_depth_and_the_platforms_details(run):
    imported = run(EXCHANGE + exchange(purpose='"For trials,\nonly"'), "any.name")
    assert imported.importers == ["UKTrackExchange"]
    assert imported.times("states") == ["2024-05-01 12:00:00"]
    assert state(imported) == {
        "platform": "GREY HERON",
        "nationality": "NL",
        "platform_type": "FERRY",
        "sensor": "Radar 2",
        "latitude": 50.5,
        "longitude": -4.25,
        "elevation_m": -30,
        "course_deg": 269.7,
        "speed_m_s": approx(2.5 * KNOT),
    }


@pytest.mark.parametrize(
    ("content", "platform", "direction"),
    [
        ("\ufeff" + LINK_1 + link_1(), "00417", "heading_deg"),
        ("ï»¿" + LINK_2 + LINK_2_ROW, "669", "course_deg"),
    ],
)
def test_link_16_versions_are_told_apart_behind_stray_bytes(run, content, platform, direction):
    imported = run(content, LINK_NAME)
    assert imported.times("states") == ["2023-12-31 22:45:00.500000"]
    assert state(imported) == {
        "platform": platform,
        "latitude": 50.5,
        "longitude": -4.25,
        "elevation_m": approx(1000 * FOOT),
        direction: 59,
        "speed_m_s": approx(200 * FOOT),
    }


def test_link_16_adds_an_hour_whenever_the_minutes_go_back(run):
    lines = [link_1("29:59.9"), link_1("29:59.9", "2"), link_1("05:00", "3"), link_1("06:00")]
    imported = run(LINK_1 + "".join(lines), LINK_NAME, row_order="sorted")
    assert imported.times("states") == [
        "2023-12-31 23:29:59.900000",
        "2023-12-31 23:29:59.900000",
        "2024-01-01 00:05:00",
        "2024-01-01 00:06:00",
    ]
    assert imported.inputs.items() >= {"name_date": "2023-12-31", "name_time": "22:30:00"}.items()


@pytest.mark.parametrize(
    ("clocks", "hours"),
    [
        (("40:05", "40:04", "41:00"), [22, 22, 22]),
        (("59:58", "00:01", "59:59", "00:02"), [22, 23, 22, 23]),
        (("35:00", "50:00", "50:10", "35:00"), [22, 22, 22, 22]),
    ],
)
def test_link_16_minutes_that_may_be_unsorted_are_asked_about(run, clocks, hours):
    content = LINK_1 + "".join(map(link_1, clocks))
    assert run(content, LINK_NAME).questions == ["row_order"]
    times = run(content, LINK_NAME, row_order="unsorted").column("time", "states")
    assert [time.hour for time in times] == hours


def test_link_16_unsorted_times_with_an_hour_stay_on_the_names_date(run):
    lines = link_1("23:10:00.0") + link_1("1:00:00.0") + link_1("24:00:00") + link_1("61:00.0")
    imported = run(LINK_1 + lines, LINK_NAME)
    assert imported.times("states") == ["2023-12-31 23:10:00", "2023-12-31 01:00:00"]
    assert imported.errors == [(4, "time", "time"), (5, "time", "time")]
    assert imported.inputs == {"name_date": "2023-12-31"}


def test_a_link_16_log_goes_on_past_midnight(run):
    clocks = ("23:59:58", "00:00:01", "23:59:59", "00:00:02", "12:00:00")
    imported = run(LINK_1 + "".join(map(link_1, clocks)), LINK_NAME)
    assert [time.day for time in imported.column("time", "states")] == [31, 1, 31, 1, 1]


@pytest.mark.parametrize("name", ["log.csv", "log_10-10-2020T56-24-12.csv"])
def test_link_16_without_a_real_date_in_its_name_is_rejected_not_held(run, name):
    imported = run(LINK_1 + link_1(), name)
    assert (imported.errors, imported.questions) == ([(None, None, "name")], [])


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


SAVED_AGAIN = {
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quotes": lambda text: each_line(text, lambda line: '"' + line.replace(",", '","') + '"'),
    "blank lines": lambda text: "\n" + text.replace("\n", "\r\n\r\n"),
    "a title": lambda text: "Trials, day 2\n" + text,
    "a separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "an end-of-file byte": lambda text: text + "\x1a",
    "longer titles": lambda text: text.replace("Lat,", "Latitude,").replace("Hdg", "Heading"),
    "lower case": lambda text: "\n".join(
        line.lower() if "Lat" in line or "#" in line else line for line in text.split("\n")
    ),
    "moved columns": lambda text: each_line(
        text, lambda line: line if "FORMAT" in line else ",".join(move_first(line.split(",")))
    ),
}


def move_first(cells):
    return [*cells[1:4], cells[0], *cells[4:]]


@pytest.mark.parametrize("change", SAVED_AGAIN)
@pytest.mark.parametrize("importer", SAMPLES)
def test_an_export_that_was_saved_again_gives_the_same_state(run, importer, change):
    name, content = SAMPLES[importer]
    original, saved = run(content, name), run(SAVED_AGAIN[change](content), name + ".tsv")
    assert saved.importers == [importer]
    assert (saved.times("states"), state(saved)) == (original.times("states"), state(original))


@pytest.mark.parametrize("importer", ["E-Trac", "Aircraft", "UKTrackExchange"])
def test_two_exports_may_be_pasted_together(run, importer):
    name, content = SAMPLES[importer]
    imported = run(content + "\ufeff" + content.replace("plotter", "later"), name)
    assert (imported.errors, len(imported.rows["states"])) == ([], 2)


def test_a_second_link_16_log_is_not_dated_by_the_first(run):
    assert run((LINK_1 + link_1()) * 2, LINK_NAME).errors == [(3, None, "header")]


def test_a_lost_line_ending_loses_no_row(run):
    assert run(ETRAC + etrac().strip() + etrac()).errors == [(2, None, "fields")]


def test_a_row_that_was_sorted_above_the_header_is_an_error(run):
    assert run(aircraft() + AIRCRAFT + aircraft()).errors == [(1, None, "header")]


def test_a_column_in_another_unit_is_not_read_from_its_place(run):
    imported = run(AIRCRAFT.replace("(ft)", "(m)") + aircraft())
    assert (imported.errors, imported.rows) == ([(1, None, "header")], {})


@pytest.mark.parametrize("when", ["2/5/2024,8:12:00", "02.05.24,08:12:00", "2024-05-02,8:12:00 AM"])
def test_an_aircraft_time_may_be_spelt_as_spreadsheets_do(run, when):
    assert run(AIRCRAFT + aircraft(when)).times("states") == ["2024-05-02 08:12:00"]


def test_the_order_of_respelt_etrac_dates_is_proven_or_asked(run):
    first, later = etrac("5/1/2024,4:40:00"), etrac("5/13/2024,4:40:00")
    assert run(ETRAC + first).questions == ["date_order"]
    assert run(ETRAC + first + later).times("states")[0] == "2024-05-01 04:40:00"


def test_a_point_among_decimal_commas_is_an_error_not_a_thousandth(run):
    content = SAVED_AGAIN["decimal commas"](AIRCRAFT + aircraft()).replace("1000", "1.000")
    assert run(content).errors == [(2, "altitude", "number")]


def test_a_dropped_column_is_named_and_its_neighbour_is_not_read_instead(run):
    imported = run(AIRCRAFT.replace("Altitude(ft),", "") + aircraft().replace("1000,", ""))
    assert imported.errors == [(1, None, "header")]
    assert "Altitude(ft)" in imported.messages


@pytest.mark.parametrize("header", [ETRAC, AIRCRAFT, EXCHANGE, LINK_1])
def test_a_header_alone_is_sound(run, header):
    imported = run(header, LINK_NAME)
    assert (len(imported.importers), imported.errors, imported.rows) == (1, [], {})


def test_a_table_that_only_mentions_a_format_is_left_to_the_general_reader(run):
    assert run("time,PPLI,level\n2024-05-01T00:00Z,3,1.5\n").importers == ["Table"]


def test_a_second_header_with_its_columns_in_another_order_is_an_error(run):
    other = ETRAC.replace("Lng ,  Lat", "Lat ,  Lng")
    assert run(ETRAC + etrac() + other + etrac()).errors == [(3, None, "header")]


def test_an_export_whose_titles_were_changed_is_not_taken_for_readings(run):
    imported = run(AIRCRAFT.replace("(Uk)", "(UTC)") + aircraft())
    assert (imported.importers, "'Date(Uk)'" in imported.messages) == (["Aircraft"], True)
    for content in (
        AIRCRAFT.replace("(Uk)", "").replace("DegN", "deg") + aircraft(),
        ETRAC.replace("!Target", "Target") + etrac(),
    ):
        imported = run(content, timezone="UTC")
        assert (imported.questions, imported.rows) == (["format"], {})

import pytest
from pytest import approx

FIX = "311002Z/3630.00N/00415.00W/DR/359/10/25/"


@pytest.fixture
def report(run):
    return lambda *lines: run("\n".join(["UNIT/HERON/OCT03/SRF/", *lines]), "report.txt")


def only(imported, kind, *columns):
    assert imported.errors == []
    (row,) = imported.rows[kind]
    return [row.get(name) for name in columns]


def test_a_position_is_a_state_of_its_source(report):
    imported = report("POS/", FIX)
    assert imported.times("states") == ["2003-10-31 10:02:00"]
    assert only(imported, "states", "platform", "sensor") == ["HERON", "DR"]
    values = only(imported, "states", "latitude", "longitude", "speed_m_s", "elevation_m")
    assert values == approx([36.5, -4.25, 18520 / 3600, -25])
    assert imported.warnings == ""


def test_a_later_unit_line_changes_platform_and_month(report):
    imported = report(FIX, "UNIT/TERN/JAN69/SRF", "010000Z/3630.00N/00415.00W/GPS/-//-")
    assert imported.times("states") == ["2003-10-31 10:02:00", "1969-01-01 00:00:00"]
    assert imported.column("platform", "states") == ["HERON", "TERN"]
    assert imported.column("course_deg", "states") == [359, None]


def test_narrative_keeps_its_slashes_and_is_continued_without_a_space(report):
    imported = report("311056Z/NAR/C/S 090/12 HE", "//LD/", "", "// AND/OR LOST/")
    expected = [2, "Narrative", "C/S 090/12 HELD AND/OR LOST"]
    assert only(imported, "comments", "line", "comment_type", "text") == expected


def test_a_detection_makes_a_contact_a_state_and_a_timed_point(report):
    imported = report("311200Z/DET/TAS/90/60/007/0000.00N/01000.00E/GPS/FAINT", "// ECHO/")
    columns = ("sensor", "bearing_deg", "range_m", "track_number", "remarks", "latitude")
    contact = ["Array Sonar", 90, 111_120, "007", "FAINT ECHO", None]
    assert only(imported, "contacts", *columns) == contact
    assert only(imported, "states", "sensor", "latitude", "longitude") == ["GPS", 0, 10]
    # Along the equator a degree is 111,319.49 m.
    point = only(imported, "geometries", "latitude", "longitude")
    assert point == approx([0, 10 + 111_120 / 111_319.4908])
    platform, kind, start = only(imported, "geometries", "platform", "kind", "start_time")
    assert (platform, kind, start.isoformat()) == (
        "HERON",
        "Detection",
        "2003-10-31T12:00:00+00:00",
    )


def test_attacks_dips_buoys_and_weather_are_comments_of_all_their_fields(report):
    records = [
        "ATT/TORPEDO/63/12/775/3623.23N/00500.25E/GPS/MISS",
        "DIP/5/23/14:00/3502.02N/00502.06E/-",
        "SSQ/33/5/2/3605.00S/00512.12E",
        "ENV/12/5/CALM",
    ]
    imported = report(*(f"311206Z/{record}/" for record in records))
    assert imported.column("text", "comments") == records
    assert imported.column("comment_type", "comments") == ["Attack", "Dip", "Buoy", "Environment"]
    assert imported.column("kind", "geometries") == ["Attack", "Dip", "Buoy"]
    assert "contacts" not in imported.rows


def test_activations_lie_on_the_records_day_and_may_lack_one_end(report):
    imported = report("301300Z/SEN/RDR/-/15:00/OFF/", "301300Z/EXP/PER/11:00/11:03")
    times = [
        [time and f"{time:%d %H:%M}" for time in imported.column(name, "activations")]
        for name in ("start_time", "end_time")
    ]
    assert times == [[None, "30 11:00"], ["30 15:00", "30 11:03"]]
    assert imported.column("sensor", "activations") == ["Radar", "PER"]


def test_every_bad_record_is_reported_and_none_is_dropped_in_silence(report):
    faults = {
        FIX.replace("Z", ""): ("time", "time"),
        FIX.replace("31", "32", 1): ("time", "time"),
        FIX.replace("3630.00", "3630.0"): ("latitude", "position"),
        FIX.replace("DR", "STAR"): ("position source", "code"),
        FIX.replace("/10/", "/nan/"): ("speed", "number"),
        "//MORE": (None, "continuation"),
        "311002Z/3630.00N": (None, "fields"),
        "311002Z/XYZ/1/2/3/": ("kind", "code"),
        "311002Z/NAR/": ("text", "text"),
        "311002Z/SEN/RDR/-/-/": ("time", "time"),
        "311002Z/SEN/EYE/10:00/-/": ("sensor", "code"),
        "311200Z/DET/TAS/-/60/7/0000.00N/01000.00E/GPS/": ("bearing", "number"),
        "311002Z": (None, "fields"),
    }
    imported = report(*faults)
    assert imported.errors == [(line, *fault) for line, fault in enumerate(faults.values(), 2)]


@pytest.mark.parametrize("unit", ["UNIT/TERN", "UNIT/TERN/OKT03/SRF", "UNIT/-/OCT03/SRF"])
def test_a_malformed_unit_line_stops_the_reading(report, unit):
    assert {line for line, *_ in report(unit, "311002Z/XYZ/").errors} == {2}


def test_lines_that_are_no_records_are_counted(report):
    assert "2 in all: MSG (1), other (1)" in report("MSG/1/", "End of report", FIX).warnings


@pytest.mark.parametrize(("stamp", "days"), [("152355Z", (15, 16)), ("150015Z", (14, 15))])
def test_an_activation_across_midnight_does_not_end_before_it_starts(report, stamp, days):
    [row] = report(f"{stamp}/SEN/TAS/23:50/00:10/").rows["activations"]
    assert (row["start_time"].day, row["end_time"].day) == days


def test_a_record_with_a_mistyped_time_is_an_error_not_passed_over(report):
    imported = report("3l1002Z" + FIX[7:], "31 1002Z/NAR/LOST/")
    assert imported.errors == [(2, "time", "time"), (3, "time", "time")]


def test_a_unit_line_that_was_joined_to_a_record_is_not_missed(report):
    assert report(FIX + "UNIT/TERN/OCT03/SRF/", FIX).errors == [(2, None, "fields")]


def test_a_step_from_the_end_of_a_month_to_its_start_is_asked_about(run):
    def read(*days, **settings):
        lines = ["UNIT/HERON/DEC03/SRF/", *(f"{day:02}{FIX[2:]}" for day in days)]
        return run("\n".join([*lines, "UNIT/TERN/DEC03/SRF/", "02" + FIX[2:]]), "a.txt", **settings)

    def months(imported):
        return [time.month for time in imported.column("time", "states")]

    assert read(30, 31, 29).questions == []
    assert read(31, 1, 2).questions == ["row_order"]
    assert months(read(31, 1, 2, row_order="sorted")) == [12, 1, 1, 12]
    assert months(read(31, 1, 2, row_order="unsorted")) == [12, 12, 12, 12]
    assert read(30, 1, 2, 30, row_order="sorted").errors == [(5, "time", "time")]

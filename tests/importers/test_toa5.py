import pytest

HEADER = (
    '"TOA5","Mill Weir","CR1000","1","Std.32","CPU:weir.CR1","1","Hourly"\r\n'
    '"TIMESTAMP","RECORD","AirT_Avg","Level"\r\n'
    '"TS","RN","Deg C",""\r\n'
    '"","","Avg","Smp"\r\n'
)
ROW = '"2024-05-01 10:00:00",7,11.5,0.412\r\n'


def test_every_column_but_the_stamp_and_record_number_is_a_series_of_the_station(run):
    result = run(HEADER + ROW, "weir.dat", timezone="+01:00")
    assert result.importers == ["TOA5"]
    assert result.readings == [("AirT_Avg", 11.5, "Deg C"), ("Level", 0.412, None)]
    assert result.column("location") == ["Mill Weir"] * 2
    assert result.column("line") == [5, 5]
    assert result.times() == ["2024-05-01 09:00:00"] * 2
    assert (result.warnings, result.inputs) == ("", {"timezone": "+01:00"})


def test_the_zone_is_asked_for(run):
    assert run(HEADER + ROW).questions == ["timezone"]


@pytest.mark.parametrize("code", ['"NAN"', "NaN", '"INF"', '"-INF"', "7999", "-7999.0", '""'])
def test_a_missing_or_overflowing_value_makes_no_reading(run, code):
    result = run(HEADER + ROW.replace("11.5", code), timezone="UTC")
    assert result.readings == [("Level", 0.412, None)]


def test_the_code_of_an_older_logger_is_asked_about(run):
    assert run(HEADER + ROW.replace("11.5", "-6999"), timezone="UTC").questions == ["missing"]


def test_midnight_may_be_hour_24_and_seconds_may_have_a_fraction(run):
    rows = '"2024-12-31 23:59:59.25",1,1,"NAN"\n"2024-12-31 24:00:00",2,2,"NAN"\n'
    assert run(HEADER + rows, timezone="UTC").times() == [
        "2024-12-31 23:59:59.250000",
        "2025-01-01 00:00:00",
    ]


def test_columns_of_times_and_of_text_are_named_in_a_warning(run):
    content = (
        '"TOA5","Mill Weir"\n"TIMESTAMP","RECORD","Gust_Max","Gust_TMx","Door"\n'
        '"TS","RN","m/s","m/s",""\n"","","Max","TMx","Smp"\n'
        '"2024-05-01 10:00:00",7,11.5,"2024-05-01 09:41:10","shut, locked"\n'
    )
    result = run(content, timezone="UTC")
    assert result.readings == [("Gust_Max", 11.5, "m/s")]
    assert result.warnings == "No readings were taken from 'Gust_TMx', 'Door'."


def test_each_fault_is_reported_with_its_line(run):
    rows = [ROW, ROW.replace("11.5", "1?.5"), ROW.replace("05-01", "02-30"), ROW[:-9]]
    assert run(HEADER + "".join(rows), timezone="UTC").errors == [
        (6, "AirT_Avg", "number"),
        (7, "time", "time"),
        (8, None, "fields"),
    ]


def test_a_table_saved_again_by_a_spreadsheet_gives_the_same_readings(run):
    saved = HEADER.replace('"', "").replace(",", ";") + "13.05.2024 10:00;7;11,5;0,412\r\n"
    result = run("Weir data;;;\r\n" + saved, timezone="UTC")
    assert result.readings == [("AirT_Avg", 11.5, "Deg C"), ("Level", 0.412, None)]
    assert result.times()[0] == "2024-05-13 10:00:00"


def test_a_table_without_rows_is_no_error(run):
    result = run(HEADER)
    assert (result.importers, result.readings, result.questions) == (["TOA5"], [], [])


@pytest.mark.parametrize(
    "content",
    [HEADER[:100], HEADER.replace("TIMESTAMP", "Depth"), HEADER.split('"TS"')[0] + ROW * 3],
)
def test_a_header_that_is_incomplete_is_an_error(run, content):
    assert run(content).errors == [(2, None, "header")]

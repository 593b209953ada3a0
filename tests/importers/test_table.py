import pytest

CLEAN = "time,level (m),flow [l/s]\n2024-05-01T00:00Z,1.25,1234.5\n2024-05-13T12:30Z,-0.5,\n"
READINGS = [("level", 1.25, "m"), ("flow", 1234.5, "l/s"), ("level", -0.5, "m")]


def column_of(*cells, separator=","):
    rows = [f"2024-05-01T00:{minute:02d}Z{separator}{cell}" for minute, cell in enumerate(cells)]
    return "\n".join([f"time{separator}level", *rows])


def test_a_wide_table_gives_a_reading_for_each_number_and_leaves_the_location_unsaid(run):
    result = run(CLEAN, timezone="+05:00", date_order="dmy")
    assert (result.importers, result.readings) == (["Table"], READINGS)
    assert result.column("line") == [2, 2, 3]
    assert result.column("location") == [None] * 3
    assert (result.warnings, result.questions, result.inputs) == ("", [], {})


def test_a_long_table_names_its_series_in_columns(run):
    content = (
        "Station ID,Parameter,Timestamp,Value,Units,Quality,Depth\n"
        "007,level,2024-05-01T00:00Z,1.5,m,Good,3\n"
        ",flow,2024-05-01T00:00Z,20,,25,3\n"
        "008,flow,2024-05-01T00:00Z,,l/s,,3\n"
    )
    result = run(content)
    assert result.readings == [("level", 1.5, "m"), ("flow", 20, None)]
    assert result.column("location") == ["007", None]
    assert result.column("quality") == ["good", None]
    assert result.column("source_flag") == ["Good", "25"]
    assert result.warnings == "No readings were taken from 'Depth'."


def test_a_column_called_value_names_no_variable(run):
    assert run("time,value (m)\n2024-05-01T00:00Z,2\n").readings == [(None, 2, "m")]


def test_series_stay_apart_when_a_variable_has_several_value_columns(run):
    result = run("time,variable,low,high\n2024-05-01T00:00Z,level,1,2\n")
    assert result.readings == [("low", 1, None), ("high", 2, None)]
    assert result.column("qualifiers") == ["level", "level"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ";")
        .replace("1234.5", "1.234,5")
        .replace(".25", ",25")
        .replace("0.", "0,"),
        CLEAN.replace("1234.5", '"1,234.5"').replace("-0.5", "\u22120.5"),
        CLEAN.replace("\n", ",,\r\n") + ",,,,\r\n \r\n",
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.replace("time", " TIME ").replace("\n", "\n\n"),
        CLEAN.replace("time", "Beobachtung"),
        CLEAN.replace("time", ""),
        CLEAN.replace("level (m)", '"level\n(m)"'),
        CLEAN.replace("level (m),flow [l/s]", "level,flow\nUTC,m,[l/s]"),
        CLEAN.replace("level (m),flow [l/s]", "level,flow\n,m,l/s\n,Avg,Max"),
        CLEAN.replace("time", "date,time").replace("T", ","),
        'The 6" weir\nExported,2024-06-01\nDate,2024-06-01,\n"unclosed\n\n' + CLEAN,
        "Time,Measured,\n" + CLEAN,
        CLEAN + "\x1a",
        CLEAN.replace("]\n", "]\n-----,---,---\n"),
        CLEAN.replace("time,level (m),flow [l/s]", '"time,""level (m)"",flow [l/s]"'),
        CLEAN.replace("time", "Unnamed: 0,time").replace("2024", "7,2024"),
        CLEAN.rstrip() + "\x1a",
        CLEAN + "Total,0.75,1234.5\n\nSource: the 2024 survey\n",
        CLEAN.replace("1234.5\n", "1234.5\n\x1a\ufefftime,level (m),flow [l/s],\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "time  level[m]  flow[l/s]\n2024-05-01T00:00Z 1.25 1234.5\n2024-05-13T12:30Z -0.5  NaN",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result_as_a_clean_one(run, content):
    result = run(content)
    assert (result.readings, result.questions) == (READINGS, [])
    assert result.times() == ["2024-05-01 00:00:00"] * 2 + ["2024-05-13 12:30:00"]


def test_a_preamble_supplies_location_unit_and_zone(run):
    content = "station=Weir 4\nunit=m\nTime zone:,+02:00\ntime,level\n2024-02-01 02:00,0.41\n"
    result = run(content)
    assert result.readings == [("level", 0.41, "m")]
    assert (result.column("location"), result.times()) == (["Weir 4"], ["2024-02-01 00:00:00"])
    assert "lines 1-3" in result.warnings


@pytest.mark.parametrize(
    "content",
    [
        "",
        "Dear all,\nthe time has come, at last\n",
        "id,admitted,cost\n1,2024-05-01,3.5\n",
        "time,level\n0.5,1\n1.0,2\n",
        "2024-05-01T00:00Z,1\n2024-05-01T00:10Z,2\n",
        "Started at some time\n2024-05-01 00:00:00 worker 1 is up\n",
        '{"time": "2024-05-01T00:00Z",\n "level": 1}\n',
        bytes(range(256)) * 4,
    ],
)
def test_a_file_that_is_no_timestamped_table_is_not_claimed(run, content):
    assert run(content).importers == []


def test_a_pasted_download_of_another_station_is_an_error(run):
    result = run(f"station=Weir\n{CLEAN}station=Mill\n{CLEAN}")
    assert result.errors == [(5, None, "fields")]


@pytest.mark.parametrize("last", ["2024-05-1", "May 1", "soon,1,2"])
def test_a_last_row_with_a_fault_is_no_footer(run, last):
    assert [line for line, *_ in run(CLEAN + last).errors] == [4]


def test_a_row_with_a_time_is_no_row_of_totals(run):
    result = run("variable,time,value\nTotal,2024-05-01T00:00Z,1\nMean,,1\n")
    assert result.readings == [("Total", 1, None)]
    assert result.warnings == "No readings were taken from line 3, below the table."


def test_text_that_a_logger_calls_xls_is_read(run):
    assert run(CLEAN.replace(",", "\t"), "data.xls").readings == READINGS


def test_any_space_in_a_name_is_one_space(run):
    content = (
        "time,site,level\n2024-05-01T00:00Z,Weir\u00a04,1\n2024-05-02T00:00Z,Weir  4\u200b,1\n"
    )
    assert run(content).column("location") == ["Weir 4"] * 2


@pytest.mark.parametrize("flags", [("Flag", "Flag"), ("level_qc", "Flow quality")])
def test_each_value_may_have_its_own_flag(run, flags):
    result = run("time,level,{},flow,{}\n2024-05-01T00:00Z,1,4,2,Bad\n".format(*flags))
    assert (result.column("value"), result.column("source_flag")) == ([1, 2], ["4", "Bad"])
    assert (result.column("quality"), result.warnings) == ([None, "bad"], "")


def test_tables_side_by_side_are_not_read_under_one_time(run):
    content = "time,level,time,flow\n2024-05-01T00:00Z,1,2024-05-01T00:07Z,2\n"
    assert run(content, time_column="time").errors == [(1, None, "header")]


@pytest.mark.parametrize("date", ["13.05.2024 14.30", "13May2024", "13. Mai 2024", "2024-05"])
def test_dates_in_an_unknown_spelling_are_an_error_on_their_line(run, date):
    assert run(f"date,level\n{date},1\n").errors == [(2, "time", "time")]


def test_a_header_without_rows_gives_nothing(run):
    result = run("time,level\n")
    assert (result.importers, result.readings) == (["Table"], [])


@pytest.mark.parametrize("cells", [("", ""), ("high", "low")])
def test_rows_without_any_reading_are_an_error(run, cells):
    assert run(column_of(*cells)).errors == [(2, None, "empty")]


def test_columns_that_give_no_readings_are_named_unless_empty(run):
    result = run("#,time,level,observer,comment,remarks\n1,2024-05-01T00:00Z,2,Ann,12,\n")
    assert result.readings == [("level", 2, None)]
    assert result.warnings == "No readings were taken from '#', 'observer', 'comment'."


def test_an_undeclared_token_is_an_error_that_names_the_setting(run):
    content = "time,wind,temp\n2024-01-01T00:00Z,5.0,MM\n2024-01-01T01:00Z,//,7.5\n"
    result = run(content)
    assert result.errors == [(2, "temp", "number"), (3, "wind", "number")]
    assert "'MM' is not a number" in result.messages
    assert "'missing'" in result.messages
    assert run(content, missing="MM, //").readings == [("wind", 5, None), ("temp", 7.5, None)]


@pytest.mark.parametrize("cell", ["inf", "1e999", "1.2 m", "<0.5", "1.2.3", "#DIV/0!"])
def test_what_is_not_a_finite_number_is_an_error(run, cell):
    assert run(column_of("1.5", cell)).errors == [(3, "level", "number")]


@pytest.mark.parametrize("cell", ["1.2 m", "1.2m", "1.2*", "\uff11\uff12"])
def test_a_column_of_numbers_with_units_is_not_passed_over_as_text(run, cell):
    content = f"time,level,flow\n2024-05-01T00:00Z,{cell},3\n"
    assert run(content).errors == [(2, "level", "number")]
    assert run(content, ignore_columns="Level").readings == [("flow", 3, None)]


def test_a_likely_code_for_a_missing_value_is_asked_about(run):
    content = column_of("1.5", "-9999.0")
    assert run(content).questions == ["missing"]
    assert run(content, missing=-9999).column("value") == [1.5]
    assert run(content, missing="none").column("value") == [1.5, -9999]


@pytest.mark.parametrize(
    ("cells", "values"),
    [(("1,234", "7", "0,5"), [1.234, 7, 0.5]), (("1.234", "7", "0.5"), [1.234, 7, 0.5])],
)
def test_a_later_number_proves_the_decimal_mark(run, cells, values):
    result = run(column_of(*cells, separator=";"))
    assert (result.column("value"), result.questions) == (values, [])


def test_one_value_typed_with_a_point_does_not_turn_the_others_into_thousands(run):
    content = column_of("1,234", "1.5", "1,236", separator=";")
    assert run(content).questions == ["decimal"]
    assert run(content, decimal="comma").errors == [(3, "level", "number")]
    assert run(content, decimal="point").column("value") == [1234, 1.5, 1236]


def test_overflow_codes_are_asked_about_in_a_logger_table_without_its_first_line(run):
    assert run("TIMESTAMP,Rain\nTS,mm\n2024-05-01T00:00Z,7999\n").questions == ["missing"]


def test_a_name_with_control_characters_is_an_error(run):
    content = "time,site,level\n2024-05-01T00:00Z,\x1b[32mWeir,1\n"
    assert run(content).errors == [(2, "location", "name")]


def test_a_decimal_mark_that_nothing_proves_is_asked(run):
    content = column_of("1,234", "2,345", separator=";")
    assert run(content).questions == ["decimal"]
    assert run(content, decimal=",").column("value") == [1.234, 2.345]
    assert run(column_of("1.234")).questions == []


def test_two_decimal_marks_in_one_file_are_an_error(run):
    assert run(column_of("0,5", "0,6", "0.7", separator=";")).errors == [(4, "level", "number")]


def test_a_decimal_comma_cannot_slip_into_an_empty_last_column(run):
    content = "time,a,b\n2024-05-01T00:00Z,1,2\n2024-05-01T00:10Z,1,5,\n2024-05-01T00:20Z,1,2\n"
    assert run(content).errors == [(3, None, "fields")]


def test_brackets_stay_in_names_that_would_otherwise_be_the_same(run):
    result = run("time,T (C),T (F)\n2024-05-01T00:00Z,0,32\n")
    assert result.readings == [("T (C)", 0, "C"), ("T (F)", 32, "F")]


def test_an_id_is_no_series_and_a_remark_is_no_unit(run):
    result = run("time,SampleID,Temp (S/N: 111)\n2024-05-01T00:00Z,17,4\n")
    assert result.readings == [("Temp (S/N: 111)", 4, None)]


def test_two_columns_of_one_name_are_an_error(run):
    assert run("time,a,a\n2024-05-01T00:00Z,1,2\n").errors == [(1, "a", "header")]


@pytest.mark.parametrize("first_row", ["soon,1", "soon,high", ",1"])
def test_a_bad_first_row_is_not_taken_for_part_of_the_header(run, first_row):
    assert (2, "time", "time") in run(f"time,level\n{first_row}\n2024-05-01T00:00Z,2\n").errors


def test_of_two_time_columns_the_one_to_use_is_asked(run):
    content = "start time,end time,rain\n2024-05-01T00:00Z,2024-05-01T01:00Z,2\n"
    assert run(content).questions == ["time_column"]
    result = run(content, time_column="End time")
    assert (result.times(), result.readings) == (["2024-05-01 01:00:00"], [("rain", 2, None)])


@pytest.mark.parametrize(
    "content",
    [
        "station,time,level\nMin River,2024-05-01T00:00Z,1\nMin River,,2\n",
        "time,level\n2024-05-01T00:00Z,1\nO024-05-01T02:00Z;3\n",
    ],
)
def test_a_damaged_last_row_is_an_error_not_a_footer(run, content):
    assert [line for line, *_ in run(content).errors] == [3]


def test_quoted_cells_with_commas_are_not_taken_for_wrapped_lines(run):
    result = run('"time","Level, m","note"\n"2024-05-01T00:00Z","1,5",""\n')
    assert result.readings == [("Level, m", 1.5, None)]

import io
from datetime import date, datetime, time

import openpyxl
import pytest
import xlwt

LEVEL = "date_column: time\nclassifications: [{value: level_m}]\n"
BY_NUMBER = "date_column: 0\nclassifications: [{variable: level, value: 1}]\ntimezone: UTC\n"
ROWS = "2024-05-01T00:00Z,1.2\n2024-05-01T00:15Z,1.3\n"


def test_a_misspelt_title_rejects_the_file_and_is_named(read):
    result = read("time,levl_m\n" + ROWS, LEVEL)
    assert result.errors == [(1, "level_m", "header")] and "'levl_m'" in result.messages


def test_columns_that_are_not_mapped_are_named_unless_ignored(read):
    text = "Volts; TIME ;Level_M;note\n12;2024-05-01T00:00Z;1.2;x\n"
    result = read(text, LEVEL + "ignore_columns: note")
    assert result.readings == [("Level_M", 1.2, None)]
    assert result.warnings == "No readings were taken from 'Volts'."


def test_rows_without_any_reading_are_rejected_but_a_header_alone_is_not(read):
    assert read("time,level_m\n2024-05-01T00:00Z,\n", LEVEL).errors == [(2, None, "empty")]
    assert read("time,level_m\n", LEVEL).errors == []
    assert read("", LEVEL).errors == [(None, None, "empty")]


def test_the_preamble_gives_location_and_unit(read):
    definition = """date_column: time
location: {preamble: '^station=(.*)'}
classifications: [{value: level, unit: {preamble: '^unit=(.*)'}}]"""
    result = read("station=Weir 4\nunit=m\ntime,level\n" + ROWS, definition)
    assert result.readings == [("level", 1.2, "m"), ("level", 1.3, "m")]
    assert (result.column("location"), result.column("line")) == (["Weir 4"] * 2, [4, 5])


@pytest.mark.parametrize("definition", [LEVEL, BY_NUMBER])
def test_a_faulty_first_row_does_not_pass_for_part_of_the_header(read, definition):
    result = read("Weir\ntime,level_m\nUTC,m\n2024-05-O1,1.1\n" + ROWS, definition)
    assert result.errors == [(4, "time", "time")]


@pytest.mark.parametrize(
    ("given", "mark"), [("'\\x09'", "\t"), ("tab", "\t"), ("' '", " \t "), ("'||'", "||")]
)
def test_a_delimiter_is_any_text_or_a_hex_escape(read, given, mark):
    result = read(ROWS.replace(",", mark), f"{BY_NUMBER}delimiter: {given}")
    assert result.column("value") == [1.2, 1.3]


def test_comments_and_the_footer_are_left_out_and_blank_lines_use_none_of_it_up(read):
    text = f"{ROWS}# cleaned, twice\n2024-05-01T00:30Z,1.4\nsum,,3.9\nEND\n\n\n"
    result = read(text, BY_NUMBER + "footer_rows: 2\ncomment: '#'")
    assert (result.column("value"), result.errors, result.warnings) == ([1.2, 1.3, 1.4], [], "")


@pytest.mark.parametrize("key", ["first_row", "footer_rows"])
def test_data_is_not_left_out_without_asking(read, key):
    definition = f"{BY_NUMBER}{key}: 1"
    assert read(ROWS, definition).questions == ["outer_rows"]
    assert read(ROWS, definition, outer_rows="read").column("value") == [1.2, 1.3]
    assert len(read(ROWS, definition, outer_rows="skip").readings) == 1


def test_lines_added_above_the_titles_move_the_first_row(read):
    definition = BY_NUMBER + "first_row: 1"
    result = read(f"sep=,\nSurvey\ntime,level\n{ROWS}", definition)
    assert (result.column("value"), result.errors) == ([1.2, 1.3], [])
    assert "lines 2-3" in result.warnings
    assert read(f"time,level\nsoon,1.1\n{ROWS}", definition).errors == [(2, "time", "time")]


def test_a_second_header_cannot_hide_another_station_in_a_comment(read):
    definition = (
        "date_column: time\ncomment: '#'\nlocation: {preamble: '# (.+)'}\n"
        "classifications: {value: level}"
    )
    text = f"# Weir\ntime,level\n{ROWS}# Mill\ntime,level\n{ROWS}"
    assert (6, "time", "time") in read(text, definition).errors


def test_a_row_of_another_width_is_an_error(read):
    assert read(f"{ROWS}2024-05-01T00:30Z,1,4\n", BY_NUMBER).errors == [(3, None, "fields")]
    assert "uses column 1" in read(ROWS, BY_NUMBER + "delimiter: ;").messages


def test_a_format_may_fix_the_encoding(read):
    definition = "encoding: cp1252\ndate_column: 0\nclassifications: [{value: Höhe}]"
    assert read(f"Zeit,Höhe\n{ROWS}".encode("cp1252"), definition).readings[0][0] == "Höhe"


def test_a_long_table_names_each_reading(read):
    definition = """date_column: time
location_column: site
variable_column: what
unit_column: unit
flag_column: flag
qualifier_column: [how, depth]
member_column: run
forecast_time_column: issued
remark_column: note
classifications: [{value: value}]"""
    text = (
        "time,site,what,value,unit,flag,how,depth,run,issued,note\n"
        "2024-05-01T06:00Z,007,Q,4.5,m3/s,A,max,2m,1,2024-05-01T00:00Z,ice\n"
        "2024-05-01T06:00Z,008,H,0.5,m,,,,,,\n"
    )
    result = read(text, definition)
    assert result.readings == [("Q", 4.5, "m3/s"), ("H", 0.5, "m")]
    keys = ("location", "source_flag", "qualifiers", "member", "remarks")
    assert [result.column(key) for key in keys] == [
        ["007", "008"],
        ["A", None],
        ["2m,max", None],
        ["1", None],
        ["ice", None],
    ]
    assert [time and time.hour for time in result.column("forecast_time")] == [0, None]


def test_columns_may_be_locations_but_not_one_series_twice(read):
    definition = "date_column: 0\nvariable: H\nclassifications: [{value: 1, %s}, {value: 2}]"
    text = "2024-05-01T00:00Z,1,2\n"
    assert read(text, definition % "location: A").column("location") == ["A", None]
    assert "as one series" in read(text, definition % "unit: m").messages


def xlsx(*sheets, left=0):
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = workbook.create_sheet(f"S{number}")
        for row in rows:
            sheet.append([None] * left + row)
    workbook.save(stream)
    return stream.getvalue()


def test_a_workbook_is_known_by_content_and_its_own_dates_need_no_pattern(read):
    definition = """first_row: 2
date: "%d/%m/%Y"
date_column: 1
time: "%H:%M"
time_column: 2
timezone: UTC
classifications: [{variable: rain, value: 3, decimal_comma: true}]"""
    rows = [[], ["day", "at", "mm"], [date(2024, 2, 1), time(9, 30), 1.5]]
    rows += [["02/02/2024", time(9, 30), "2,5"], [datetime(2024, 2, 3), "09:30", 3]]
    result = read(xlsx(rows, left=1), definition, name="export.csv")
    assert result.times() == [f"2024-02-0{day} 09:30:00" for day in (1, 2, 3)]
    assert (result.column("value"), result.column("line")) == ([1.5, 2.5, 3], [3, 4, 5])


def test_an_old_workbook_and_text_called_xls_are_both_read(read):
    workbook, stream = xlwt.Workbook(), io.BytesIO()
    sheet = workbook.add_sheet("S")
    sheet.write(0, 0, datetime(2024, 5, 1, 6), xlwt.easyxf(num_format_str="DD/MM/YY hh:mm"))
    sheet.write(0, 1, 1.2)
    workbook.save(stream)
    assert read(stream.getvalue(), BY_NUMBER, name="a.xls").times() == ["2024-05-01 06:00:00"]
    assert read(ROWS, BY_NUMBER, name="a.xls").column("value") == [1.2, 1.3]


def test_the_sheet_is_the_one_named_or_that_fits_or_is_asked(read):
    one, two = ([["time", "level_m"], ["2024-05-01T00:00Z", value]] for value in (1, 2))
    assert read(xlsx([["notes"]], two), LEVEL).column("value") == [2]
    assert read(xlsx(one, two), LEVEL + "sheet: s1").column("value") == [2]
    assert read(xlsx(one, two), LEVEL).questions == ["sheet"]
    assert read(xlsx(one), LEVEL + "sheet: S9").errors == [(None, None, "sheet")]


def test_a_file_without_the_titles_is_an_error(read):
    result = read(ROWS, "date_column: time\nclassifications: {value: level}")
    assert "needs a row of titles" in result.messages

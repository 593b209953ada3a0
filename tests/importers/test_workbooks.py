import io
import sys
from datetime import date, datetime, time

import openpyxl
import pytest

from forebay.errors import SetupError

TABLE = [["Time", "Level (m)"], [datetime(2024, 5, 1, 9, 30), 1.234], [datetime(2024, 5, 2), 2]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_typed_cells_are_read_and_a_line_is_the_row_number(run):
    rows = [[], [], *([None, *row] for row in TABLE)]
    result = run(workbook(Data=rows), "a.XLSX", timezone="UTC", decimal="comma")
    assert result.readings == [("Level", 1.234, "m"), ("Level", 2, "m")]
    assert result.times() == ["2024-05-01 09:30:00", "2024-05-02 00:00:00"]
    assert (result.column("line"), result.warnings) == ([4, 5], "")


def test_date_and_time_may_be_separate_and_a_number_may_be_text(run):
    rows = [
        ["Site", "Date", "Time", "Level"],
        [12, date(2024, 5, 1), time(9, 30), "0,5", "checked"],
    ]
    result = run(workbook(Data=rows), "a.xlsx", timezone="UTC")
    assert result.readings == [("Level", 0.5, None)]
    assert (result.column("location"), result.times()) == (["12"], ["2024-05-01 09:30:00"])
    assert "'column 5'" in result.warnings


def test_dates_whose_day_and_month_a_spreadsheet_swapped_are_an_error(run):
    rows = [["Time", "Level"], [datetime(2017, 12, 1), 1], ["01/13/2017", 2]]
    assert run(workbook(Data=rows), "a.xlsx").errors == [(2, "time", "time")]
    rows.append([datetime(2017, 1, 14), 3])
    assert len(run(workbook(Data=rows), "a.xlsx").readings) == 3


def test_lines_that_landed_whole_in_column_a_are_split(run):
    content = workbook(Data=[["time,level"], ["2024-05-01T00:00Z,1.5"]])
    assert run(content, "a.xlsx").readings == [("level", 1.5, None)]


def test_a_formula_error_is_not_a_missing_value(run):
    rows = [*TABLE, [datetime(2024, 5, 3), "#DIV/0!"]]
    assert run(workbook(Data=rows), "a.xlsx").errors == [(4, "Level (m)", "number")]


def test_sheets_that_are_passed_over_are_named(run):
    result = run(workbook(About=[["Weir survey"]], Data=TABLE), "a.xlsx", timezone="UTC")
    assert len(result.readings) == 2
    assert result.warnings == "Only the sheet 'Data' was read, not 'About'."


def test_of_two_tables_the_one_to_read_is_asked(run):
    content = workbook(Raw=TABLE, Checked=TABLE[:2])
    assert run(content, "a.xlsx", timezone="UTC").questions == ["sheet"]
    assert len(run(content, "a.xlsx", timezone="UTC", sheet="Checked").readings) == 1
    assert run(content, "a.xlsx", sheet="Other").errors == [(None, None, "sheet")]


def test_a_workbook_without_a_table_is_not_claimed(run):
    assert run(workbook(Stock=[["item", "count"], ["rope", 3]]), "a.xlsx").importers == []


def test_a_broken_workbook_is_an_error(run):
    assert run(workbook(Data=TABLE)[:500], "a.xlsx").errors == [(None, None, "workbook")]


def test_a_missing_library_names_the_command_that_installs_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(SetupError, match=r"pip install .python-calamine"):
        run(workbook(Data=TABLE), "a.xlsx")


def test_all_sheets_can_be_read_as_one_table_or_as_one_station_each(run):
    content = workbook(Weir=TABLE, Mill=TABLE[:2], About=[["Made by the office"]])
    result = run(content, "a.xlsx", timezone="UTC", sheet="*")
    assert (result.column("line"), result.column("location")) == ([2, 3, 2], [None] * 3)
    assert "'About'" in result.warnings
    result = run(content, "a.xlsx", timezone="UTC", sheet="*location")
    assert result.column("location") == ["Weir", "Weir", "Mill"]


def test_an_error_among_several_sheets_names_its_own(run):
    content = workbook(May=TABLE, June=[*TABLE, [datetime(2024, 6, 1), "high"]])
    result = run(content, "a.xlsx", timezone="UTC", sheet="*")
    assert result.messages.startswith("Sheet 'June': 'high' is not a number")

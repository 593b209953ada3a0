"""Loggers' files that a spreadsheet saved again, and downloads that were pasted together."""

import csv
import io
from datetime import datetime

import openpyxl
import pytest

from forebay_parser.importers.series import downloads
from tests.importers import test_hobo, test_toa5

TIME = datetime(2024, 5, 13, 10)
TABLES = {
    "TOA5": [
        ["TOA5", "Weir", "CR1000"],
        ["TIMESTAMP", "RECORD", "H", "Over", "Under"],
        ["TS", "RN", "m", "m", "m"],
        ["", "", "Smp", "Smp", "Smp"],
        [TIME, 7, 1.5, 7999, "#NAME?"],
    ],
    "HOBO": [
        ["Plot Title: Weir"],
        ["#", "Date Time, GMT+00:00", "H, m (LGR S/N: 1)", "Temp, °C (LGR S/N: 1)"],
        [1, TIME, 1.5, -888.9],
    ],
    "FEWS-CSV": [["Location Ids", "Weir", "Weir"], ["Time", "H [m]", "Q"], [TIME, 1.5, -999]],
}


def text(rows, separator=",", spell=str):
    written, width = io.StringIO(), max(map(len, rows))
    padded = ([*map(spell, row), *[""] * (width - len(row))] for row in rows)
    csv.writer(written, delimiter=separator).writerows(padded)
    return written.getvalue()


def workbook(*sheets):
    book, saved = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def english(cell):
    return "5/13/2024 10:00" if cell == TIME else cell


def german(cell):
    return "13.05.2024 10:00" if cell == TIME else str(cell).replace(".", ",")


def in_column_a(rows):
    return [[line] for line in text(rows).splitlines()]


SAVED = {
    "english.csv": lambda rows: text(rows, ",", english),
    "german.csv": lambda rows: text(rows, ";", german),
    "whole lines.csv": lambda rows: text(in_column_a(rows), ";"),
    "cells.xlsx": workbook,
    "whole lines.xlsx": lambda rows: workbook(in_column_a(rows)),
}


@pytest.mark.parametrize("importer", TABLES)
def test_two_stations_pasted_together_and_saved_again_keep_their_readings(run, importer):
    rows = TABLES[importer]
    other = [[c.replace("Weir", "Mill") if isinstance(c, str) else c for c in row] for row in rows]
    for name, saved in SAVED.items():
        result = run(saved(rows + rows + other), name, timezone="UTC")
        assert (result.importers, result.questions, result.warnings) == ([importer], [], ""), name
        assert result.readings == [("H", 1.5, "m")] * 3
        assert result.column("location") == ["Weir", "Weir", "Mill"]
        assert result.column("line") == [len(rows), 2 * len(rows), 3 * len(rows)]
        assert result.times() == [str(TIME)] * 3


def test_each_pasted_download_has_its_own_offset_and_columns(run):
    summer = '"#","Date Time, GMT-04:00","Temp, °C (LGR S/N: 111)"\n1,06/14/21 12:05:00 PM,20\n'
    result = run(test_hobo.HEADER + test_hobo.ROW + summer)
    assert result.readings == [*test_hobo.READINGS, ("Temp", 20, "°C")]
    assert result.times()[1:] == ["2021-03-14 17:05:00", "2021-06-14 16:05:00"]
    assert set(result.column("location")) == {"Shed"}


def test_only_headers_that_differ_count_towards_the_limit(run, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_HEADERS", 2)
    weir = test_toa5.HEADER + test_toa5.ROW
    other = weir.replace("Mill", "Old")
    assert len(run(weir * 3 + other * 2, timezone="UTC").readings) == 10
    assert run(weir + other + weir, timezone="UTC").errors == [(11, None, "limit")]


def test_of_the_apps_workbook_the_sheet_of_readings_is_read(run):
    events = [["#", "Date-Time (UTC)", "Host Connected"], [1, TIME, "Logged"]]
    data = [["#", "Date-Time (UTC)", "Temperature (°C)"], [1, TIME, 3.5]]
    result = run(workbook(events, data), "a.xlsx")
    assert (result.importers, result.questions) == (["HOBO"], [])
    assert result.readings == [("Temperature", 3.5, "°C")]


def test_the_tables_of_agencies_may_be_workbooks(run):
    dwd = [["STATIONS_ID", "MESS_DATUM", "QN", "TT_10"], [44, 202405131000, 3, 2.5]]
    usgs = [
        ["#    501       00060     Discharge, cubic feet per second"],
        ["agency_cd", "site_no", "datetime", "tz_cd", "501_00060"],
        ["5s", "15s", "20d", "6s", "14n"],
        ["USGS", 1000100, TIME, "UTC", 310],
    ]
    assert run(workbook(dwd), "a.xlsx").readings == [("TT_10", 2.5, "degC")]
    result = run(workbook(usgs), "a.xlsx")
    assert result.readings == [("501_00060", 310, "cubic feet per second")]
    assert (result.column("location"), result.times()) == (["01000100"], [str(TIME)])

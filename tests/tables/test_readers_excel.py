import sys
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlwt

from forebay.errors import FileError, SetupError
from forebay_parser.tables.readers import excel
from tests.tables.typed_files import load

TABLE = [["site", "zip", "fee"], [1, "02134", 12.5], [2, "90210", 7]]
CELLS = {"site": [1, 2], "zip": ["02134", "90210"], "fee": [12.5, 7]}


@pytest.fixture
def saved(tmp_path):
    def saved(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book")
        return tmp_path / "book"

    return saved


def test_every_sheet_is_a_table_and_an_empty_one_is_named(saved):
    tables = load(excel, saved(visits=TABLE, blank=[], bare=TABLE[:1]))
    assert list(tables) == ["visits", "bare"]
    assert tables["visits"].cells == CELLS
    assert tables["bare"].cells == {"site": [], "zip": [], "fee": []}
    assert "'blank' is empty" in tables["visits"].warnings


@pytest.mark.parametrize(
    ("written", "kind", "cells"),
    [
        ([1, 2], "integer", None),
        (["12", "NA", " 3"], "text", None),
        ([1, "2", "NA", "#N/A"], "integer", [1, 2, None, None]),
        ([1, "007"], "text", ["1", "007"]),
        ([1.5, "#DIV/0!"], "text", ["1.5", "#DIV/0!"]),
        ([True, False], "boolean", None),
        ([date(2024, 5, 1)], "date", None),
        ([datetime(2024, 5, 1), datetime(2024, 5, 1, 0, 15)], "timestamp", None),
        ([time(10, 30)], "time", None),
        ([timedelta(hours=25, seconds=0.5)], "text", ["25:00:00.5"]),
    ],
)
def test_cells_keep_their_values(saved, written, kind, cells):
    table = load(excel, saved(s=[["v"], *([cell] for cell in written)]))["s"]
    assert (table.types["v"], table.cells["v"]) == (kind, cells or written)


def test_titles_margins_and_empty_rows_give_the_clean_table(saved):
    header, first, second = ([None, *row] for row in TABLE)
    table = load(excel, saved(s=[[], ["Visits"], ["2024"], header, first, [], second]))["s"]
    assert (table.cells, table.lines) == (CELLS, [5, 7])
    assert "'Visits' is above the header" in table.warnings


@pytest.mark.parametrize(
    "rows",
    [
        [[None, "v"], [0, 1.5], [1, 2.5]],
        [["name"], ["a"], ["b", "remark"], ["c"]],
        [["id", "v"], [1, 2], [3, 4, "a", "long", "remark"]],
    ],
)
def test_a_header_with_untitled_columns_is_not_taken_for_a_title(saved, rows):
    assert load(excel, saved(s=rows))["s"].lines == list(range(2, len(rows) + 1))


def test_a_header_in_doubt_is_an_error_that_names_both_rows(saved):
    rows = [["Station", "Mill"], [], list("abcde"), [1, 2, 3, 4, 5]]
    with pytest.raises(FileError, match="row 1 or the wider row 3"):
        load(excel, saved(s=rows))


def test_without_a_header_the_first_row_is_kept(saved):
    assert load(excel, saved(s=TABLE[1:]), header=False)["s"].cells[0] == [1, 2]


def test_xls_is_read(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("s")
    for line, row in enumerate(TABLE):
        for position, cell in enumerate(row):
            sheet.write(line, position, cell)
    book.save(str(tmp_path / "book"))
    assert load(excel, tmp_path / "book")["s"].cells == CELLS


def test_ods_is_read(tmp_path):
    def cell(value):
        if isinstance(value, str):
            kind = f'office:value-type="string"><text:p>{value}</text:p>'
        else:
            kind = f'office:value-type="float" office:value="{value}">'
        return f"<table:table-cell {kind}</table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in TABLE)
    with zipfile.ZipFile(tmp_path / "book", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="s">{rows}</table:table>')
    assert load(excel, tmp_path / "book")["s"].cells == CELLS


def test_a_workbook_that_is_cut_short_is_a_fault(saved):
    path = saved(s=TABLE)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(FileError, match="as a workbook"):
        load(excel, path, name="a.xlsx")


def test_a_missing_library_is_named_with_its_install_command(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(SetupError, match=r"pip install .python-calamine"):
        load(excel, saved(s=TABLE))

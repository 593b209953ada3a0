"""Opens the sheets of an Excel or OpenDocument workbook. A line is a row's number in its sheet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import polars as pl

from forebay.errors import FileError, SetupError, how_to_install
from forebay.findings import Findings
from forebay.sdk.input_file import InputFile
from forebay.sdk.rows import Rows
from forebay.sdk.sheets import HEAD_RECORDS, Record, Sheet
from forebay.sdk.splitting import CELL_END
from forebay.sdk.workbook_limits import check_workbook

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
CHUNK_CELLS = 500_000
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
#: Several importers look into each workbook.
_OPENED: WeakKeyDictionary[InputFile, list[CalamineSheet]] = WeakKeyDictionary()


def is_workbook(file: InputFile) -> bool:
    """By its first bytes, since loggers call text files .xls and users rename workbooks."""
    with file.path.open("rb") as stream:
        return stream.read(4) in _SIGNATURES


def is_saved_as_workbook(file: InputFile) -> bool:
    """By its name too, for importers that would otherwise open every zip."""
    return file.suffix in WORKBOOK_SUFFIXES and is_workbook(file)


def workbook_sheets(
    file: InputFile, head_records: int = HEAD_RECORDS, *, from_a: bool = False
) -> list[Sheet]:
    """The sheets that hold anything, with their cells as text.

    Column 0 is the first that holds anything or, `from_a`, column A.
    """
    if file not in _OPENED:
        _OPENED[file] = [grid for grid in workbook_grids(file) if grid.start is not None]
    sheets = [_sheet(file, grid, head_records, from_a) for grid in _OPENED[file]]
    return [sheet for sheet in sheets if sheet.head]


def workbook_grids(file: InputFile) -> Iterator[CalamineSheet]:
    """Each worksheet, hidden and empty ones too. It is read whole when its turn comes."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum
    except ImportError:
        raise SetupError(f"Workbooks need python-calamine. {how_to_install('excel')}") from None
    check_workbook(file)
    try:
        with file.path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        for about in workbook.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                yield workbook.get_sheet_by_name(about.name, load_merged_cells=False)
    # Some damage ends in a Rust panic, whose class cannot be imported.
    except BaseException as problem:
        is_panic = type(problem).__name__ == "PanicException"
        if not (is_panic or isinstance(problem, CalamineError | OSError)):
            raise
        message = f"The file cannot be opened as a workbook: {problem}"
        raise FileError(message, rule="workbook") from None


def _sheet(file: InputFile, grid: CalamineSheet, head_records: int, from_a: bool) -> Sheet:
    margin = [""] * grid.start[1] if from_a and grid.start else []

    def split(first_line: int, findings: Findings) -> Iterator[Rows]:
        records = (record for record in _records(grid, margin) if record.line >= first_line)
        while chunk := list(islice(records, CHUNK_CELLS // grid.width + 1)):
            lines = pl.Series("line", [record.line for record in chunk], pl.Int32)
            texts = pl.Series("cells", [CELL_END.join(record.cells) for record in chunk])
            yield Rows(pl.DataFrame([lines, texts.str.split(CELL_END)]), findings, padded=False)
            file.on_progress(chunk[-1].line / (grid.total_height + 1))

    return Sheet(file, grid.name, None, list(islice(_records(grid, margin), head_records)), split)


def _records(grid: CalamineSheet, margin: list[str]) -> Iterator[Record]:
    # By default an error such as #DIV/0! would read as an empty cell.
    rows: Iterator[Sequence[object]] = grid.iter_rows(preserve_errors=True)
    for line, values in enumerate(rows, 1):
        if any(cells := [_text(value) for value in values]):
            yield Record(line, margin + cells)


def _text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(getattr(value, "value", value)).replace(CELL_END, "").strip()

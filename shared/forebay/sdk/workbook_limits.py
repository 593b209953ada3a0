"""Refuses an xlsx file that is too large to open.

calamine holds every text, and the whole rectangle around a sheet's cells. Two cells in opposite
corners would have it ask for 500 GB, and the process would end without a word.
"""

import contextlib
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath

import polars as pl

from forebay.errors import FileError
from forebay.sdk.input_file import CHUNK_CHARACTERS, MAX_LINE_CHARACTERS, InputFile

MAX_SHEET_CELLS = 20_000_000
MAX_SHARED_TEXT_BYTES = 256 << 20

#: A cell that has only a style has no element inside it, and takes no room.
_FILLED_CELL = r"""r=["'][A-Z]{1,7}[0-9]{1,10}["'][^<>/]*>\s*<[^/]"""
_LETTERS = pl.col("cell").str.extract("([A-Z]+)").unique().implode()
_ROW = pl.col("cell").str.extract("([0-9]+)").cast(pl.Int64)


def check_workbook(file: InputFile) -> None:
    # Other kinds of workbook, and damage, are left to calamine.
    damage = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, UnicodeError)
    with contextlib.suppress(*damage), zipfile.ZipFile(file.path) as package:
        for part in package.infolist():
            path = PurePosixPath(part.filename.lower())
            if path.stem == "sharedstrings" and part.file_size > MAX_SHARED_TEXT_BYTES:
                message = f"The workbook's texts are over {MAX_SHARED_TEXT_BYTES:,} bytes."
                raise FileError(message, rule="limit")
            if path.match("worksheets/*.xml"):
                _check_extent(path.stem, _pieces(file, package, part))


def _pieces(file: InputFile, package: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[str]:
    """They overlap, so that no cell's start is lost between two."""
    before, text_bytes = b"", 0
    with package.open(part) as stream:
        while block := stream.read(CHUNK_CHARACTERS):
            text_bytes = 0 if b"<" in block else text_bytes + len(block)
            if text_bytes > MAX_LINE_CHARACTERS:
                message = f"A cell is over {MAX_LINE_CHARACTERS:,} characters."
                raise FileError(message, rule="limit")
            yield (before + block).decode(errors="replace")
            before = block[-1024:]
            file.on_progress(0)


def _check_extent(sheet: str, pieces: Iterator[str]) -> None:
    rows: set[int] = set()
    columns: set[int] = set()
    for piece in pieces:
        cells = pl.Series("cell", [piece]).str.extract_all(_FILLED_CELL)[0]
        if cells.is_empty():
            continue
        ends = pl.DataFrame({"cell": cells}).select(_LETTERS, top=_ROW.min(), bottom=_ROW.max())
        letters, top, bottom = ends.row(0)
        rows |= {top, bottom}
        columns |= set(map(_column_number, letters))
        height, width = max(rows) - min(rows) + 1, max(columns) - min(columns) + 1
        if height * width > MAX_SHEET_CELLS:
            message = (
                f"The cells of {sheet} span {height:,} rows and {width:,} columns. The limit is"
                f" {MAX_SHEET_CELLS:,} cells. Delete any stray cell, or save the sheet as CSV."
            )
            raise FileError(message, rule="limit", line=min(max(rows), 2**31 - 1))


def _column_number(letters: str) -> int:
    return sum(26**at * (int(letter, 36) - 9) for at, letter in enumerate(reversed(letters)))

"""A spreadsheet that expects semicolons puts each line of a comma file whole into column A."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from forebay.findings import Findings
from forebay.sdk.input_file import InputFile
from forebay.sdk.rows import Rows
from forebay.sdk.sheets import HEAD_RECORDS, Record, Sheet, text_sheet
from forebay.sdk.splitting import read_record, split_delimited

_ONE_CELL = re.compile(r'"(?:[^"]++|"")*+";*')


def text_sheets(
    file: InputFile, separators: Sequence[str], head_records: int = HEAD_RECORDS
) -> list[Sheet]:
    """The text as each separator splits it, and unwrapped too if whole lines are in quotes."""
    sheets = [text_sheet(file, each, head_records) for each in separators]
    quoted = [line.rstrip() for line in file.head[:head_records] if line.startswith('"')]
    if "," in separators and quoted and all(map(_ONE_CELL.fullmatch, quoted)):
        sheets.append(unwrapped(text_sheet(file, ";", head_records)))
    return sheets


def unwrapped(sheet: Sheet) -> Sheet:
    """Split at its commas, if it has only one column. Saved as text, it is parted by `;`."""
    if any(any(record.cells[1:]) for record in sheet.head):
        return sheet

    def split(first_line: int, findings: Findings) -> Iterator[Rows]:
        text = pl.col("cells").list.join(";").str.strip_chars_end(";")
        chunks = (
            rows.frame.select("line", text=text) for rows in sheet.split(first_line, findings)
        )
        return split_delimited(chunks, ",", findings)

    return replace(sheet, separator=",", head=list(map(_split, sheet.head)), split=split)


def _split(record: Record) -> Record:
    cells, _ = read_record(record.cells[:1], 0, ",")
    return Record(record.line, [text.strip() for text in cells or record.cells])

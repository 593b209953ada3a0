"""A spreadsheet that expects semicolons puts each line of a comma file whole into column A."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from forebay.findings import Findings
from forebay.sdk.rows import Rows
from forebay.sdk.sheets import Record, Sheet
from forebay.sdk.splitting import read_record, split_delimited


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

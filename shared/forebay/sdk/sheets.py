"""A grid of cells under a header, whether it comes from delimited text or a workbook."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from statistics import mode
from typing import NamedTuple

import polars as pl

from forebay.background import made_ahead
from forebay.findings import Findings
from forebay.sdk.input_file import CHUNK_CHARACTERS, InputFile
from forebay.sdk.rows import Rows
from forebay.sdk.splitting import MAX_FIELDS, read_record, split_delimited, split_words, too_wide
from forebay.sdk.stray_rows import without_footer, without_header

HEAD_RECORDS = 200
WHITESPACE = " "
#: For a separator of several characters.
_STAND_IN = "\x01"


class Record(NamedTuple):
    """One of a sheet's first records. Its cells are trimmed."""

    line: int
    cells: list[str]

    def text(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    file: InputFile
    name: str
    #: None in a workbook.
    separator: str | None
    #: The first records that hold any text.
    head: list[Record]
    #: The records from a line on.
    split: Callable[[int, Findings], Iterator[Rows]]

    def mark(self, record: Record, column: int, field: str, value: str | None) -> None:
        """Note for the highlighted source that a cell of the header gave a value."""
        trace = self.file.findings.trace
        if (
            trace
            and value
            and record.text(column)
            and self.separator
            and record.line in trace.lines
        ):
            if record.line <= len(self.file.head):
                trace.texts.setdefault(record.line, self.file.head[record.line - 1])
            if (start := trace.starts_of(record.line, record.cells)[column]) is not None:
                trace.mark(record.line, start, record.cells[column], field, value)

    def body(self, header: Record, first_line: int) -> "Body":
        """The records from a line on, which must be as wide as the header."""
        if (width := len(header.cells)) > MAX_FIELDS:
            raise too_wide(header.line)
        while self.separator and width > 1 and not header.cells[width - 1]:
            width -= 1
        # Trailing separators pass only as a habit: in one row they betray a cell split in two.
        widths = [len(record.cells) for record in self.head if record.line >= first_line]
        return Body(self, first_line, width, max(len(header.cells), mode(widths or [0])) - width)


@dataclass(frozen=True)
class Body:
    """The data rows of a sheet."""

    sheet: Sheet
    first_line: int
    width: int
    spare: int
    #: What sets the width, for messages.
    model: str = "the header"
    #: Given this, totals and notes below the table are passed over with a warning.
    time_column: int | None = None
    #: Whether the records above the data may come again among it.
    header_repeats: bool = True

    def __iter__(self) -> Iterator[Rows]:
        return self._rows(self.sheet.file.findings)

    def look_ahead(self) -> Iterator[Rows]:
        """All the rows again, without reporting their errors a second time."""
        return self._rows(Findings())

    def _rows(self, findings: Findings) -> Iterator[Rows]:
        chunks = self.sheet.split(self.first_line, findings)
        header = [record.cells for record in self.sheet.head if record.line < self.first_line]
        if header and self.header_repeats:
            chunks = without_header(chunks, header)
        if self.time_column is not None:
            first_rows = [record.cells for record in self.sheet.head[len(header) :]]
            chunks = without_footer(chunks, self.time_column, first_rows, findings)
        for rows in chunks:
            if fitting := rows.exactly(self.width, self.spare, self.model):
                yield fitting


def text_sheet(file: InputFile, separator: str, head_records: int = HEAD_RECORDS) -> Sheet:
    """The file as delimited text. `WHITESPACE` stands for any run of spaces and tabs."""
    is_long = len(separator) > 1
    sign = _STAND_IN if is_long else separator

    def split(first_line: int, findings: Findings) -> Iterator[Rows]:
        chunks: Iterator[pl.DataFrame] = (
            lines.slice(int((lines["line"] < first_line).sum())) for lines in file.lines()
        )
        if is_long:
            shortened = pl.col("text").str.replace_all(separator, sign, literal=True)
            chunks = (lines.with_columns(shortened) for lines in chunks)
        if separator == WHITESPACE:
            return (split_words(lines, findings) for lines in chunks)
        return split_delimited(chunks, sign, findings)

    def split_ahead(first_line: int, findings: Findings) -> Iterator[Rows]:
        """Splitting the next chunk while this one is converted keeps a second core busy."""
        own = Findings()
        try:
            for rows in made_ahead(split(first_line, own)):
                yield replace(rows, findings=findings)
        finally:
            findings.absorb(own)

    is_large = file.path.stat().st_size > CHUNK_CHARACTERS and not file.findings.trace
    texts = [text.replace(separator, sign) for text in file.head] if is_long else file.head
    head = list(islice(_records(texts, sign), head_records))
    return Sheet(file, file.name, separator, head, split_ahead if is_large else split)


def _records(texts: list[str], separator: str) -> Iterator[Record]:
    start = 0
    while start < len(texts):
        cells, end = None, 0
        if separator != WHITESPACE and '"' in texts[start]:
            cells, end = read_record(texts, start, separator)
        if cells is None:
            cells = texts[start].split(None if separator == WHITESPACE else separator)
            end = start + 1
            if '"' in texts[start]:
                cells = [word.replace('"', "") for word in cells]
        if any(cells := list(map(str.strip, cells))):
            yield Record(start + 1, cells)
        start = end

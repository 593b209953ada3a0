"""Lays a format over a file: which of its layouts fits, and where the header and the data are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from forebay.formats.model import OTHER_COLUMNS, Classification, Format
from forebay.sdk import FileError, Record, Sheet
from forebay.sdk.time_patterns import fits_pattern
from forebay.sdk.times import looks_like_stamp
from forebay.sdk.workbooks import is_workbook
from forebay_parser.formats.sheets import SEARCHED_RECORDS, Sheets
from forebay_parser.formats.titles import Titles

_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+")
_LETTER = re.compile(r"[^\W\d]")
_SAMPLE_ROWS = 20


@dataclass(frozen=True)
class Placement:
    """One layout on one sheet. Nothing is reported, so that it can be tried on any file."""

    layout: Format
    sheet: Sheet

    @cached_property
    def _all_classifications(self) -> list[Classification]:
        return self.layout.completed()

    @cached_property
    def names(self) -> list[str]:
        """The titles that the format goes by."""
        used = [*self.layout.columns()]
        used += (column for each in self._all_classifications for column in each.columns())
        return [column for column in dict.fromkeys(used) if isinstance(column, str)]

    @cached_property
    def has_header(self) -> bool:
        return (
            bool(self.names)
            or self.layout.header_row is not None
            or any(each.value == OTHER_COLUMNS for each in self._all_classifications)
        )

    @cached_property
    def titles(self) -> Titles:
        """The row with most of the wanted titles, or else the one above the data."""
        layout, records = self.layout, self.sheet.head
        if layout.header_row is not None:
            records = [record for record in records if record.line == layout.header_row + 1]
        elif not self.names:
            records = [record for record in records if record.line < self.first_line][::-1]
            records = [each for each in records if not self.is_data(each)]
            records = records[layout.unit_row :][:1]
        elif layout.first_row is not None:
            records = [record for record in records if record.line <= layout.first_row]
        if len(records) != 1:
            records = [each for each in records if _LETTER.search("".join(each.cells))]
        best, most = Titles(Record(0, []), ()), -1 if len(records) == 1 else 0
        for record in records:
            titles = Titles(record, self.names)
            if (count := sum(bool(titles.all(name)) for name in self.names)) > most:
                best, most = titles, count
            is_far = most > 1 and record.line > best.record.line + 5 * _SAMPLE_ROWS
            if most == len(self.names) or (is_far and _NUMBER.fullmatch(record.text(0))):
                break
        return best

    @cached_property
    def classifications(self) -> list[Classification]:
        """Without the optional ones that this file lacks."""
        return [
            each
            for each in self._all_classifications
            if not each.optional or each.value == OTHER_COLUMNS or self.titles.all(each.value)
        ]

    @cached_property
    def lacking(self) -> list[str]:
        """The titles that are needed but not there."""
        present = self.classifications or self._all_classifications
        needed = [
            *self.layout.columns(),
            *(column for each in present for column in each.columns()),
        ]
        names = (name for name in dict.fromkeys(needed) if isinstance(name, str))
        return [name for name in names if not self.titles.all(name)]

    @cached_property
    def pattern_and_columns(self) -> tuple[str | None, tuple[int, ...]]:
        """A pattern that holds the delimiter spans that many columns."""
        layout, mark = self.layout, self.sheet.separator
        find = (lambda name: self.titles.all(name)[0]) if self.names else int
        dates = [find(name) for name in layout.date_column]
        clocks = [column for name in layout.time_column if (column := find(name)) not in dates]
        pattern = layout.stamp_pattern()
        if not mark or not pattern:
            return pattern, (*dates, *clocks)
        parts = [(dates, layout.date), (clocks, layout.time)] if clocks else [(dates, pattern)]
        for columns, part in parts:
            if len(columns) == 1 and part and mark in part and not self._is_quoted(columns[0]):
                columns += range(columns[0] + 1, columns[0] + 1 + part.count(mark))
                pattern = pattern.replace(part, part.replace(mark, " "))
        return pattern, (*dates, *clocks)

    def _is_quoted(self, column: int) -> bool:
        mark = str(self.sheet.separator)
        return any(mark in record.text(column) for record in self.sheet.head[-1:])

    @cached_property
    def first_line(self) -> int:
        if self.layout.first_row is not None:
            return self.layout.first_row + 1
        if self.names or self.layout.header_row is not None:
            header = self.titles.record
            end = header.line + sum(text.count("\n") for text in header.cells)
            # Further rows of the header, such as units, hold neither a time nor a number.
            for record in (record for record in self.sheet.head if record.line > end):
                if self.has_stamp(record) or any(map(_NUMBER.fullmatch, record.cells)):
                    break
                if len(record.cells) == 1 or record.line > header.line + 3:
                    break
                end = record.line
            return end + 1
        head = self.sheet.head
        first = next((index for index, record in enumerate(head) if self.is_data(record)), 0)
        # A first row with a faulty stamp must not pass for the preamble.
        while first and self._is_like(head[first - 1], head[first]):
            first -= 1
        return head[first].line if head else 1

    def _is_like(self, record: Record, row: Record) -> bool:
        is_as_wide = len(record.cells) == len(row.cells)
        return is_as_wide and self._has_number(record) and record.text(0)[:1].isdigit()

    @cached_property
    def sample(self) -> list[Record]:
        """The first data rows."""
        comment = self.layout.comment or "\0"
        rows = [each for each in self.sheet.head if each.line >= self.first_line]
        if rows and self.layout.footer_rows and len(self.sheet.head) < SEARCHED_RECORDS:
            rows = [each for each in rows if each.line <= rows[-1].line - self.layout.footer_rows]
        return [each for each in rows if not each.text(0).startswith(comment)][:_SAMPLE_ROWS]

    @cached_property
    def preamble(self) -> list[str]:
        """The lines above the data. A workbook's cells are joined by tabs."""
        if not is_workbook(self.sheet.file):
            return self.sheet.file.head[: self.first_line - 1]
        return ["\t".join(each.cells) for each in self.sheet.head if each.line < self.first_line]

    def has_stamp(self, record: Record) -> bool:
        pattern, columns = self.pattern_and_columns
        texts = [record.text(column) for column in columns]
        if self.layout.date_from:
            return all(text[:1].isdigit() for text in texts) and self._has_number(record)
        if pattern and pattern.endswith(" %H%M") and len(texts) > 1:
            texts[-1] = texts[-1].zfill(4)
        is_own_date = not self.sheet.separator and ":" not in texts[0][:5] and "-" in texts[0]
        return fits_pattern(" ".join(texts), pattern) or (
            is_own_date and looks_like_stamp(texts[0])
        )

    def is_data(self, record: Record) -> bool:
        values = (each.value for each in self._all_classifications)
        last = max((value for value in values if isinstance(value, int)), default=0)
        return len(record.cells) > last and self.has_stamp(record)

    def is_heading(self, record: Record) -> bool:
        """Neither data nor a row of data with a fault."""
        is_dated = record.text(0)[:1].isdigit() or self.has_stamp(record)
        return not is_dated and not any(map(_NUMBER.fullmatch, record.cells))

    def _has_number(self, record: Record) -> bool:
        columns = [each.value for each in self._all_classifications if isinstance(each.value, int)]
        return any(map(_NUMBER.fullmatch, list(map(record.text, columns)) or record.cells))

    @cached_property
    def fit(self) -> tuple[int, bool]:
        """Higher is better: no title is lacking, and the first rows are data."""
        if self.lacking:
            return -len(self.lacking), False
        return 0, any(map(self.is_data, self.sample))

    @property
    def fits_closely(self) -> bool:
        """Whether the data starts just where the format says, and holds numbers where it says."""
        if self.lacking or not self.sample or not self.is_data(self.sample[0]):
            return False
        above = [each for each in self.sheet.head if each.line < self.first_line][-1:]
        return any(map(self._has_number, self.sample)) and not any(map(self.is_data, above))


def placements(definition: Format, sheets: Sheets) -> Iterator[Placement]:
    for layout in definition.all_layouts():
        for sheet in sheets.of(layout):
            if not sheets.is_workbook or layout.sheet is None or _same(sheet.name, layout.sheet):
                yield Placement(layout, sheet)


def best_placements(definition: Format, sheets: Sheets) -> list[Placement]:
    """Those that fit equally well, in the order of the layouts."""
    tried = list(placements(definition, sheets))
    if not tried:
        wanted = f"sheet {definition.sheet!r}" if definition.sheet else "sheet with cells"
        raise FileError(f"The workbook has no {wanted}.", rule="sheet")
    best = max(each.fit for each in tried)
    return [each for each in tried if each.fit == best]


def _same(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()

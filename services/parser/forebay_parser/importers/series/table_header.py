"""Finds the header of a timestamped table among a sheet's first records."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from forebay.sdk import WHITESPACE, Record, Sheet, looks_like_clock, looks_like_stamp
from forebay_parser.importers.series.table_times import (
    TIME_WORDS,
    WEAK_TIME_WORDS,
    is_number,
    is_time,
    time_options,
    words,
)

_TIME_UNIT = re.compile(r"(?i)\W*(|ts|s|.*(yy|hh|utc|gmt|iso|local|unit|date|time).*)\W*")
#: A year, after a day and a month or before a month.
_ODD_DATE = re.compile(r"\W{0,2}(\d\d?(\D{3,12}|\D\d\d?\D)(19|20)\d\d|(19|20)\d\d[^\d.,]\d)")
_NEARBY_RECORDS = 10


@dataclass(frozen=True)
class Header:
    sheet: Sheet
    #: The records above the titles.
    preamble: list[Record]
    titles: Record
    #: The records between the titles and the data. The first of them gives units.
    subtitles: list[Record]
    #: The first data rows.
    sample: list[Record]
    #: What could be the time: a column of stamps, or one of dates and one of times of day.
    #: Those of AM or PM, and of a zone, may follow.
    times: list[tuple[int, ...]]

    @property
    def fits(self) -> bool:
        """Whether some data row has a cell for each title, and no text beyond them."""
        titled = [column + 1 for column, title in enumerate(self.titles.cells) if title]
        width = max(titled, default=len(self.titles.cells))
        return any(len(row.cells) >= width and not any(row.cells[width:]) for row in self.sample)


def find_header(sheet: Sheet) -> Header | None:
    """The row of titles above the first dated rows, if the sheet has such a table."""
    for first_row in _first_rows(sheet.head):
        above = [index for index in range(first_row) if not _has_stamp(sheet.head[index])]
        headers = [_header(sheet, index, first_row) for index in above[-_NEARBY_RECORDS:]]
        if best := _best([header for header in headers if header]):
            return best
    return _header_without_rows(sheet)


def find_by_rows(sheet: Sheet) -> Header | None:
    """The first dated rows, whatever their titles say. Without any, the titles are all empty."""
    for first_row in _first_rows(sheet.head):
        rows = sheet.head[first_row : first_row + _NEARBY_RECORDS]
        width, top = len(rows[0].cells), first_row
        while top > max(first_row - 2, 0) and _could_title(sheet.head[top - 1], width):
            top -= 1
        titles = sheet.head[top] if top < first_row else Record(rows[0].line - 1, [""] * width)
        columns = [
            column
            for column in range(width)
            if looks_like_stamp(rows[0].text(column))
            or any(looks_like_clock(row.text(column)) for row in rows)
        ]
        is_table = 2 * sum(len(row.cells) == width for row in rows) > len(rows)
        if is_table and (times := time_options(titles, rows, columns)):
            below = sheet.head[top + 1 : first_row]
            return Header(sheet, sheet.head[:top], titles, below, rows, times)
    return None


def find_by_title(sheet: Sheet) -> Header | None:
    """Dates in a spelling that we do not read. An error on their line says more than no match."""
    for index, (titles, row) in enumerate(pairwise(sheet.head)):
        if len(titles.cells) != len(row.cells) or sheet.separator == WHITESPACE:
            continue
        for column, text in enumerate(row.cells):
            is_time = _ODD_DATE.match(text) and TIME_WORDS.intersection(words(titles.cells[column]))
            if is_time and any(map(is_number, row.cells[:column] + row.cells[column + 1 :])):
                rows = sheet.head[index + 1 :][:_NEARBY_RECORDS]
                return Header(sheet, sheet.head[:index], titles, [], rows, [(column,)])
    return None


def _could_title(record: Record, width: int) -> bool:
    is_full = len(record.cells) == width and 2 * sum(map(bool, record.cells)) > width
    return is_full and not any(map(is_number, record.cells)) and not _has_stamp(record)


def _first_rows(head: list[Record]) -> Iterator[int]:
    """Where the data may start. A preamble has dates too, but seldom with a number beside them."""
    widths, without_numbers = set(), []
    for index, record in enumerate(head):
        if len(record.cells) > 1 and len(record.cells) not in widths:
            others = [text for text in record.cells if not is_time(text)]
            if len(others) == len(record.cells):
                continue
            if any(map(is_number, others)):
                widths.add(len(record.cells))
                yield index
            else:
                without_numbers.append(index)
    yield from without_numbers[:_NEARBY_RECORDS]


def _header(sheet: Sheet, index: int, first_row: int) -> Header | None:
    titles, dated = sheet.head[index], sheet.head[first_row : first_row + _NEARBY_RECORDS]
    if len(titles.cells) < 2:
        return None
    named = [
        column
        for column, title in enumerate(titles.cells)
        if (TIME_WORDS | WEAK_TIME_WORDS).intersection(words(title))
    ]
    times = time_options(titles, dated, named)
    first = dated[0].text(0)
    # Dates in the first column need no title that we know, unless they could be mere numbers.
    if not times and _is_stamp(first) and not any(map(is_number, titles.cells)):
        times = time_options(titles, dated, [0] + [1] * looks_like_clock(dated[0].text(1)))
    if not times:
        return None
    start = index + 1
    while start < first_row and _is_subtitle(sheet.head[start], times[0][0]):
        start += 1
    sample = sheet.head[start : first_row + _NEARBY_RECORDS]
    return Header(sheet, sheet.head[:index], titles, sheet.head[index + 1 : start], sample, times)


def _best(headers: list[Header]) -> Header | None:
    """Of equals the lowest, since a row of group names stands above the titles."""

    def time_words(header: Header) -> set[str]:
        return set(words(header.titles.text(header.times[0][0])))

    named = [each for each in headers if time_words(each) & (TIME_WORDS | WEAK_TIME_WORDS)]
    fitting = [each for each in headers if each.fits]
    if headers and headers[0].sheet.separator == WHITESPACE:
        # Any prose splits at spaces, so more proof is needed.
        named, fitting = [each for each in named if each.fits], []
    if not named:
        return fitting[0] if len(fitting) == 1 else None
    return max(reversed(named), key=lambda each: (each.fits, bool(time_words(each) & TIME_WORDS)))


def _header_without_rows(sheet: Sheet) -> Header | None:
    if len(sheet.head) == 1 and len(sheet.head[0].cells) > 1 and sheet.separator != WHITESPACE:
        for column, title in enumerate(sheet.head[0].cells):
            if title and TIME_WORDS.issuperset(words(title) or [""]):
                return Header(sheet, [], sheet.head[0], [], [], [(column,)])
    return None


def _is_stamp(text: str) -> bool:
    return looks_like_stamp(text) and not text.isdigit()


def _has_stamp(record: Record) -> bool:
    return any(map(_is_stamp, record.cells))


def _is_subtitle(record: Record, time_column: int) -> bool:
    has_numbers = any(map(is_number, record.cells))
    return not has_numbers and bool(_TIME_UNIT.fullmatch(record.text(time_column)))

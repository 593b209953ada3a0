"""Finds a sample's table, also where the general reader would pass it by."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from forebay.findings import Findings
from forebay.sdk import FileError, InputFile, Record, Sheet
from forebay.sdk.splitting import check_first_lines
from forebay_parser.formats.titles import Titles
from forebay_parser.importers.series.table_header import (
    Header,
    find_by_rows,
    find_by_title,
    find_header,
)
from forebay_parser.importers.series.table_layout import Layout, work_out_layout
from forebay_parser.importers.series.table_search import TableSearch
from forebay_parser.importers.series.table_times import is_number, words

# `mm` is the month or the minute, by where it stands.
_PART_TITLES = {
    "%Y": "yy yyyy yr year jahr jaar año",
    "%m": "mm mo mon month monat maand mes",
    "%d": "dd dy day tag dag día dia",
    "%j": "doy jday julianday dayofyear",
    "%H": "hh hr hour stunde uur hora",
    "%M": "mn mi min minute",
    "%S": "ss sec second",
    "%Y%m%d": "yyyymmdd",
    "%H%M": "hhmm",
    "%H:%M:%S": "time",
}
_PART_CODES = {title: code for code, titles in _PART_TITLES.items() for title in titles.split()}
_PARTS = re.compile(r"(%Y %m %d|%Y %j|%Y%m%d)( %H%M| %H:%M:%S| %H( %[mM]( %S)?)?)?(?= |$)")
_STATUS_TITLES = {"status", "flag", "quality", "qc", "q", "state"}
_SAMPLE_ROWS = 10
_NO_TABLE = (
    "No table with dates was found in the file's first 200 rows. If it is text that is not UTF-8, "
    "name its encoding in the setting 'encoding'. Any other kind of file needs a plug-in: "
    "see docs/plugins.md."
)


@dataclass(frozen=True)
class Sample:
    #: As the file has it.
    header: Header
    #: Made from titles that all differ.
    layout: Layout
    #: The status column that belongs to each value column, where each has its own.
    statuses: dict[int, int]
    #: The first record below the data, and the number of lines from there to the last.
    footer: tuple[Record, int] | None

    @property
    def has_titles(self) -> bool:
        return any(self.header.titles.cells)

    @property
    def roles_in_preamble(self) -> list[str]:
        """Of `variable` and `unit`, those that a lone value column has from above the titles."""
        stated, values = self.layout.stated, self.layout.values
        return [
            role
            for role in ("variable", "unit")
            if len(values) == 1 and role in stated and getattr(values[0], role) == stated[role]
        ]

    def column(self, number: int) -> int | str:
        """By title where that is safe, so that the format outlasts a change of order."""
        title = self._titles.title(number)
        is_plain = title not in ("", "*") and title.isprintable()
        return title if is_plain and self._titles.all(title) == [number] else number

    @property
    def goes_by_titles(self) -> bool:
        columns = [*self.layout.time, *(each.column for each in self.layout.values)]
        return all(isinstance(self.column(column), str) for column in columns)

    @cached_property
    def _titles(self) -> Titles:
        return Titles(self.header.titles, self.header.titles.cells)


def find_sample(file: InputFile) -> Sample:
    check_first_lines(file)
    search = TableSearch(file, (_find_parts, find_header, find_by_rows, find_by_title))
    if not search.headers or not (header := search.chosen()).sample:
        raise FileError(_NO_TABLE, rule="header")
    statuses = _statuses(header)
    layout = work_out_layout(replace(header, titles=_distinct(header, set(statuses.values()))))
    statuses |= {each.column: each.flag for each in layout.values if each.flag is not None}
    return Sample(header, layout, statuses, _footer(layout))


def time_parts(titles: Record) -> tuple[tuple[int, ...], str] | None:
    """The columns and pattern of a time whose parts stand apart, as under `YY MM DD hh`."""
    codes = [_PART_CODES.get("".join(words(title[:50])).lstrip("#"), "?") for title in titles.cells]
    if not (match := _PARTS.search(" ".join(codes))):
        return None
    first = match.string.count(" ", 0, match.start())
    columns = tuple(range(first, first + match[0].count(" ") + 1))
    return columns, match[0].replace("%H %m", "%H %M")


def _find_parts(sheet: Sheet) -> Header | None:
    for index, titles in enumerate(sheet.head):
        if parts := time_parts(titles):
            columns, start = parts[0], index + 1
            while start < len(sheet.head) and not any(map(is_number, sheet.head[start].cells)):
                start += 1
            rows = sheet.head[start : start + _SAMPLE_ROWS]
            if rows and rows[0].text(columns[0]).isdigit():
                below = sheet.head[index + 1 : start]
                return Header(sheet, sheet.head[:index], titles, below, rows, [columns])
    return None


def _statuses(header: Header) -> dict[int, int]:
    titles, row = header.titles.cells, header.sample[0]
    flags = {column for column, title in enumerate(titles) if title.lower() in _STATUS_TITLES}
    times = {column for time in header.times for column in time}
    values = {column for column, text in enumerate(row.cells) if is_number(text)} - flags - times
    for step in (1, -1):
        if len(flags) > 1 and {flag - step for flag in flags} <= values:
            return {flag - step: flag for flag in flags}
    return {}


def _distinct(header: Header, unwanted: set[int]) -> Record:
    """Equal titles are told apart by the row of group names above them, or else by number."""
    titles = [
        "" if column in unwanted else title for column, title in enumerate(header.titles.cells)
    ]
    if not any(titles):
        return Record(header.titles.line, [f"column {n}" for n in range(len(titles))])
    above = header.preamble[-1] if header.preamble else Record(0, [])
    if len(set(filled := list(filter(None, titles)))) < len(filled) and len(above.cells) > 2:
        titles = [title and f"{above.text(n)} {title}".strip() for n, title in enumerate(titles)]
    counts = Counter(" ".join(title.split()) for title in titles if title)
    titles = [
        f"{title} {column}" if counts[" ".join(title.split())] > 1 else title
        for column, title in enumerate(titles)
    ]
    return Record(header.titles.line, titles)


def _footer(layout: Layout) -> tuple[Record, int] | None:
    """A last row that was cut short still starts like a date, so it is no footer."""
    first, last_line = None, 0
    for rows in filter(None, layout.body.sheet.split(layout.body.first_line, Findings())):
        text = rows.text(layout.time[0])
        is_dated = text.str.contains(r"^(?:[0-9]|[A-Za-z]{3,9}\.? [0-9])").fill_null(False)
        dated = rows.frame.select(pl.arg_where(is_dated).max()).item()
        if dated is not None or first is None:
            below = rows.frame.slice(0 if dated is None else dated + 1, 1)
            first = Record(*below.row(0)) if below.height else None
        last_line = rows.frame["line"][-1]
    return (first, last_line - first.line + 1) if first else None

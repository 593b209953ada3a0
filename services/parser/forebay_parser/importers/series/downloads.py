"""Tells apart the downloads that were pasted into one file, where their headers differ."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, takewhile
from typing import NamedTuple

import polars as pl

from forebay.findings import Findings
from forebay.sdk import FileError, InputFile, Record, Rows, Sheet
from forebay.sdk.input_file import SEARCH_BYTES
from forebay.sdk.stray_rows import filled_part
from forebay.sdk.workbooks import is_workbook

#: Each is read in a pass of its own.
MAX_HEADERS = 100
_HEAD_RECORDS = 10


class Opening(NamedTuple):
    """How a format's header starts."""

    #: A header has one of these texts, and none of them twice.
    marks: tuple[str, ...]
    #: A pattern for the first cell of its first row.
    first: str
    #: Likewise of its second, if the first may be left out.
    second: str = "$^."


def downloads(sheet: Sheet, opening: Opening) -> Iterator[Sheet]:
    """A header that comes again unchanged starts no new sheet, since `Body` passes over it."""
    either = re.compile(f"(?i){opening.first}|{opening.second}")
    own = dropwhile(lambda record: not either.search(record.text(0)), sheet.head)
    first_row = next(filter(_is_data, own), None)
    if first_row and (is_workbook(sheet.file) or _is_marked_twice(sheet.file, opening)):
        for count, (end, head) in enumerate(_changes(sheet, first_row.line, opening), 2):
            if count > MAX_HEADERS:
                message = f"The file has over {MAX_HEADERS} headers. Import its parts singly."
                raise FileError(message, rule="limit", line=end)
            yield _before(sheet, end)
            sheet = replace(sheet, head=head)
    yield sheet


def _is_marked_twice(file: InputFile, opening: Opening) -> bool:
    """It spares a single download the search, at a small part of the cost."""
    counts = dict.fromkeys(opening.marks, 0)
    with file.open("replace") as stream:
        while text := stream.read(SEARCH_BYTES) + stream.readline(SEARCH_BYTES):
            counts = {
                mark: n + (mark[0] in text and text.count(mark)) for mark, n in counts.items()
            }
    return max(counts.values()) > 1


def _changes(sheet: Sheet, first_line: int, opening: Opening) -> list[tuple[int, list[Record]]]:
    """The line and the first records of each download whose header is not that of the last."""
    header, changes = [each for each in sheet.head if each.line < first_line], []
    is_first = re.compile(opening.first, re.IGNORECASE).search
    for head in _heads(sheet, first_line, opening):
        own = list(takewhile(lambda record: not _is_data(record), head))
        if {filled_part(each.cells) for each in own} - {filled_part(each.cells) for each in header}:
            # One that lacks the first row, such as a plot title, has that of the last.
            lent = [] if is_first(own[0].text(0)) else [r for r in header if is_first(r.text(0))]
            header = lent + own
            changes.append((own[0].line, lent + head))
            if len(changes) == MAX_HEADERS:
                break
    return changes


def _heads(sheet: Sheet, first_line: int, opening: Opening) -> Iterator[list[Record]]:
    head: list[Record] = []
    follows_first = False
    for rows in filter(None, sheet.split(first_line, Findings())):
        cells = rows.frame.select(rows.text(0)).to_series()
        is_first, is_second = (cells.str.contains(f"(?i){one}") for one in opening[1:])
        starts = (is_first | (is_second & ~is_first.shift(1, fill_value=follows_first))).arg_true()
        follows_first = is_first[-1]
        for number, (start, end) in enumerate(zip([0, *starts], [*starts, len(rows)], strict=True)):
            if number and head:
                yield head
                head = []
            if number or head:
                wanted = rows.frame[start : min(end, start + _HEAD_RECORDS - len(head))]
                head += (Record(n, list(map(str.strip, row))) for n, row in wanted.iter_rows())
    yield from filter(None, [head])


def _is_data(record: Record) -> bool:
    return record.text(0)[:1].isdigit()


def _before(sheet: Sheet, end: int) -> Sheet:
    def split(first_line: int, findings: Findings) -> Iterator[Rows]:
        for rows in sheet.split(first_line, findings):
            yield (own := rows.where(pl.col("line") < end))
            if len(own) < len(rows):
                return

    return replace(sheet, head=[each for each in sheet.head if each.line < end], split=split)

"""Reads delimited text one record at a time. This defines the result; `blocks` only hastens it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from forebay.sdk.splitting import MAX_FIELDS, read_record
from forebay.tables.edits import Quoting

BAD_QUOTE = (
    "A quote that opens on this line is not closed, or text follows its closing quote. "
    "If quotes in this file are ordinary characters, set 'quoting: NONE' in the registry."
)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoting: Quoting
    #: Spaces before a cell are no part of it, as in `1, "a, b"`.
    is_spaced: bool = False


class Record(NamedTuple):
    #: Indexes of its first line, and of the line after its last.
    start: int
    end: int
    #: None if its quotes are wrong.
    cells: list[str] | None

    @property
    def is_blank(self) -> bool:
        return self.cells is not None and not "".join(self.cells).strip(" \t")


def lines_of(block: bytes) -> list[str]:
    """With their ends. `str.splitlines` would also split at a form feed and the like."""
    return list(map(bytes.decode, block.splitlines(keepends=True)))


def records(
    lines: Sequence[str], starts: Iterable[int], dialect: Dialect, wait_from: int | None = None
) -> Iterator[Record]:
    """The records at those of `starts` that are not inside an earlier one.

    A wrong quote costs only the line on which its record starts. From the index `wait_from` on, a
    record that is still open after the last line may yet be closed: its `end` is past the lines.
    """
    read = partial(
        read_record, separator=dialect.separator, has_ends=True, skips_spaces=dialect.is_spaced
    )
    end = fault = 0
    for start in starts:
        if start < end:
            continue
        cells: list[str] | None
        if dialect.quoting == "none" or '"' not in lines[start]:
            cells, end = lines[start].rstrip("\r\n").split(dialect.separator, MAX_FIELDS), start + 1
            cells = [cell.lstrip(" ") for cell in cells] if dialect.is_spaced else cells
        elif start < fault:
            # A quote left open here would run into the same fault, and finding that is quadratic.
            cells, _ = read([lines[start]], 0)
            end = start + 1
        else:
            cells, end = read(lines, start)
            may_close = end > len(lines) and wait_from is not None and start >= wait_from
            if cells is None and not may_close:
                fault, end = end, start + 1
        yield Record(start, end, cells)

"""Checks that a NetCDF-3 file holds all that its header declares.

The library reads what is cut off as zeros, and sets aside gigabytes for a damaged count.
"""

import math
from pathlib import Path
from typing import BinaryIO

from forebay.sdk import FileError

#: By signature, the bytes of a count and of an offset.
WIDTHS = {b"CDF\x01": (4, 4), b"CDF\x02": (4, 8), b"CDF\x05": (8, 8)}
_TYPE_BYTES = dict(enumerate((1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8), 1))
_MAX_DIMENSIONS = 1024
_DAMAGED = "The file cannot be read as NetCDF: its header is damaged or cut short."


def check_classic_size(path: Path) -> None:
    size = path.stat().st_size
    with path.open("rb") as stream:
        if not (widths := WIDTHS.get(stream.read(4))):
            return
        try:
            least = _Header(stream, size, *widths).end_of_data()
        except (EOFError, LookupError):
            raise FileError(_DAMAGED, rule="netcdf") from None
    if size < least:
        message = f"The file is cut short: it has {size:,} of at least {least:,} bytes."
        raise FileError(message, rule="size")


class _Header:
    def __init__(self, stream: BinaryIO, size: int, count_bytes: int, offset_bytes: int) -> None:
        self._stream, self._size = stream, size
        self._count_bytes, self._offset_bytes = count_bytes, offset_bytes

    def end_of_data(self) -> int:
        records = self._count()
        lengths = [self._dimension() for _ in self._list()]
        self._skip_attributes()
        variables = [self._variable(lengths) for _ in self._list()]
        slices = [size for _, size, is_record in variables if is_record]
        # A lone record variable is not padded.
        each = sum(map(_padded, slices)) if len(slices) > 1 else sum(slices)
        ends = (
            begin + size + is_record * (records - 1) * each
            for begin, size, is_record in variables
            if records or not is_record
        )
        return max(ends, default=0)

    def _dimension(self) -> int:
        self._skip(self._count())
        return self._count()

    def _variable(self, lengths: list[int]) -> tuple[int, int, bool]:
        """Where it begins, its bytes, and whether those are of one record among several."""
        self._skip(self._count())
        if (rank := self._count()) > _MAX_DIMENSIONS:
            raise IndexError(rank)
        shape = [lengths[self._count()] for _ in range(rank)]
        self._skip_attributes()
        size = _TYPE_BYTES[self._number(4)] * math.prod(filter(None, shape))
        self._count()
        begin = self._number(self._offset_bytes)
        return begin, min(size, 2**64), shape[:1] == [0]

    def _skip_attributes(self) -> None:
        for _ in self._list():
            self._skip(self._count())
            self._skip(_TYPE_BYTES[self._number(4)] * self._count())

    def _list(self) -> range:
        self._skip(4)
        return range(self._count())

    def _count(self) -> int:
        return self._number(self._count_bytes)

    def _number(self, size: int) -> int:
        if len(digits := self._stream.read(size)) < size:
            raise EOFError
        return int.from_bytes(digits)

    def _skip(self, size: int) -> None:
        self._stream.seek(min(self._stream.tell() + _padded(size), self._size))


def _padded(size: int) -> int:
    return size + -size % 4

"""Gathers measurements into batches, in the order of their making.

An importer may go on changing a measurement for as long as it holds it, say to end an activation
many lines later. So a batch is given out only once the importer has let go of all its rows.
"""

import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from forebay.jobs import Kind
from forebay.records import COLUMNS, TIME, Batch
from forebay.sdk.lines.measurements import Measurement

BATCH_ROWS = 20_000

_Row = tuple[int, dict[str, Any], weakref.ref[Measurement]]


class Pending:
    """The rows of one kind."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._open: list[_Row] = []
        #: Full batches: the finished rows, already as columns, and those that were still held.
        self._closed: deque[tuple[pl.DataFrame, list[_Row]]] = deque()

    def add(self, measurement: Measurement) -> bool:
        """Returns whether this began a new batch."""
        is_full = len(self._open) >= BATCH_ROWS
        if is_full:
            self._close()
        self._open.append((len(self._open), measurement._columns, weakref.ref(measurement)))
        return is_full

    def finished(self) -> Iterator[Batch]:
        while self._closed and not any(holder() for _, _, holder in self._closed[0][1]):
            yield self._oldest()

    def rest(self) -> Iterator[Batch]:
        if self._open:
            self._close()
        while self._closed:
            yield self._oldest()

    def _close(self) -> None:
        held: list[_Row] = []
        finished: list[_Row] = []
        for row in self._open:
            (held if row[2]() else finished).append(row)
        self._closed.append((self._frame(finished), held))
        self._open = []

    def _oldest(self) -> Batch:
        rows, held = self._closed.popleft()
        if held:
            rows = pl.concat([rows, self._frame(held)], how="diagonal").sort("place")
        return Batch(self._kind, rows.drop("place"))

    def _frame(self, rows: Sequence[_Row]) -> pl.DataFrame:
        values = [row[1] for row in rows]
        used = set[str]().union(*values)
        columns = [pl.Series("place", [row[0] for row in rows], pl.Int32)]
        for name, kind in COLUMNS[self._kind].items():
            if name in used:
                column = [value.get(name) for value in values]
                plain = pl.Datetime("us") if kind == TIME else kind
                columns.append(pl.Series(name, column, plain).cast(kind))
        return pl.DataFrame(columns)

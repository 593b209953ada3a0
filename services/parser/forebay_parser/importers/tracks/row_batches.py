"""Gathers rows into batches, for formats that are read a record at a time."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from forebay.jobs import Kind
from forebay.records import COLUMNS, Batch


class RowBatches:
    def __init__(self) -> None:
        self._rows: dict[Kind, list[dict[str, object]]] = defaultdict(list)

    def add(self, kind: Kind, /, **row: object) -> None:
        self._rows[kind].append(row)

    def take(self) -> Iterator[Batch]:
        """The rows added since the last call, a batch for each kind."""
        gathered, self._rows = self._rows, defaultdict(list)
        for kind, rows in gathered.items():
            given = set[str]().union(*rows)
            schema = {name: dtype for name, dtype in COLUMNS[kind].items() if name in given}
            yield Batch(kind, pl.from_dicts(rows, schema=schema))

"""A job's batches as the writer sees them: surveyed once, then read as rows to store."""

from collections.abc import Iterator
from typing import cast

import polars as pl

from forebay.batches import read_batch
from forebay.blobs import Blobs
from forebay.jobs import Kind
from forebay.ledger.entry import Contents
from forebay.manifest import BatchFile, Manifest
from forebay.meaning import meanings_in
from forebay.records import COLUMNS, SENSOR_NAMES, SERIES_KINDS, SERIES_NAMES
from forebay_writer.bins import looks_regular
from forebay_writer.contents import digests_of, inputs_of

#: It sets the writer's peak memory: one group is being sent while the next is being sorted.
GROUP_BYTES = 24 << 20
MAX_ROWS_IN_MEMORY = 200_000


def name_columns(kind: Kind) -> tuple[str, ...]:
    if kind not in SERIES_KINDS:
        return SENSOR_NAMES
    return (*SERIES_NAMES, "unit", *(["meaning"] if kind == "readings" else []))


class Incoming:
    def __init__(self, blobs: Blobs, manifest: Manifest) -> None:
        self.blobs = blobs
        self.manifest = manifest
        #: For each kind, a row for each distinct set of names, with the times and lines it spans.
        self.names: dict[Kind, pl.DataFrame] = {}
        #: How many readings the file itself calls doubtful or bad.
        self.flagged = 0
        # They are gone through three times, and each reading of a batch has a fixed cost.
        is_small = sum(batch.rows for batch in manifest.batches) <= MAX_ROWS_IN_MEMORY
        self._in_memory: dict[str, pl.DataFrame] = {}
        self._last_lines: dict[str, int] = {}
        self._digests: dict[tuple[str, int], tuple[int, int]] = {}
        for batch in manifest.batches:
            self._survey(batch.kind, rows := read_batch(blobs, batch))
            self._last_lines[batch.name] = cast("int", rows["line"].max() or 0)
            if is_small and batch.kind != "grids":
                self._in_memory[batch.name] = rows
        self.last_line = max(self._last_lines.values(), default=0)

    @property
    def track_kinds(self) -> list[Kind]:
        return [kind for kind in self.names if kind not in SERIES_KINDS]

    def row_count(self, kind: Kind) -> int:
        return sum(batch.rows for batch in self.manifest.batches if batch.kind == kind)

    def frames(
        self, kind: Kind, after_line: int = 0, *, backwards: bool = False
    ) -> Iterator[pl.DataFrame]:
        for batch in self.manifest.batches[:: -1 if backwards else 1]:
            if batch.kind == kind and (not after_line or self._last_lines[batch.name] > after_line):
                rows = self._rows(batch)
                rows = rows.filter(pl.col("line") > after_line) if after_line else rows
                yield rows.reverse() if backwards else rows

    def contents(self) -> Contents:
        digest, before_last = self.digests_up_to(self.last_line)
        return Contents(
            inputs=inputs_of(self.manifest),
            last_line=self.last_line,
            digest=digest,
            digest_before_last=before_last,
        )

    def digests_up_to(self, line: int) -> tuple[int, int]:
        """The digest of the rows up to `line`, with that line and without it."""
        within = before = 0
        for batch in self.manifest.batches:
            # A grown file is asked about two lines, and most batches end before both.
            key = (batch.name, min(line, self._last_lines[batch.name] + 1))
            if key not in self._digests:
                self._digests[key] = digests_of(self._rows(batch), line)
            within, before = within + self._digests[key][0], before + self._digests[key][1]
        return within % 2**64, before % 2**64

    def named(self, kind: Kind, known: pl.DataFrame, after_line: int) -> Iterator[pl.DataFrame]:
        """The rows after a line, with the other columns of `known` in place of their names.

        They come in large groups, each in the order of the table's index, so that neighbouring
        rows go to the same page of it.
        """
        group: list[pl.DataFrame] = []
        for rows in self.joined(kind, known, after_line):
            group.append(rows)
            if sum(part.estimated_size() for part in group) >= GROUP_BYTES:
                yield _taken_sorted(group)
        if group:
            yield _taken_sorted(group)

    def joined(
        self, kind: Kind, known: pl.DataFrame, after_line: int = 0, *, backwards: bool = False
    ) -> Iterator[pl.DataFrame]:
        """As `named`, but a batch at a time and in the file's order."""
        for rows in self.frames(kind, after_line, backwards=backwards):
            present = [name for name in name_columns(kind) if name in rows.columns]
            absent = [name for name in name_columns(kind) if name not in present]
            of_others = [pl.col(name).is_null() for name in absent if known[name].count()]
            fitting = _without(known.filter(of_others) if of_others else known, absent)
            if rows.height:
                rows = rows.join(
                    fitting, on=present, how="left", nulls_equal=True, maintain_order="left"
                )
                yield _without(rows, present)

    def _rows(self, batch: BatchFile) -> pl.DataFrame:
        kept = self._in_memory.get(batch.name)
        return read_batch(self.blobs, batch) if kept is None else kept

    def _survey(self, kind: Kind, rows: pl.DataFrame) -> None:
        if "quality" in rows.columns:
            self.flagged += int((rows["quality"] != "good").sum())
        names = name_columns(kind)
        spans = rows.group_by(name for name in names if name in rows.columns).agg(
            first_time=pl.col("time").min(),
            last_time=pl.col("time").max(),
            first_line=pl.col("line").min(),
            last_line=pl.col("line").max(),
            size=pl.len(),
            of_events=_of_events(rows),
        )
        spans = spans.with_columns(
            pl.lit(None, COLUMNS[kind][name]).alias(name) for name in names if name not in spans
        )
        if kind in self.names:
            spans = (
                pl.concat([self.names[kind], spans], how="diagonal")
                .group_by(names)
                .agg(
                    pl.min("first_time", "first_line", "of_events"),
                    pl.max("last_time", "last_line"),
                    pl.sum("size"),
                )
            )
        self.names[kind] = spans


def _of_events(rows: pl.DataFrame) -> pl.Expr:
    """For each series that is summed into bins, whether silence between its rows means 0."""
    verdict = pl.lit(None, pl.Boolean)
    for text, meaning in meanings_in(rows).items():
        if meaning.accumulate_minutes:
            applies = pl.col("meaning").first() == text
            verdict = pl.when(applies).then(~looks_regular(meaning)).otherwise(verdict)
    return verdict


def _without(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    # Unlike `drop`, this starts no query, which for a small file is most of the cost.
    return rows[[name for name in rows.columns if name not in names]]


def _taken_sorted(group: list[pl.DataFrame]) -> pl.DataFrame:
    """Empties `group`, so that its rows are not held twice while they are sent."""
    rows = pl.concat(group, how="diagonal")
    group.clear()
    # Files are mostly in time order already, and a stable sort keeps it.
    return rows.sort("key_id", maintain_order=True)

"""Reads a file's batches as the rows of their table."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from forebay.batches import read_frame
from forebay.blobs import Blobs
from forebay.tables.made import JOB, LINE, PART, MadeColumn
from forebay.tables.model import FIRST_CELL_CHARACTERS, Table
from forebay.tables.values import DTYPES, values
from forebay.tables.widening import widened
from forebay_writer.tables.columns import Layout

# Small enough that the database is never idle for long while the next slice is converted.
SLICE_ROWS = 20_000


@dataclass
class Rows:
    blobs: Blobs
    parts: list[Table]
    layout: Layout
    job: int
    #: Those before this line are stored already.
    from_line: int = 0

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """At least one batch, each with all of the table's columns."""
        yield pl.DataFrame(schema={one.name: DTYPES[one.type] for one in self.layout.columns})
        for part, positions, batch in self._batches():
            schema = batch.schema
            cells = [
                self._cells(one, part, schema, positions.get(one.unedited_name)).alias(one.name)
                for one in self.layout.columns
            ]
            for rows in batch.iter_slices(SLICE_ROWS):
                yield rows.lazy().select(cells).collect(engine="in-memory")

    def longest(self) -> dict[str, int]:
        """The most bytes in a cell of each column, by its unedited name."""
        longest: dict[str, int] = {}
        for _, positions, batch in self._batches():
            sizes = batch.select(
                pl.col(pl.String).str.len_bytes().max(), pl.col(pl.Binary).bin.size().max()
            )
            for name, position in positions.items():
                if f"c{position}" in sizes and (size := sizes[f"c{position}"].item()):
                    longest[name] = max(longest.get(name, 0), size)
        return longest

    def count_before(self, line: int) -> int:
        return sum(int((batch["line"] < line).sum()) for _, _, batch in self._batches())

    def last_line(self) -> int:
        for name in reversed(self.parts[-1].batches):
            if lines := read_frame(self.blobs, name)["line"].tail(1).to_list():
                return int(lines[0])
        return 0

    def first_misfit(self, column: MadeColumn) -> tuple[int, str] | None:
        """The line and start of the first cell that makes text of the column, as it is stored."""
        for part, positions, batch in self._batches():
            position = positions.get(column.unedited_name)
            if position is None or batch.schema.get(f"c{position}") != pl.String:
                continue
            firsts = part.columns[position].first_cells
            misfits = [firsts[kind] for kind in firsts if widened(column.type, kind) == "text"]
            cell = pl.col(f"c{position}").str.head(FIRST_CELL_CHARACTERS)
            if found := batch.select("line", cell).filter(cell.is_in(misfits)).head(1).rows():
                return int(found[0][0]), str(found[0][1])
        return None

    def set_aside(self) -> Iterator[pl.DataFrame]:
        for part in self.parts:
            for name in part.rejected:
                yield read_frame(self.blobs, name).select(
                    pl.col("line").cast(pl.Int64),
                    pl.col("text", "message")
                    .cast(pl.String)
                    .str.replace_all("\0", r"\x00", literal=True),
                    part=pl.lit(part.part, pl.String),
                )

    def _batches(self) -> Iterator[tuple[Table, dict[str, int], pl.DataFrame]]:
        for part, positions in zip(self.parts, self.layout.positions, strict=True):
            for name in part.batches:
                batch = read_frame(self.blobs, name)
                if self.from_line:
                    batch = batch.filter(pl.col("line") >= self.from_line)
                yield part, positions, batch

    def _cells(
        self, column: MadeColumn, part: Table, schema: pl.Schema, position: int | None
    ) -> pl.Expr:
        if column.name == LINE:
            return pl.col("line").cast(pl.Int64)
        if position is None or (part.columns[position].type, column.type) == ("markers", "json"):
            same = {JOB: self.job, PART: part.part}.get(column.name)
            return pl.lit(same, DTYPES[column.type])
        return values(schema, position, part.columns[position], column.type)

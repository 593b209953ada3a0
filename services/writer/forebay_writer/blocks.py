"""Notes the extremes of long runs of readings while they are at hand, for plots to use.

A block is true of all that is stored in its time, or else it is deleted.
"""

import asyncio
from collections.abc import Sequence
from datetime import datetime

import polars as pl

from forebay.store.database import MICROSECOND, Transaction

BLOCK_ROWS = 1000
#: A plot reads fewer than this quickly enough.
FEWEST_ROWS = 5000


class BlockWriter:
    """For one job. `names` has the sizes of its series, and `taken` the ranges of other jobs."""

    def __init__(self, transaction: Transaction, names: pl.DataFrame, taken: pl.DataFrame) -> None:
        self._transaction = transaction
        sizes = zip(names["key_id"].to_list(), names["size"].to_list(), strict=True)
        self._long = pl.Series(
            sorted({key for key, size in sizes if size >= FEWEST_ROWS}), dtype=pl.Int32
        )
        self._occupied: dict[int, tuple[datetime, datetime]] = {
            key: (first, last) for key, first, last in taken.iter_rows()
        }

    async def insert(self, table: str, rows: pl.DataFrame) -> None:
        """Stores new rows, which are in the order of their series, and their blocks."""
        if self._long.is_empty() or rows.is_empty():
            await self._transaction.insert(table, rows)
            return
        # Worked out while the database takes the rows.
        making = asyncio.get_running_loop().run_in_executor(None, self._blocks_of, rows)
        await self._transaction.insert(table, rows)
        blocks, mingled = await making
        await forget_blocks(self._transaction, mingled)
        await self._transaction.insert("reading_blocks", blocks)

    def _blocks_of(
        self, rows: pl.DataFrame
    ) -> tuple[pl.DataFrame, list[tuple[int, datetime, datetime]]]:
        """And the ranges that get none, because other rows may lie among these."""
        runs, mingled = [rows.clear()], []
        starts = rows["series_id"].search_sorted(self._long, "left")
        ends = rows["series_id"].search_sorted(self._long, "right")
        for key, start, end in zip(self._long, starts, ends, strict=True):
            if start == end:
                continue
            run = rows[start:end]
            run = run if run["time"].is_sorted() else run.sort("time")
            first, last = run["time"][0], run["time"][-1]
            earlier = self._occupied.get(key)
            if earlier and first <= earlier[1] and last >= earlier[0]:
                mingled.append((key, first, last))
            elif run.height >= FEWEST_ROWS:
                runs.append(run)
            times = (first, last, *(earlier or ()))
            self._occupied[key] = (min(times), max(times))
        return _blocks(pl.concat(runs)), mingled


async def forget_blocks(transaction: Transaction, ranges: Sequence[Sequence[object]]) -> None:
    """Each range is a series, a first time and a last time."""
    if ranges:
        sql = "DELETE FROM reading_blocks WHERE series_id = $1 AND until > $2 AND since <= $3"
        await transaction.execute_many(sql, ranges)


def _blocks(runs: pl.DataFrame) -> pl.DataFrame:
    """Of rows in the order of series and time. Each block lasts until the next begins."""
    time, value = pl.col("time"), pl.col("value")
    place = pl.col("series_id").rle_id() + pl.int_range(pl.len()) // BLOCK_ROWS
    following = pl.col("since").shift(-1).over("series_id")
    # Bad sorts before doubtful.
    worst = [pl.min("quality").alias("worst"), time.min_by("quality").alias("worst_time")]
    return (
        runs.group_by(block=place.set_sorted(), maintain_order=True)
        .agg(
            pl.first("series_id", "job"),
            *(worst if "quality" in runs.columns else []),
            since=time.first(),
            until=time.last() + MICROSECOND,
            lowest=value.min(),
            lowest_time=time.min_by(value),
            highest=value.max(),
            highest_time=time.max_by(value),
        )
        .with_columns(until=following.fill_null(pl.col("until")))
        .drop("block")
    )

"""Readings: each series and time shows the value of the highest-ranked job that gave one.

What other jobs gave for it is kept in `readings_spare`, so the order of commits cannot matter
and taking a job out brings back what it replaced.
"""

import asyncio
import math
from collections.abc import Iterator

import polars as pl

from forebay.jobs import Values
from forebay.ledger.entry import Entry
from forebay.records import TIME
from forebay.store.database import Transaction
from forebay_writer.blocks import BlockWriter, forget_blocks

SHOWN, SPARE = "readings_rows", "readings_spare"
SETTLE_ROWS = 250_000

_KEY = ["series_id", "time"]
_PAYLOAD: dict[str, pl.DataType] = {
    **dict.fromkeys(("value", "minimum", "maximum"), pl.Float64()),
    **dict.fromkeys(("quality", "reason", "source_flag", "remarks"), pl.String()),
    "original_time": TIME,
}
_COLUMNS = {
    "series_id": pl.Int32(),
    "time": TIME,
    "job": pl.Int64(),
    "line": pl.Int32(),
    **_PAYLOAD,
}
RANGE = {"key_id": pl.Int32(), "first_time": TIME, "last_time": TIME}


class ReadingsWriter:
    """Writes one job's readings. Their series must be locked."""

    _blocks: BlockWriter

    def __init__(self, transaction: Transaction, ranks: list[int], *, yields: bool) -> None:
        """`ranks` are those that its rows have."""
        self._transaction = transaction
        self._ranks = ranks
        self._yields = yields
        self._taken = pl.DataFrame(schema=RANGE)
        self._outranks_all = not yields
        self.tally = Values()

    async def look_for_overlap(self, spans: pl.DataFrame) -> None:
        rows = await self._transaction.execute(
            "SELECT key_id, min(first_time) AS first_time, max(last_time) AS last_time,"
            " max(job) AS job FROM spans WHERE key_id = ANY($1) AND kind = 'readings'"
            " AND last_time >= $2 AND first_time <= $3 GROUP BY key_id",
            spans["key_id"].to_list(),
            spans["first_time"].min(),
            spans["last_time"].max(),
        )
        self._taken = pl.DataFrame(rows, schema=RANGE)
        self._blocks = BlockWriter(self._transaction, spans, self._taken)
        self._outranks_all &= all(row["job"] < min(self._ranks) for row in rows)

    def split(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows that can go straight in, and those that may meet stored ones."""
        if not self._taken.height:
            return rows, rows.clear()
        spans = rows.select(_KEY).join(
            self._taken, left_on="series_id", right_on="key_id", how="left", maintain_order="left"
        )
        contested = spans["time"].is_between(spans["first_time"], spans["last_time"])
        return rows.filter(~contested.fill_null(False)), rows.filter(contested)

    async def write(self, free: pl.DataFrame, contested: pl.DataFrame) -> None:
        await self._blocks.insert(SHOWN, free)
        self.tally.new += free.height
        # Sorted, so that the ranges of the slices do not overlap and each row is read once.
        for rows in (await asyncio.to_thread(contested.sort, _KEY)).iter_slices(SETTLE_ROWS):
            await self._merge(rows)

    async def _merge(self, contested: pl.DataFrame) -> None:
        ranges = ranges_of(contested)
        # A job that outranks all others need only be compared with what is shown.
        tables = (SHOWN,) if self._outranks_all else (SHOWN, SPARE)
        stored = await _read(self._transaction, tables, ranges)
        new = contested.with_columns(place=pl.lit("new"))
        claims = pl.concat([stored.join(new, on=_KEY, how="semi"), new], how="diagonal")
        claims = await _settle(self._transaction, claims, self._ranks * self._yields)
        differs = ~pl.col("agrees")
        met, changed, kept = claims.select(
            met=_was(SHOWN).sum(),
            changed=(differs & _was(SHOWN)).sum(),
            kept=(differs & _was("new")).sum(),
        ).row(0)
        self.tally.new += contested.height - met
        self.tally.changed += changed
        self.tally.kept += kept


async def withdraw_readings(
    transaction: Transaction, old: Entry, ranks: list[int], after_line: int
) -> pl.DataFrame:
    """Delete the readings after a line that the jobs `ranks` gave, and show the next best.

    Returns the ranges in which they lay.
    """
    spans = f"spans WHERE job = {old.rank} AND kind = 'readings'"
    await transaction.execute(
        "SELECT id FROM series WHERE id IN (SELECT COALESCE(shown_id, id) FROM series"
        f" WHERE id IN (SELECT key_id FROM {spans})) ORDER BY id FOR UPDATE"
    )
    ranges = await transaction.frame(f"SELECT {', '.join(RANGE)} FROM {spans}", RANGE)
    await transaction.stage("wanted", "spans", ranges)
    theirs = f"r.job IN ({', '.join(map(str, ranks))}) AND r.line > {after_line}"
    # Not in WHERE: the planner takes a new job's rows to be few, and would start from them.
    time = f"CASE WHEN {theirs} THEN r.time END"
    touched = [
        await transaction.frame(
            f"SELECT r.series_id AS key_id, min({time}) AS first_time, max({time}) AS last_time"
            f" {_within(table)} GROUP BY r.series_id HAVING min({time}) IS NOT NULL",
            RANGE,
        )
        for table in (SHOWN, SPARE)
    ]
    ranges = hull(*touched)
    await forget_blocks(transaction, touched[0].rows())
    for table in (SHOWN, SPARE):
        await transaction.execute_many(
            f"DELETE FROM {table} AS r"
            f" WHERE r.series_id = $1 AND r.time BETWEEN $2 AND $3 AND {theirs}",
            ranges.rows(),
        )
    await transaction.stage("wanted", "spans", ranges)
    with_spares = await transaction.frame(
        "SELECT r.series_id AS key_id, min(r.time) AS first_time, max(r.time) AS last_time,"
        f" count(*) AS size {_within(SPARE)} GROUP BY r.series_id",
        {**RANGE, "size": pl.Int64()},
    )
    for some in _in_portions(with_spares):
        await _settle(transaction, await _read(transaction, (SHOWN, SPARE), some), [])
    return ranges


def ranges_of(rows: pl.DataFrame) -> pl.DataFrame:
    time = pl.col("time")
    return rows.group_by(key_id="series_id").agg(first_time=time.min(), last_time=time.max())


def hull(*ranges: pl.DataFrame) -> pl.DataFrame:
    """One range for each series."""
    every = pl.concat(each.select(list(RANGE)) for each in ranges)
    return every.group_by("key_id").agg(pl.min("first_time"), pl.max("last_time"))


def _in_portions(ranges: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Ranges of about SETTLE_ROWS rows in all at a time, so that memory stays bounded."""
    large = pl.col("size") > SETTLE_ROWS
    small = ranges.filter(~large).with_columns(portion=pl.col("size").cum_sum() // SETTLE_ROWS)
    for portion in small.partition_by("portion"):
        yield portion.select(list(RANGE))
    for key, first, last, size in ranges.filter(large).iter_rows():
        parts = math.ceil(size / SETTLE_ROWS)
        edges = [first + (last - first) * part / parts for part in range(parts)]
        for start, end in zip(edges, [*edges[1:], last], strict=True):
            yield pl.DataFrame([(key, start, end)], schema=RANGE, orient="row")


def _within(table: str) -> str:
    # CROSS JOIN tells SQLite to start from the small table.
    return (
        f"FROM wanted w CROSS JOIN {table} r"
        " WHERE r.series_id = w.key_id AND r.time BETWEEN w.first_time AND w.last_time"
    )


def _was(table: str) -> pl.Expr:
    return pl.col("place") == table


async def _read(
    transaction: Transaction, tables: tuple[str, ...], ranges: pl.DataFrame
) -> pl.DataFrame:
    await transaction.stage("wanted", "spans", ranges)
    columns = ", ".join(f"r.{name}" for name in _COLUMNS)
    frames = []
    for table in tables:
        rows = await transaction.frame(f"SELECT {columns} {_within(table)}", _COLUMNS)
        frames.append(rows.with_columns(place=pl.lit(table)))
    return pl.concat(frames)


async def _settle(
    transaction: Transaction, claims: pl.DataFrame, yielding: list[int]
) -> pl.DataFrame:
    """Move each of `claims` from its `place` to the table where it belongs."""
    rows = await transaction.execute(
        "SELECT rank FROM jobs WHERE rank = ANY($1) AND yields", claims["job"].unique().to_list()
    )
    claims = await asyncio.to_thread(_judged, claims, yielding + [row["rank"] for row in rows])
    moving = claims.filter(pl.col("place") != pl.col("belongs"))
    changing = moving.filter(_was(SHOWN) | (pl.col("belongs") == SHOWN))
    await forget_blocks(transaction, ranges_of(changing).rows())
    for table in (SHOWN, SPARE):
        leaving = moving.filter(_was(table)).select(*_KEY, "job")
        if leaving.height:
            await transaction.stage("leaving", table, leaving)
            await transaction.execute(
                f"DELETE FROM {table} WHERE (series_id, time, job) IN (SELECT * FROM leaving)"
            )
        coming = moving.filter(pl.col("belongs") == table).select(list(_COLUMNS))
        await transaction.insert(
            table, coming.select(column for column in coming if column.null_count() < len(column))
        )
    return claims


def _judged(claims: pl.DataFrame, yielding: list[int]) -> pl.DataFrame:
    """Adds `belongs`, and whether the claim `agrees` with the value that is shown.

    Of the best claims in a row that agree, the earliest job's is shown. So a download that
    repeats stored values leaves their rows where they are.
    """

    def differs_from_previous(names: list[str]) -> pl.Expr:
        return pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in names)

    payload = [name for name in _PAYLOAD if claims[name].null_count() < claims.height]
    job, is_best = pl.col("job"), pl.col("is_best")
    precedence = pl.when(job.is_in(yielding)).then(-job).otherwise(job)
    in_best_run = pl.col("run") == pl.when(is_best).then("run").forward_fill()
    best = (pl.col(name).gather(pl.col("best_row")) for name in payload)
    return (
        claims.sort(*_KEY, -precedence)
        .with_columns(
            is_best=differs_from_previous(_KEY),
            run=differs_from_previous([*_KEY, *payload]).cum_sum(),
        )
        .with_columns(best_row=pl.when(is_best).then(pl.int_range(pl.len())).forward_fill())
        .with_columns(
            belongs=pl.when(in_best_run & (job == job.min().over("run")))
            .then(pl.lit(SHOWN))
            .otherwise(pl.lit(SPARE)),
            agrees=pl.all_horizontal(
                pl.col(name).eq_missing(value) for name, value in zip(payload, best, strict=True)
            ),
        )
    )

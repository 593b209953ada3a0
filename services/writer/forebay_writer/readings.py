"""Readings: each series and time shows the value of the highest-ranked job that gave one.

What other jobs gave for it is kept in `readings_spare`, so the order of commits cannot matter
and taking a job out brings back what it replaced.
"""

import asyncio
import contextlib
import math
from collections.abc import Iterator

import polars as pl

from forebay.jobs import Values
from forebay.ledger.entry import Entry
from forebay.records import TIME
from forebay.store.database import Transaction
from forebay_writer.blocks import BlockWriter, forget_blocks
from forebay_writer.clashes import Clash, first_clash
from forebay_writer.offloading import worked_out
from forebay_writer.precedence import KEY, NEW, PAYLOAD, PLACES, SHOWN, SPARE, judged, placed

SETTLE_ROWS = 250_000
#: Up to here, a statement for each row costs less than staging them.
_SINGLY_DELETED_ROWS = 50
_GLANCE_ROWS = 200

_COLUMNS = {
    "series_id": pl.Int32(),
    "time": TIME,
    "job": pl.Int64(),
    "line": pl.Int32(),
    **PAYLOAD,
}
RANGE = {"key_id": pl.Int32(), "first_time": TIME, "last_time": TIME}
_NO_CLAIMS = placed(pl.DataFrame(schema=_COLUMNS), SHOWN)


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
        #: The first of the readings that were `changed`, and of those that were `kept`.
        self.clashes: dict[str, Clash] = {}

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
        spans = rows[KEY].join(
            self._taken, left_on="series_id", right_on="key_id", how="left", maintain_order="left"
        )
        contested = spans["time"].is_between(spans["first_time"], spans["last_time"])
        return rows.filter(contested.ne_missing(True)), rows.filter(contested)

    async def write(self, free: pl.DataFrame, contested: pl.DataFrame) -> None:
        await self._blocks.insert(SHOWN, free)
        self.tally.new += free.height
        if contested.is_empty():
            return
        # A job that outranks all others need only be compared with what is shown.
        tables = (SHOWN,) if self._outranks_all else (SHOWN, SPARE)
        judging = None
        # Sorted, so that the ranges of the slices do not overlap and each row is read once.
        contested = await worked_out(contested.height, contested.sort, KEY)
        for rows in contested.iter_slices(SETTLE_ROWS):
            stored = await _read_around(self._transaction, tables, rows)
            yielding = await _yielding(self._transaction, [*stored["job"].unique(), *self._ranks])
            yielding += self._ranks * self._yields
            # Each slice is judged while the database takes the one before.
            meeting = worked_out(stored.height + rows.height, _met, stored, rows, yielding)
            previous, judging = judging, asyncio.create_task(meeting)
            if previous:
                await self._merge(await previous)
        assert judging
        await self._merge(await judging)

    async def _merge(self, claims: pl.DataFrame) -> None:
        await _move(self._transaction, claims)
        is_new, was_shown = (_is(claims["place"], place) for place in (NEW, SHOWN))
        differs = ~claims["agrees"]
        self.tally.new += int(is_new.sum()) - int(was_shown.sum())
        if changed := int((differs & was_shown).sum()):
            self.tally.changed += changed
            self._note("changed", first_clash(claims, is_new, differs & was_shown))
        if kept := int((differs & is_new).sum()):
            self.tally.kept += kept
            self._note("kept", first_clash(claims, differs & is_new, claims["is_shown"]))

    def _note(self, outcome: str, clash: Clash) -> None:
        if outcome not in self.clashes or clash.line < self.clashes[outcome].line:
            self.clashes[outcome] = clash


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
        claims = await _read(transaction, (SHOWN, SPARE), some)
        yielding = await _yielding(transaction, claims["job"].unique().to_list())
        await _move(transaction, await asyncio.to_thread(judged, claims, yielding))
    return ranges


def ranges_of(rows: pl.DataFrame) -> pl.DataFrame:
    time = pl.col("time")
    return rows.group_by(key_id="series_id").agg(first_time=time.min(), last_time=time.max())


def hull(*ranges: pl.DataFrame) -> pl.DataFrame:
    """One range for each series."""
    every = pl.concat(each[list(RANGE)] for each in ranges)
    if every["key_id"].n_unique() == every.height:
        return every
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


def _is(places: pl.Series, place: str) -> pl.Series:
    return places == PLACES[place]


async def _read(
    transaction: Transaction, tables: tuple[str, ...], ranges: pl.DataFrame
) -> pl.DataFrame:
    await transaction.stage("wanted", "spans", ranges)
    columns = ", ".join(f"r.{name}" for name in _COLUMNS)
    frames = [_NO_CLAIMS]
    for table in tables:
        reading = transaction.frames(f"SELECT {columns} {_within(table)}", _COLUMNS)
        async with contextlib.aclosing(reading):
            frames += [placed(rows, table) async for rows in reading]
    return pl.concat(frames)


async def _read_around(
    transaction: Transaction, tables: tuple[str, ...], rows: pl.DataFrame
) -> pl.DataFrame:
    """At least the stored readings of the same series and times as `rows`."""
    if rows.height <= _GLANCE_ROWS:
        # A few rows mostly have few neighbours, and one plain query costs a tenth of staging.
        selects = (
            f"SELECT {', '.join(_COLUMNS)}, '{table}' AS place FROM {table}"
            " WHERE series_id = ANY($1) AND time BETWEEN $2 AND $3"
            for table in tables
        )
        near = await transaction.execute(
            f"{' UNION ALL '.join(selects)} LIMIT {2 * _GLANCE_ROWS}",
            *(list(set(rows["series_id"])), rows["time"].min(), rows["time"].max()),
        )
        if len(near) < 2 * _GLANCE_ROWS:
            return pl.from_dicts(near, _NO_CLAIMS.schema) if near else _NO_CLAIMS
    return await _read(transaction, tables, ranges_of(rows))


async def _yielding(transaction: Transaction, jobs: list[int]) -> list[int]:
    rows = await transaction.execute("SELECT rank FROM jobs WHERE rank = ANY($1) AND yields", jobs)
    return [row["rank"] for row in rows]


def _met(stored: pl.DataFrame, rows: pl.DataFrame, yielding: list[int]) -> pl.DataFrame:
    """New rows and the stored ones of their series and times, judged."""
    rivals = stored.join(rows, on=KEY, how="semi", maintain_order="left")
    return judged(pl.concat([rivals, placed(rows, NEW)], how="diagonal"), yielding)


async def _move(transaction: Transaction, claims: pl.DataFrame) -> None:
    """Move each of the judged `claims` from its `place` to the table where it belongs."""
    places, is_shown = claims["place"], claims["is_shown"]
    if (changes := _is(places, SHOWN) != is_shown).any():
        await forget_blocks(transaction, ranges_of(claims[KEY].filter(changes)).rows())
    for table, belongs in ((SHOWN, is_shown), (SPARE, ~is_shown)):
        is_there = _is(places, table)
        if (leaves := is_there & ~belongs).any():
            await _delete(transaction, table, claims[*KEY, "job"].filter(leaves))
        if (comes := belongs & ~is_there).any():
            columns = [name for name in _COLUMNS if name in claims]
            await transaction.insert(table, claims[columns].filter(comes))


async def _delete(transaction: Transaction, table: str, leaving: pl.DataFrame) -> None:
    sql = f"DELETE FROM {table} WHERE (series_id, time, job)"
    if leaving.height <= _SINGLY_DELETED_ROWS:
        await transaction.execute_many(f"{sql} = ($1, $2, $3)", leaving.rows())
    else:
        await transaction.stage("leaving", table, leaving)
        await transaction.execute(f"{sql} IN (SELECT * FROM leaving)")

"""Keeps derived readings in step with the raw ones, so the order of files cannot matter.

A shown series can have two hidden ones: `counts`, whose steps go to `amounts` or straight to the
shown series, and `amounts`, whose sums go to the shown series. Where a file gave a series'
readings itself, nothing is derived for it, since that would count the same rain twice.
"""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from forebay.meaning import Meaning
from forebay.records import TIME
from forebay.store.database import MICROSECOND, Transaction, as_time
from forebay_writer.bins import Bins
from forebay_writer.counters import LONGEST_GLITCH, QUALITY_BY_REASON, steps_of
from forebay_writer.readings import RANGE

FIRST_PAGE_ROWS, PAGE_ROWS = 1000, 500_000

Range = tuple[datetime, datetime]
ALWAYS: Range = (datetime(10, 1, 1, tzinfo=UTC), datetime(9990, 1, 1, tzinfo=UTC))

_COLUMNS: dict[str, pl.DataType] = {
    "time": TIME,
    "job": pl.Int64(),
    "line": pl.Int32(),
    "value": pl.Float64(),
    **dict.fromkeys(("quality", "reason"), pl.String()),
}
_DERIVED = (
    "FROM readings_rows WHERE series_id = $1 AND time BETWEEN $2 AND $3"
    " AND derived_from IS NOT NULL"
)
_USABLE = "(quality <> 'bad') IS NOT FALSE"


@dataclass(frozen=True)
class Source:
    id: int
    meaning: Meaning


class Deriver:
    """Works within a transaction that has locked the shown series."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        #: Derived readings that gave way to a file's own.
        self.left_out = 0

    async def make_room(self, spans: pl.DataFrame) -> pl.DataFrame:
        """Before a file's own rows go into `spans`. Returns those for which `refresh` is due."""
        rows = await self._transaction.execute(
            "SELECT id FROM series s WHERE id = ANY($1)"
            " AND EXISTS (SELECT 1 FROM series WHERE shown_id = COALESCE(s.shown_id, s.id))",
            spans["key_id"].to_list(),
        )
        if not rows:
            return spans.clear()
        spans = spans.filter(pl.col("key_id").is_in([row["id"] for row in rows]))
        await self._transaction.execute_many(f"DELETE {_DERIVED}", spans.rows())
        return spans

    async def count(self, shown: int, meaning: Meaning, first: datetime, last: datetime) -> int:
        """How many readings are derived from the raw values between two times."""
        if meaning.accumulate_minutes:
            first, last = map(Bins(meaning).end_of, (first, last))
        sql = f"SELECT count(*) AS size {_DERIVED}"
        size: int = (await self._transaction.execute(sql, shown, first, last))[0]["size"]
        return size

    async def count_flagged_steps(self, shown: int, first: datetime, last: datetime) -> int:
        """Dips, leaps and the like between two times, whether or not they go into bins."""
        rows = await self._transaction.execute(
            "SELECT count(*) AS size FROM readings_rows WHERE time BETWEEN $2 AND $3"
            " AND series_id IN (SELECT id FROM series WHERE id = $1"
            " UNION ALL SELECT id FROM series WHERE shown_id = $1 AND role = 'amounts')"
            " AND reason = ANY($4)",
            *(shown, first, last, list(QUALITY_BY_REASON)),
        )
        size: int = rows[0]["size"]
        return size

    async def refresh(self, touched: pl.DataFrame) -> pl.DataFrame:
        """After rows or spans changed in `touched`. Returns the ranges of shown series."""
        sources: dict[int, dict[str, Source]] = defaultdict(dict)
        for row in await self._transaction.execute(
            "SELECT id, shown_id, role, meaning FROM series WHERE shown_id IN"
            " (SELECT COALESCE(shown_id, id) FROM series WHERE id = ANY($1))",
            touched["key_id"].to_list(),
        ):
            meaning = Meaning.model_validate_json(row["meaning"])
            sources[row["shown_id"]][row["role"]] = Source(row["id"], meaning)
        if not sources:
            return touched
        ranges = {key: (first, last) for key, first, last in touched.iter_rows()}
        for shown, of_role in sources.items():
            counts, amounts = of_role.get("counts"), of_role.get("amounts")
            if counts:
                target = amounts.id if amounts and counts.meaning.accumulate_minutes else shown
                wanted = _hull(ranges.pop(counts.id, None), ranges.get(target))
                if wanted == ALWAYS:
                    # The steps may have gone to the other series before.
                    for each in (shown, *([amounts.id] if amounts else [])):
                        await self._transaction.execute(f"DELETE {_DERIVED}", each, *ALWAYS)
                        ranges[each] = ALWAYS
                if wanted:
                    ranges[target] = await self._refresh_steps(counts, target, wanted)
            if amounts and (wanted := _hull(ranges.pop(amounts.id, None), ranges.get(shown))):
                ranges[shown] = await self._refresh_sums(amounts, counts, shown, wanted)
        rows = [(key, *times) for key, times in ranges.items()]
        return pl.DataFrame(rows, schema=RANGE, orient="row")

    async def _refresh_steps(self, counts: Source, target: int, changed: Range) -> Range:
        """From the last settled step before the change, until steps are as they were again."""
        is_plain = f"derived_from = {counts.id} AND reason IS NULL"
        unchanged = await self._neighbour(counts.id, "<", changed[0], _USABLE) or ALWAYS[0]
        settled = await self._neighbour(target, "<", unchanged - LONGEST_GLITCH, is_plain)
        start = first = settled or ALWAYS[0]
        size = FIRST_PAGE_ROWS
        while True:
            page = await self._page(counts.id, (start, ALWAYS[1]), size, _USABLE)
            steps = await asyncio.to_thread(steps_of, page, counts.meaning)
            is_old = pl.col("time") < pl.max("time") - LONGEST_GLITCH
            plain = steps.filter((pl.col("value") > 0) | is_old, pl.col("reason").is_null())["time"]
            if page.height == size and plain.is_empty():
                size *= 2
                continue
            end = plain[-1] if page.height == size else ALWAYS[1]
            stored = await self._neighbour(target, "=", end, is_plain)
            await self._replace(counts, target, (start + MICROSECOND, end), steps)
            if end == ALWAYS[1]:
                return min(first, changed[0]), max([changed[1], *page["time"].tail(1)])
            if stored and end > changed[1]:
                return min(first, changed[0]), end
            start, size = end, min(8 * size, PAGE_ROWS)

    async def _refresh_sums(
        self, amounts: Source, counts: Source | None, shown: int, changed: Range
    ) -> Range:
        bins = Bins(amounts.meaning)
        # As far as the neighbours, since the silence up to them may now mean something else.
        first = bins.end_of(await self._neighbour(amounts.id, "<", changed[0]) or changed[0])
        last = bins.end_of(await self._neighbour(amounts.id, ">", changed[1]) or changed[1])
        start, end = times = bins.times_in(first, last)
        sums = []
        while True:
            page = await self._page(amounts.id, (start, end), PAGE_ROWS)
            sums.append(await asyncio.to_thread(bins.partial_sums, page))
            if page.height < PAGE_ROWS:
                break
            start = page["time"][-1] + MICROSECOND
        events = await self._spans(
            [amounts.id, *([counts.id] if counts else [])], times, "of_events"
        )
        readings = await asyncio.to_thread(bins.readings, sums, events)
        await self._replace(amounts, shown, (first, last), readings)
        return min(first, changed[0]), max(last, changed[1])

    async def _replace(self, source: Source, target: int, times: Range, rows: pl.DataFrame) -> None:
        sql = f"DELETE {_DERIVED} AND derived_from = $4"
        await self._transaction.execute(sql, target, *times, source.id)
        rows = rows.filter(pl.col("time").is_between(*times))
        wanted = rows.height
        for first, last in (await self._spans([target], times)).iter_rows():
            rows = rows.filter(~pl.col("time").is_between(first, last))
        # A counter's steps and a tipping gauge's bins can meet where one logger replaced another.
        sql = f"SELECT time {_DERIVED}"
        taken = await self._transaction.frame(sql, {"time": TIME}, target, *times)
        rows = rows.join(taken, on="time", how="anti", maintain_order="left")
        self.left_out += wanted - rows.height
        await self._transaction.insert(
            "readings_rows",
            rows.with_columns(
                series_id=pl.lit(target, pl.Int32), derived_from=pl.lit(source.id, pl.Int32)
            ),
        )

    async def _page(
        self, series: int, times: Range, size: int, condition: str = "TRUE"
    ) -> pl.DataFrame:
        return await self._transaction.frame(
            f"SELECT {', '.join(_COLUMNS)} FROM readings_rows WHERE series_id = $1"
            f" AND time BETWEEN $2 AND $3 AND {condition}"
            f" ORDER BY time LIMIT {size}",
            _COLUMNS,
            series,
            *times,
        )

    async def _neighbour(
        self, series: int, side: str, time: datetime, condition: str = "TRUE"
    ) -> datetime | None:
        rows = await self._transaction.execute(
            f"SELECT time FROM readings_rows WHERE series_id = $1 AND time {side} $2"
            f" AND {condition} ORDER BY time {'DESC' if side == '<' else 'ASC'} LIMIT 1",
            series,
            time,
        )
        return as_time(rows[0]["time"]) if rows else None

    async def _spans(
        self, series: list[int], times: Range, condition: str = "TRUE"
    ) -> pl.DataFrame:
        rows = await self._transaction.execute(
            "SELECT first_time, last_time FROM spans WHERE key_id = ANY($1) AND kind = 'readings'"
            f" AND last_time >= $2 AND first_time <= $3 AND {condition}",
            series,
            *times,
        )
        return pl.DataFrame(rows, schema={"first_time": TIME, "last_time": TIME})


def _hull(*ranges: Range | None) -> Range | None:
    given = [each for each in ranges if each]
    return (min(r[0] for r in given), max(r[1] for r in given)) if given else None

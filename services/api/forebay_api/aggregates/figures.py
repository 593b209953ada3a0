"""Hourly, daily and monthly figures, worked out on request from the readings themselves."""

import math
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

from forebay.catalogue.model import Catalogue
from forebay.clearance import UNLIMITED, Clearance
from forebay.quality.selection import chosen_series, is_shown
from forebay.store.database import EPOCH, MICROSECOND, Database, Row, as_time
from forebay.zones import zone_named
from forebay_api.aggregates.model import Aggregate, AggregateFilter, AggregatePage
from forebay_api.aggregates.periods import LONGEST, Calendar

SERIES_PER_PAGE = 200
GAPS_LOOKED_AT = 20_000

_SERIES = """
SELECT s.*, (SELECT time {readings} ORDER BY time LIMIT 1) AS first_time,
    (SELECT time {readings} ORDER BY time DESC LIMIT 1) AS last_time
FROM series s WHERE {chosen} ORDER BY s.location, s.variable, s.id LIMIT {limit}
"""
_COMMONEST_GAP = f"""
SELECT gap FROM (
    SELECT time - lag(time) OVER (ORDER BY time) AS gap FROM (
        SELECT time FROM readings_rows r WHERE series_id = $1 AND {{}}
        ORDER BY time DESC LIMIT {GAPS_LOOKED_AT}
    ) latest
) gaps WHERE gap IS NOT NULL GROUP BY gap ORDER BY count(*) DESC, gap LIMIT 1
"""
_SUMS = """
SELECT r.quality AS given,
    (SELECT f.quality FROM flags f WHERE f.series_id = $1 AND f.time = r.time) AS found,
    count(*) AS count, sum(r.value) AS total,
    min(CASE WHEN r.minimum < r.value THEN r.minimum ELSE r.value END) AS minimum,
    max(CASE WHEN r.maximum > r.value THEN r.maximum ELSE r.value END) AS maximum
FROM readings_rows r WHERE r.series_id = $1 AND r.time >= $2 AND r.time < $3 AND {}
GROUP BY 1, 2
"""
_NAMES = ("location", "variable", "qualifiers", "member", "unit")


async def list_aggregates(
    db: Database, catalogue: Catalogue, wanted: AggregateFilter, caller: Clearance = UNLIMITED
) -> AggregatePage:
    """By series, then time. A series has every period from its first reading to its last."""
    chosen, values = await chosen_series(db, wanted.location, wanted.variable, caller)
    key, _, edge = (wanted.cursor or "").partition("_")
    if key:
        names = "s.location, s.variable, s.id"
        chosen += f" AND ({names}) >= (SELECT {names} FROM series s WHERE s.id = {int(key)})"
    shown = is_shown("r", caller)
    readings = f"FROM readings_rows r WHERE r.series_id = s.id AND {shown}"
    sql = _SERIES.format(readings=readings, chosen=chosen, limit=SERIES_PER_PAGE + 1)
    rows = await db.read(sql, *values)
    page = AggregatePage(items=[], notes=[], next=None)
    for row in rows[:SERIES_PER_PAGE]:
        series = _Series(db, row, wanted, catalogue.timezone_of(row["location"]), shown)
        resumed = as_time(int(edge)) if edge and row["id"] == int(key) else None
        async for start, end in series.periods(resumed, page.notes):
            if len(page.items) == wanted.limit:
                page.next = f"{row['id']}_{(start - EPOCH) // MICROSECOND}"
                return page
            page.items.append(await series.aggregate(start, end))
    if len(rows) > SERIES_PER_PAGE:
        page.next = str(rows[-1]["id"])
    return page


class _Series:
    def __init__(
        self, db: Database, row: Row, wanted: AggregateFilter, zone: str | None, shown: str
    ) -> None:
        self._shown = shown
        self._db = db
        self._row = row
        self._wanted = wanted
        self._zone = wanted.timezone or zone or "UTC"
        self._calendar = Calendar(wanted.period, zone_named(self._zone), wanted.day_starts_at)
        self._statistic = wanted.statistic or row["nature"] or "mean"
        self._sums_up = bool(row["nature"]) or self._statistic == "total"
        # Loggers stamp an interval when it ends. Then the period is (start, end].
        stamp = row["stamp"] or ("end" if self._sums_up else "start")
        self._lag = MICROSECOND if stamp == "end" else timedelta(0)
        self._interval: timedelta | None = None

    async def periods(
        self, resumed: datetime | None, notes: list[str]
    ) -> AsyncIterator[tuple[datetime, datetime]]:
        calendar, wanted, row = self._calendar, self._wanted, self._row
        first, last = (as_time(row[name]) - self._lag for name in ("first_time", "last_time"))
        start = calendar.start_of(first)
        since = max(calendar.placed(moment or start) for moment in (start, wanted.since, resumed))
        if since > last:
            return
        if since > start:
            start = calendar.end_of(since.astimezone(UTC) - MICROSECOND)
        until = calendar.placed(wanted.until) if wanted.until else last + MICROSECOND
        if start >= until:
            return
        self._interval = await self._find_interval()
        if self._sums_up and self._interval and self._interval > LONGEST[wanted.period]:
            notes.append(
                f"{row['variable']} at {row['location']} is left out:"
                f" each of its readings stands for more than one {wanted.period}."
            )
            return
        while start <= last and start < until:
            end = calendar.end_of(start)
            yield start, end
            start = end

    async def aggregate(self, start: datetime, end: datetime) -> Aggregate:
        parts = await self._db.read(
            _SUMS.format(self._shown), self._row["id"], start + self._lag, end + self._lag
        )
        used = [part for part in parts if "bad" not in (part["given"], part["found"])]
        doubtful = [part for part in used if "doubtful" in (part["given"], part["found"])]
        count, total = _count(used), sum(part["total"] for part in used)
        figures = {
            "total": _tidy(total) if used else None,
            "mean": _tidy(total / count) if used else None,
            "minimum": min((part["minimum"] for part in used), default=None),
            "maximum": max((part["maximum"] for part in used), default=None),
        }
        # The allowance keeps a day of 23 hours a day.
        expected = self._interval and max(1, math.floor((end - start) / self._interval + 0.05))
        return Aggregate(
            **{name: self._row[name] for name in _NAMES},
            forecast_time=as_time(self._row["forecast_time"]),
            timezone=self._zone,
            start=start.astimezone(self._calendar.zone),
            end=end.astimezone(self._calendar.zone),
            statistic=self._statistic,
            value=figures[self._statistic],
            minimum=figures["minimum"],
            maximum=figures["maximum"],
            count=count,
            doubtful=_count(doubtful),
            bad=_count(parts) - count,
            expected=expected or None,
            completeness=min(1, count / expected) if expected else None,
        )

    async def _find_interval(self) -> timedelta | None:
        if declared := self._row["interval_seconds"]:
            return timedelta(seconds=declared)
        for row in await self._db.read(_COMMONEST_GAP.format(self._shown), self._row["id"]):
            gap: timedelta | int = row["gap"]
            return gap * MICROSECOND if isinstance(gap, int) else gap
        return None


def _count(parts: list[Row]) -> int:
    return sum(part["count"] for part in parts)


def _tidy(number: float) -> float:
    """Without the noise of adding binary fractions: three tips of 0.2 are 0.6."""
    return float(f"{number:.12g}")

"""A series' readings for a plot: all of them, or those that keep its outline and its flags."""

from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, Literal

from pydantic import BaseModel, Field

from forebay.clearance import Clearance
from forebay.errors import UsageError
from forebay.store.database import MICROSECOND, Read, Row, as_time
from forebay_api.aggregates.model import Instant
from forebay_api.viewing.gaps import NEIGHBOURS, Step, gaps_among
from forebay_api.viewing.listing import Series, find_series, is_visible, with_times
from forebay_api.viewing.picking import BEHIND_BAD, OUTLINE, QUICK, Picks, Slice, pick
from forebay_api.viewing.slicing import slices_of

POINTS_PER_SLICE = 5

_READINGS = """
SELECT r.time, r.value, r.minimum, r.maximum, r.line, j.id AS job_id, j.file,
    CASE WHEN r.quality = 'bad' THEN 'bad' ELSE COALESCE(f.quality, r.quality, 'good') END
        AS quality,
    COALESCE(r.reason || '; ' || f.reason, r.reason, f.reason) AS reason
FROM ({}) r
JOIN jobs j ON j.rank = r.job LEFT JOIN flags f ON f.series_id = $1 AND f.time = r.time
ORDER BY r.time
"""


class PlotFilter(BaseModel):
    since: Instant | None = Field(None, description="At or after. UTC if it has no zone.")
    until: Instant | None = Field(None, description="Before.")
    slices: int = Field(500, ge=1, le=2000, description="Half the plot's width in pixels suits.")


class Reading(BaseModel):
    time: datetime
    value: float
    minimum: float | None
    maximum: float | None
    quality: Literal["good", "doubtful", "bad"]
    reason: str | None
    job_id: str
    file: str
    line: int


class Gap(BaseModel):
    start: datetime = Field(description="The time of the reading before it.")
    end: datetime = Field(description="The time of the reading after it.")


class Plot(BaseModel):
    series: Series
    thinned: bool = Field(description="Whether readings in the range are left out of `points`.")
    points: list[Reading]
    before: Reading | None = Field(description="The last reading before the range.")
    after: Reading | None = Field(description="The first reading after the range.")
    gaps: list[Gap]


async def plot_of(read: Read, caller: Clearance, series_id: int, wanted: PlotFilter) -> Plot:
    """`read` must be of one snapshot."""
    if wanted.since and wanted.until and wanted.since > wanted.until:
        raise UsageError("`since` is later than `until`.")
    series = await find_series(read, caller, series_id, "readings")
    start, end = series.first_time, series.last_time + MICROSECOND
    since = min(max(wanted.since or start, start), end).astimezone(UTC)
    until = min(max(wanted.until or end, since), end).astimezone(UTC)
    stored = _Stored(read, series_id, is_visible(caller))
    before = await stored.where(f"r.time < $2 ORDER BY r.time DESC LIMIT {NEIGHBOURS}", since)
    after = await stored.where(f"r.time >= $2 ORDER BY r.time LIMIT {NEIGHBOURS}", until)
    most = POINTS_PER_SLICE * wanted.slices
    # Told the limit, PostgreSQL may expect fewer rows of a new series, and sort them all.
    rows = await stored.where(
        f"r.time >= $2 AND r.time < $3 ORDER BY r.time LIMIT (SELECT {most + 1})", since, until
    )
    # After these times the next point is also the next reading.
    firsts = lasts = {row["time"] for row in rows}
    if thinned := len(rows) > most:
        rows, outline = await stored.thinned((since, until), wanted.slices)
        firsts, lasts = ({picks[name] for picks in outline} for name in ("first", "last"))

    def steps_from(times: set[Any]) -> list[Step]:
        times = times | {row["time"] for row in before + after}
        pairs = pairwise(row["time"] for row in before + rows + after)
        return [(as_time(one), as_time(other)) for one, other in pairs if one in times]

    # A slice's edge is likelier to fall in a long step than a short one, so those are no sample.
    gaps = gaps_among(steps_from(lasts), samples=steps_from(firsts))
    return Plot(
        series=series,
        thinned=thinned,
        points=[Reading(**with_times(row)) for row in rows],
        before=Reading(**with_times(before[-1])) if before else None,
        after=Reading(**with_times(after[0])) if after else None,
        gaps=[Gap(start=start, end=end) for start, end in gaps if end >= since and start < until],
    )


class _Stored:
    """The readings of one series that one caller may see."""

    def __init__(self, read: Read, series_id: int, visible: str) -> None:
        self._read = read
        self._id = series_id
        self._visible = visible
        self._rows = f"FROM readings_rows r WHERE r.series_id = $1 AND {visible}"

    async def where(self, clause: str, *values: object) -> list[Row]:
        rows = f"SELECT * {self._rows} AND {clause}"
        return await self._read(_READINGS.format(rows), self._id, *values)

    async def thinned(self, whole: Slice, count: int) -> tuple[list[Row], list[Picks]]:
        slices = await slices_of(self._read, self._id, whole, count, self._visible)
        # Asking each row's privacy is slow, so it is done only where a hidden one was picked.
        unknown = [one for one in slices if not slices[one]]
        outline = await pick(self._read, self._id, unknown, OUTLINE)
        quick = await pick(self._read, self._id, [one for one in slices if slices[one]], QUICK)
        outline |= {one: picks | slices[one] for one, picks in quick.items()}
        rows = await self._picked(outline)
        mixed = [one for one in slices if not _times(outline[one]) <= rows.keys()]
        outline |= (again := await pick(self._read, self._id, mixed, OUTLINE, self._visible))
        rows |= await self._picked(again)
        bad = {time for time, row in rows.items() if row["quality"] == "bad"}
        spoilt = [one for one in slices if _times(outline[one]) & bad]
        behind = await pick(self._read, self._id, spoilt, BEHIND_BAD, self._visible)
        rows |= await self._picked(behind)
        return [rows[time] for time in sorted(rows)], list(outline.values())

    async def _picked(self, picks: dict[Slice, Picks]) -> dict[Any, Row]:
        times = [time for some in picks.values() for time in _times(some)]
        if not times:
            return {}
        listed = ", ".join(f"(CAST(${n + 2} AS TIMESTAMPTZ))" for n in range(len(times)))
        # Given ANY or a join, PostgreSQL may read the whole of a series that it has yet to analyse.
        columns = ", ".join(
            f"(SELECT r.{name} {self._rows} AND r.time = w.column1) AS {name}"
            for name in ("job", "line", "value", "minimum", "maximum", "quality", "reason")
        )
        sql = _READINGS.format(f"SELECT w.column1 AS time, {columns} FROM (VALUES {listed}) w")
        return {row["time"]: row for row in await self._read(sql, self._id, *times)}


def _times(picks: Picks) -> set[Any]:
    return set(picks.values()) - {None}

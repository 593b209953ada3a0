"""Reads a track, a part at a time, and thins it."""

import asyncio
from collections.abc import AsyncIterator
from datetime import UTC, datetime

import polars as pl

from forebay.records import TIMELESS
from forebay.store.database import Read, Row, as_time
from forebay_api.stored_rows import Scope, job_ids
from forebay_api.tracks.listing import PLACED, known_time
from forebay_api.tracks.model import MAX_SHAPES, PointFilter, Points, Shape
from forebay_api.tracks.thinning import Thinning

PART_ROWS = 250_000
LEAST_POINTS = 100
FOREVER = datetime.max.replace(tzinfo=UTC)

# A few long texts of whole numbers leave the database several times as fast as their rows would.
# Positions go in steps of a centimetre, at which a latitude and a longitude fit in one number.
_STEPS, _HALF = 10_000_000, 1 << 32
_COLUMNS = {
    "time": "CAST(date_part('epoch', r.time) * 1e6 AS BIGINT)",
    "position": f"CAST(round((r.latitude + 90) * {_STEPS}) AS BIGINT) * {_HALF}"
    f" + CAST(round((r.longitude + 180) * {_STEPS}) AS BIGINT)",
    "source": f"r.job * {_HALF} + r.line",
}
_PACKED = ", ".join(
    f"string_agg(CAST({sql} AS TEXT), ',') AS {name}" for name, sql in _COLUMNS.items()
)
_WITHIN = "r.sensor_id = $1 AND r.time >= $2 AND r.time < $3"


async def points_of(read: Read, scope: Scope, track: str, wanted: PointFilter) -> Points:
    kind, number = track.split("-")
    budget = max(wanted.points // len(wanted.track), LEAST_POINTS)
    thinning = Thinning(wanted, budget, is_line=kind == "states")
    (span,) = await read(
        "SELECT min(first_time) AS since, max(last_time) AS until FROM spans s"
        f" WHERE key_id = $1 AND kind = $2 AND {scope.spans()}",
        int(number),
        kind,
    )
    start = max(wanted.since or TIMELESS, as_time(span["since"]) or FOREVER)
    end = min(wanted.until or FOREVER, (as_time(span["until"]) or TIMELESS) + datetime.resolution)
    async for part in _parts(read, scope, kind, int(number), start, end):
        await asyncio.to_thread(lambda packed: thinning.add(_unpacked(packed)), part)
    rows = (await asyncio.to_thread(thinning.result)).to_dicts() if thinning.has_rows else []
    ids = await job_ids(read, (row["source"] // _HALF for row in rows))
    shapes = await _shapes(read, scope, int(number), start, end) if kind == "geometries" else []
    return Points(
        id=track,
        count=thinning.count,
        thinned=thinning.thinned,
        time=[known_time(row["time"]) for row in rows],
        latitude=[round(row["latitude"], 7) for row in rows],
        longitude=[round(row["longitude"], 7) for row in rows],
        job_id=[ids[row["source"] // _HALF] for row in rows],
        line=[row["source"] % _HALF for row in rows],
        joined=[row["joined"] for row in rows],
        shapes=shapes[:MAX_SHAPES],
        more_shapes=len(shapes) > MAX_SHAPES,
    )


async def _parts(
    read: Read, scope: Scope, kind: str, sensor: int, start: datetime, end: datetime
) -> AsyncIterator[Row]:
    rows = f"FROM {kind}_rows r WHERE {_WITHIN}"
    visible = f"{rows} AND {scope.track_rows()}"
    while start < end:
        last = await read(
            f"SELECT r.time {visible} ORDER BY r.time LIMIT 1 OFFSET {PART_ROWS}",
            sensor,
            start,
            end,
        )
        until = as_time(last[0]["time"]) + datetime.resolution if last else end
        (part,) = await read(f"SELECT {_PACKED} {visible} AND {PLACED}", sensor, start, until)
        if part["time"]:
            yield part
        start = until


def _unpacked(part: Row) -> pl.DataFrame:
    numbers = pl.DataFrame([part]).select(pl.all().str.split(",").explode().cast(pl.Int64))
    return numbers.sort("time", "source").select(
        "time",
        "source",
        latitude=(pl.col("position") // _HALF - 90 * _STEPS) / _STEPS,
        longitude=(pl.col("position") % _HALF - 180 * _STEPS) / _STEPS,
    )


async def _shapes(
    read: Read, scope: Scope, sensor: int, start: datetime, end: datetime
) -> list[Shape]:
    rows = await read(
        "SELECT r.wkt, r.time, o.id AS job_id, r.line"
        f" FROM geometries_rows r JOIN jobs o ON o.rank = r.job WHERE {_WITHIN}"
        f" AND r.latitude IS NULL AND {scope.track_rows()} ORDER BY r.time LIMIT {MAX_SHAPES + 1}",
        sensor,
        start,
        end,
    )
    return [Shape(**row | {"time": known_time(row["time"])}) for row in rows]

"""Finds the sensors that have positions."""

from datetime import datetime
from typing import Any, get_args

from forebay.ledger.queries import like_pattern
from forebay.records import TIMELESS
from forebay.store.database import Read, as_time
from forebay_api.stored_rows import Scope
from forebay_api.tracks.model import MAX_LISTED, Track, TrackKind, TrackList

PLACED = "r.latitude IS NOT NULL AND r.longitude IS NOT NULL"


def known_time(stored: Any) -> datetime | None:
    time: datetime = as_time(stored)
    return None if time == TIMELESS else time


async def list_tracks(read: Read, scope: Scope, platform: str | None) -> TrackList:
    tracks = [
        Track(
            id=f"{kind}-{row['sensor_id']}",
            kind=kind,
            platform=row["platform"],
            sensor=row["sensor"],
            start=known_time(row["first_time"]),
            end=known_time(row["last_time"]),
        )
        for kind in get_args(TrackKind)
        for row in await read(_sensors(kind, scope), like_pattern(platform or ""))
    ]
    tracks.sort(key=lambda track: (track.platform or "").casefold())
    return TrackList(items=tracks[:MAX_LISTED], more=len(tracks) > MAX_LISTED)


def _sensors(kind: TrackKind, scope: Scope) -> str:
    """Spans only say where to look, as they also cover hidden rows and those with no position."""
    rows = (
        f"FROM {kind}_rows r WHERE r.sensor_id = s.key_id AND r.time BETWEEN s.since AND s.until"
        f" AND {scope.track_rows()} AND {'TRUE' if kind == 'geometries' else PLACED}"
    )
    return f"""
    WITH found AS MATERIALIZED (
        SELECT n.sensor_id, n.platform, n.sensor,
            (SELECT r.time {rows} ORDER BY r.time LIMIT 1) AS first_time,
            (SELECT r.time {rows} ORDER BY r.time DESC LIMIT 1) AS last_time
        FROM (
            SELECT key_id, min(first_time) AS since, max(last_time) AS until FROM spans s
            WHERE kind = '{kind}' AND {scope.spans()} GROUP BY key_id
        ) AS s JOIN sensor_names n ON n.sensor_id = s.key_id
        WHERE lower(COALESCE(n.platform, '')) LIKE lower($1) ESCAPE '!'
    )
    SELECT * FROM found WHERE first_time IS NOT NULL
    ORDER BY lower(platform), sensor_id LIMIT {MAX_LISTED + 1}
    """

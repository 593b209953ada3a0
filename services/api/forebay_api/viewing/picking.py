"""Picks the readings that stand for each slice of time. The database does the looking."""

from datetime import datetime
from typing import Any

from forebay.store.database import Read

#: From a time up to, but not including, another.
Slice = tuple[datetime, datetime]
#: A slice's picks by name: each the time of a reading, as the store returns it, or None.
Picks = dict[str, Any]

_FOUND_BAD = "SELECT f.quality = 'bad' FROM flags f WHERE f.series_id = $1 AND f.time = r.time"
_USABLE = f"(r.quality = 'bad') IS NOT TRUE AND ({_FOUND_BAD}) IS NOT TRUE"
_LOWEST, _HIGHEST = "r.value, r.time LIMIT 1", "r.value DESC, r.time LIMIT 1"
_EARLIEST, _WORST = "r.time LIMIT 1", "r.quality, r.time LIMIT 1"

# Each pick is a table, a condition, and the order in which the first row wins.
#: These need no look at each reading.
QUICK = {
    "first": ("readings_rows", "TRUE", _EARLIEST),
    "second": ("readings_rows", "TRUE", f"{_EARLIEST} OFFSET 1"),
    "last": ("readings_rows", "TRUE", "r.time DESC LIMIT 1"),
    "flagged_by_rule": ("flags", "TRUE", _WORST),
}
OUTLINE = {
    **QUICK,
    "lowest": ("readings_rows", "TRUE", _LOWEST),
    "highest": ("readings_rows", "TRUE", _HIGHEST),
    "flagged_by_file": ("readings_rows", "r.quality IS NOT NULL", _WORST),
}
#: What a bad reading may have stood in front of.
BEHIND_BAD = {
    "lowest_usable": ("readings_rows", _USABLE, _LOWEST),
    "highest_usable": ("readings_rows", _USABLE, _HIGHEST),
    "doubted_by_file": ("readings_rows", f"r.quality = 'doubtful' AND {_USABLE}", _EARLIEST),
    "doubted_by_rule": ("flags", "r.quality = 'doubtful'", _EARLIEST),
}


async def pick(
    read: Read,
    series_id: int,
    slices: list[Slice],
    wanted: dict[str, tuple[str, str, str]],
    visible: str = "TRUE",
) -> dict[Slice, Picks]:
    if not slices:
        return {}
    edges = ", ".join(
        f"({n}, CAST(${2 * n + 2} AS TIMESTAMPTZ), CAST(${2 * n + 3} AS TIMESTAMPTZ))"
        for n in range(len(slices))
    )
    # A flag has the privacy of its reading.
    of_flag = f"SELECT {visible} FROM readings_rows r WHERE r.series_id = $1 AND r.time = flag.time"
    columns = []
    for name, (table, condition, order) in wanted.items():
        if table == "flags" and visible != "TRUE":
            table = f"(SELECT * FROM flags flag WHERE ({of_flag}))"
        else:
            condition += f" AND {visible}"
        columns.append(
            f"(SELECT r.time FROM {table} r WHERE r.series_id = $1 AND r.time >= e.since"
            f' AND r.time < e.until AND {condition} ORDER BY {order}) AS "{name}"'
        )
    rows = await read(
        f"WITH edges (place, since, until) AS (VALUES {edges})"
        f" SELECT e.place, {', '.join(columns)} FROM edges e",
        series_id,
        *(edge for both in slices for edge in both),
    )
    return {slices[row.pop("place")]: row for row in rows}

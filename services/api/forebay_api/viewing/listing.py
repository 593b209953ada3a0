"""The series that a caller may see, with the time that their visible rows span."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from forebay.clearance import Clearance
from forebay.errors import NotFoundError
from forebay.jobs import printable
from forebay.ledger.queries import find_entry
from forebay.paging import Page, Paged
from forebay.store.database import Database, Read, Row, as_time
from forebay_api.series_names import Named

Holding = Literal["readings", "grids"]
MAX_ID = 2**31 - 1
NAMES = "s.location, s.variable, s.qualifiers, s.member, s.forecast_time, s.unit"

_ORDER = "s.location, s.variable, s.id"
_WORDS = (
    "lower(s.location || ' ' || s.variable || ' ' || COALESCE(s.qualifiers, '')"
    " || ' ' || COALESCE(s.member, ''))"
)


class Series(Named):
    id: int
    first_time: datetime
    last_time: datetime


class SeriesFilter(Paged):
    search: str = Field("", max_length=200, description="Words that are all in its names.")
    job: str | None = Field(None, description="Only those to which this job gave values.")
    kind: Holding = "readings"


def is_visible(caller: Clearance) -> str:
    """An SQL condition on a stored row `r`. As a subquery, it cannot change the order of a scan."""
    if caller.level is None:
        return "TRUE"
    return f"(SELECT {caller.admits('v.privacy')} FROM jobs v WHERE v.rank = r.job)"


def with_times(row: Row) -> Row:
    return {name: as_time(value) if name.endswith("time") else value for name, value in row.items()}


async def list_series(db: Database, caller: Clearance, wanted: SeriesFilter) -> Page[Series]:
    words = printable(wanted.search).split()
    conditions = [
        f"replace({_WORDS}, lower(${number}), '') <> {_WORDS}"
        for number in range(1, len(words) + 1)
    ]
    if wanted.job:
        job_rank = (await find_entry(db, wanted.job, caller)).rank
        conditions.append(
            "s.id IN (SELECT COALESCE(f.shown_id, f.id) FROM spans p JOIN series f"
            f" ON f.id = p.key_id WHERE p.job = {job_rank} AND p.kind = '{wanted.kind}')"
        )
    if wanted.cursor:
        shown = _is_shown(caller, wanted.kind)
        start = f"SELECT {_ORDER} FROM series s WHERE s.id = {int(wanted.cursor)} AND {shown}"
        conditions.append(f"({_ORDER}) >= ({start})")
    chosen = " AND ".join(["TRUE", *conditions])
    found = await _series(db.read, caller, wanted.kind, chosen, wanted.limit + 1, *words)
    return Page[Series].of(found, wanted, lambda series: series.id)


async def find_series(read: Read, caller: Clearance, series_id: int, kind: Holding) -> Series:
    for series in await _series(read, caller, kind, "s.id = $1", 1, series_id):
        return series
    raise NotFoundError(f"There is no series {series_id} with {kind}.")


async def _series(
    read: Read, caller: Clearance, kind: Holding, chosen: str, limit: int, *values: object
) -> list[Series]:
    page = f"WHERE {chosen} AND {_is_shown(caller, kind)} ORDER BY {_ORDER} LIMIT {limit}"
    rows = await read(
        f"SELECT s.id, {NAMES}, {_end(caller, kind, 'ASC')} AS first_time,"
        f" {_end(caller, kind, 'DESC')} AS last_time"
        f" FROM (SELECT * FROM series s {page}) s ORDER BY {_ORDER}",
        *values,
    )
    return [Series(**with_times(row)) for row in rows]


def _end(caller: Clearance, kind: Holding, direction: str) -> str:
    return (
        f"(SELECT r.time FROM {kind}_rows r WHERE r.series_id = s.id AND {is_visible(caller)}"
        f" ORDER BY r.time {direction} LIMIT 1)"
    )


def _is_shown(caller: Clearance, kind: Holding) -> str:
    has_rows = f"{_end(caller, kind, 'ASC')} IS NOT NULL"
    if caller.level is None:
        return f"s.role IS NULL AND {has_rows}"
    # Spans tell that a series is hidden without a look at each of its rows.
    span = (
        f"SELECT 1 FROM spans r WHERE r.key_id = f.id AND r.kind = '{kind}'"
        f" AND {is_visible(caller)} ORDER BY r.last_time LIMIT 1"
    )
    spans = f"SELECT max(({span})) FROM series f WHERE f.id = s.id OR f.shown_id = s.id"
    return f"s.role IS NULL AND CASE WHEN ({spans}) = 1 THEN {has_rows} ELSE FALSE END"

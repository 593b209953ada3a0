"""The grids that a caller may see."""

from datetime import datetime

from pydantic import BaseModel, Field

from forebay.clearance import Clearance
from forebay.errors import NotFoundError
from forebay.store.database import EPOCH, MICROSECOND, Read, Row, as_time
from forebay_api.series_names import Named
from forebay_api.viewing.listing import MAX_ID, NAMES, with_times

#: A grid's series, time in microseconds, job rank and line. The time is within years 1 to 9999.
GRID_ID = r"^[0-9]{1,9}_(-?[0-5]?[0-9]{1,16}|1?[0-9]{17}|2[0-4][0-9]{16})_[0-9]{1,18}_[0-9]{1,9}$"

_KEY = "r.series_id, r.time, r.job, r.line"
_GRIDS = f"""
SELECT {_KEY}, {NAMES}, r.row_count, r.column_count, r.west, r.north, r.cell_width, r.cell_height,
    r.crs, j.id AS job_id, j.file {{}}
FROM grids_rows r JOIN series s ON s.id = r.series_id JOIN jobs j ON j.rank = r.job WHERE {{}}
"""
_OUTRANKING = """
SELECT 1 FROM grids_rows o JOIN jobs k ON k.rank = o.job
WHERE (o.series_id, o.time, o.row_count, o.column_count, o.west, o.north, o.cell_width)
    = (r.series_id, r.time, r.row_count, r.column_count, r.west, r.north, r.cell_width)
AND CASE WHEN k.yields THEN -k.rank ELSE k.rank END
    > CASE WHEN j.yields THEN -j.rank ELSE j.rank END
"""


class Grid(Named):
    id: str
    series_id: int
    time: datetime
    row_count: int
    column_count: int
    west: float
    north: float
    cell_width: float
    cell_height: float
    crs: str | None
    job_id: str
    file: str
    line: int


class GridPage(BaseModel):
    items: list[Grid]
    next: str | None


class GridFilter(BaseModel):
    series: int | None = Field(None, ge=1, le=MAX_ID, description="From `/series?kind=grids`.")
    job: str | None = Field(None, description="This job's, even where another's replace them.")
    cursor: str | None = Field(None, pattern=GRID_ID, description="A page's `next`.")
    limit: int = Field(100, ge=1, le=1000)


async def list_grids(
    read: Read, caller: Clearance, wanted: GridFilter, job_rank: int | None
) -> GridPage:
    conditions = [caller.admits("j.privacy")]
    if job_rank is None:
        conditions.append(f"NOT EXISTS ({_OUTRANKING} AND {caller.admits('k.privacy')})")
    else:
        spans = f"SELECT key_id FROM spans WHERE job = {job_rank} AND kind = 'grids'"
        conditions.append(f"r.job = {job_rank} AND r.series_id IN ({spans})")
    if wanted.series:
        conditions.append(f"r.series_id = {wanted.series}")
    if wanted.cursor:
        conditions.append(f"({_KEY}) >= ($1, $2, $3, $4)")
    chosen = f"{' AND '.join(conditions)} ORDER BY {_KEY} LIMIT {wanted.limit + 1}"
    rows = await read(_GRIDS.format("", chosen), *(_key(wanted.cursor) if wanted.cursor else ()))
    grids = [_grid(row) for row in rows]
    following = grids.pop().id if len(grids) > wanted.limit else None
    return GridPage(items=grids, next=following)


async def find_grid(read: Read, caller: Clearance, grid_id: str) -> tuple[Grid, bytes]:
    """With its packed cells."""
    chosen = f"({_KEY}) = ($1, $2, $3, $4) AND {caller.admits('j.privacy')}"
    for row in await read(_GRIDS.format(", r.cells", chosen), *_key(grid_id)):
        return _grid(row), row["cells"]
    raise NotFoundError(f"There is no grid {grid_id}.")


def _key(grid_id: str) -> tuple[int, datetime, int, int]:
    series, time, job, line = map(int, grid_id.split("_"))
    return series, as_time(time), job, line


def _grid(row: Row) -> Grid:
    row = with_times(row)
    key = (row["series_id"], (row["time"] - EPOCH) // MICROSECOND, row["job"], row["line"])
    return Grid(id="_".join(map(str, key)), **row)

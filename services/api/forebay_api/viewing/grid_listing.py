"""The grids that a caller may see."""

from datetime import datetime

from pydantic import Field

from forebay.clearance import Clearance
from forebay.errors import NotFoundError
from forebay.ledger.queries import find_entry
from forebay.paging import Page, Paged, cursor_field
from forebay.store.database import EPOCH, MICROSECOND, Database, Read, Row, as_time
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
_OUTRANKED = """
SELECT 1 FROM outranked_grids o WHERE (o.series_id, o.time, o.job, o.line, o.west, o.north)
    = (r.series_id, r.time, r.job, r.line, r.west, r.north)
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


class GridFilter(Paged):
    series: int | None = Field(None, ge=1, le=MAX_ID, description="From `/series?kind=grids`.")
    job: str | None = Field(None, description="This job's, even where another's replace them.")
    cursor: str | None = cursor_field(GRID_ID)


async def list_grids(db: Database, caller: Clearance, wanted: GridFilter) -> Page[Grid]:
    conditions = [caller.admits("j.privacy")]
    if not wanted.job:
        conditions.append(f"NOT EXISTS ({_OUTRANKED} AND {caller.admits('o.rival_privacy')})")
    else:
        job_rank = (await find_entry(db, wanted.job, caller)).rank
        spans = f"SELECT key_id FROM spans WHERE job = {job_rank} AND kind = 'grids'"
        conditions.append(f"r.job = {job_rank} AND r.series_id IN ({spans})")
    if wanted.series:
        conditions.append(f"r.series_id = {wanted.series}")
    if wanted.cursor:
        conditions.append(f"({_KEY}) >= ($1, $2, $3, $4)")
    chosen = f"{' AND '.join(conditions)} ORDER BY {_KEY} LIMIT {wanted.limit + 1}"
    rows = await db.read(_GRIDS.format("", chosen), *(_key(wanted.cursor) if wanted.cursor else ()))
    return Page[Grid].of([_grid(row) for row in rows], wanted, lambda grid: grid.id)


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

"""The jobs that an export's rows may come from."""

import polars as pl

from forebay.clearance import Clearance
from forebay.errors import NotFoundError
from forebay.export.columns import TEXT
from forebay.store.database import Transaction

_RELATED = """
WITH RECURSIVE family (id, chain, duplicate_of) AS (
    SELECT id, chain, duplicate_of FROM jobs WHERE id = $1
    UNION SELECT j.id, j.chain, j.duplicate_of
    FROM family f JOIN jobs j ON j.parent_id = f.id OR j.id = f.duplicate_of
)
SELECT rank FROM jobs WHERE id IN (SELECT id FROM family)
UNION SELECT rank FROM jobs WHERE chain IN (SELECT chain FROM family)
"""


async def ranks_of(scan: Transaction, job_id: str | None, caller: Clearance) -> list[int] | None:
    """Of the job, its members, what it is a duplicate of, and all versions of a grown file."""
    if job_id is None:
        return None
    sql = f"SELECT 1 FROM jobs j WHERE id = $1 AND {caller.admits_job('j')}"
    if not await scan.execute(sql, job_id):
        raise NotFoundError(f"There is no job {job_id!r}.")
    return [row["rank"] for row in await scan.execute(_RELATED, job_id)]


async def sources(scan: Transaction, ranks: list[int] | None, caller: Clearance) -> pl.DataFrame:
    """By rank. A row may be less private than its job, whose name is then withheld."""
    shown = caller.admits_job("j")
    sql = (
        f"SELECT rank, CASE WHEN {shown} THEN id END, CASE WHEN {shown} THEN file END, privacy"
        f" FROM jobs j WHERE {'TRUE' if ranks is None else 'rank = ANY($1)'} ORDER BY rank"
    )
    columns = {"job": pl.Int64(), "job_id": TEXT, "file": TEXT, "job_privacy": TEXT}
    return await scan.frame(sql, columns, *([] if ranks is None else [ranks]))


def looked_up(rows: pl.DataFrame, by: str, table: pl.DataFrame) -> pl.DataFrame:
    """Adds the columns of `table`, which is sorted by `by` and has each row's."""
    return rows.hstack(table.drop(by)[table[by].search_sorted(rows[by])])

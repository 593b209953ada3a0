"""Kept files that no job names: a process died before recording them, or a backup needed them.

They are noted beforehand. To judge by absence from the ledger alone would empty the blob store
whenever a home was pointed at another database, or at an older backup.
Whoever deletes the note decides: the job that names the file, or the sweep that removes it.
"""

import asyncio
import contextlib
import json
import time
from datetime import timedelta
from functools import partial

from forebay.blobs import Snapshot, names_in
from forebay.errors import OutageError
from forebay.runtime import Runtime, through_outages
from forebay.store.database import Transaction

GRACE = timedelta(days=1)
#: In the home, for as long as a backup takes.
BACKUP_MARKER = "backing-up"


async def keep(runtime: Runtime, *snapshots: Snapshot) -> None:
    """Unless a job comes to name one, it is removed after a day."""
    await note_kept(runtime, names_in(*snapshots))
    await asyncio.to_thread(runtime.blobs.keep, *snapshots)


async def note_kept(runtime: Runtime, names: list[str]) -> None:
    if names:
        await runtime.db.execute(
            "INSERT INTO newly_kept SELECT value, $2, clock_timestamp()"
            " FROM unnest(CAST($1 AS TEXT[])) AS listed (value) WHERE TRUE"
            " ON CONFLICT (name) DO UPDATE SET noted_at = excluded.noted_at",
            *(names, runtime.blobs.site),
        )


async def take_over(transaction: Transaction, names: list[str]) -> None:
    """For the transaction in which a job comes to name these files."""
    sql = "DELETE FROM newly_kept WHERE name = ANY($1) RETURNING name"
    if len(await transaction.execute(sql, names)) < len(set(names)):
        raise OutageError("A file waited over a day to be recorded, so it has to be taken again.")


def is_backing_up(runtime: Runtime) -> bool:
    """Then a copy of the database may name files that the ledger has let go of since."""
    with contextlib.suppress(FileNotFoundError):
        since = (runtime.settings.home / BACKUP_MARKER).stat().st_mtime
        return time.time() - since < GRACE.total_seconds()
    return False


async def remove_spare(runtime: Runtime, names: list[str]) -> None:
    """The ledger has let go of them, so an outage is waited out here: nobody would try again."""
    if names and is_backing_up(runtime):
        await through_outages(partial(note_kept, runtime, names))
        return
    for name in names:
        await through_outages(partial(asyncio.to_thread, runtime.blobs.remove_file, name))


async def remove_orphans(runtime: Runtime) -> None:
    db, old = runtime.db, "newly_kept WHERE site = $1 AND noted_at < $2"
    values = (runtime.blobs.site, await db.now() - GRACE)
    naming = "SELECT 1 FROM jobs WHERE id = name AND bytes_kept_by IS NULL"
    sql = f"SELECT name FROM {old} AND NOT EXISTS ({naming})"
    if names := {row["name"] for row in await db.read(sql, *values)}:
        for job in await db.read("SELECT companions FROM jobs WHERE companions <> '[]'"):
            names -= {one["snapshot"] for one in json.loads(job["companions"])}
    for name in names:
        # The lock makes whoever would keep a file under this name again wait until it has gone.
        async with db.transaction() as transaction:
            sql = f"DELETE FROM {old} AND name = $3 RETURNING name"
            if await transaction.execute(sql, *values, name):
                await asyncio.to_thread(runtime.blobs.remove_file, name)
    await db.execute(f"DELETE FROM {old}", *values)

"""Recognises a file that is already loaded as it would be now, without copying or parsing it."""

import asyncio
import hashlib
import secrets
from collections.abc import Mapping
from pathlib import Path

from forebay.jobs import Status
from forebay.ledger.arrival import Arrival
from forebay.ledger.entry import Entry
from forebay.ledger.new_job import insert_job
from forebay.ledger.queries import find_entry
from forebay.runtime import Runtime
from forebay.store.database import Database
from forebay.tables.moves import MOVED_FROM
from forebay.tables.stored import is_still_loaded

_JOBS_LOOKED_AT = 50


async def earlier_load(
    runtime: Runtime, arrival: Arrival, path: str, size: int, *, or_undone: bool = False
) -> list[str]:
    """The job that loaded these bytes with these settings, then those of its members. Or none.

    With `or_undone`, a load that the user has undone counts too, whatever its settings were.
    """
    statuses = [Status.COMMITTED, Status.DUPLICATE, *([Status.UNDONE] if or_undone else [])]
    rows = await runtime.db.read(
        "SELECT * FROM jobs WHERE origin = $1 AND site = $2 AND NOT dry_run"
        " AND status = ANY($4) ORDER BY rank DESC LIMIT $3",
        *(arrival.origin, runtime.blobs.site, _JOBS_LOOKED_AT, statuses),
    )
    entries = (Entry(**row) for row in rows)
    target = _target(arrival.file, arrival.settings)
    last = next((one for one in entries if _target(one.file, _given(one)) == target), None)
    if not last or last.size != size or last.companions:
        return []
    earlier = await find_entry(runtime.db, last.duplicate_of) if last.duplicate_of else last
    # The file that this one was a copy of may be changing in this very run.
    if earlier.file != last.file:
        return []
    loads = [earlier.id]
    if earlier.archive:
        sql = "SELECT COALESCE(duplicate_of, id) AS id FROM jobs WHERE parent_id = $1"
        loads = [row["id"] for row in await runtime.db.read(sql, earlier.id)]
    undone = await undone_by_user(runtime.db, loads) if or_undone else set()
    is_alike = _is_alike(_given(last), arrival.settings, is_archive=bool(earlier.archive))
    if not is_alike and not (undone and undone.issuperset(loads)):
        return []
    for job_id in loads:
        if job_id not in undone and not await is_still_loaded(runtime.db, job_id):
            return []
    if await asyncio.to_thread(_sha256, path) != earlier.sha256:
        return []
    return list(dict.fromkeys([earlier.id, *loads]))


async def undone_by_user(db: Database, job_ids: list[str]) -> set[str]:
    """Not those that a drop or a reset has left `undone`."""
    rows = await db.read(
        "SELECT id FROM jobs j WHERE id = ANY($1) AND status = 'undone' AND 'undo' ="
        " (SELECT action FROM changes c WHERE c.job_id = j.id AND action IN ('load', 'undo')"
        "  ORDER BY c.id DESC LIMIT 1)",
        job_ids,
    )
    return {row["id"] for row in rows}


async def receive_duplicate(runtime: Runtime, arrival: Arrival, twin: str) -> str:
    """Make a job that has already ended, and shares its twin's snapshot. Returns its id."""
    job_id, earlier = secrets.token_hex(8), await find_entry(runtime.db, twin)
    same = {"site", "origin", "file", "sha256", "size", "importers", "parsed_with"}
    columns = earlier.model_dump(include=same) | {
        "id": job_id,
        "status": Status.DUPLICATE,
        "duplicate_of": twin,
        "bytes_kept_by": twin,
        "folder_settings": {},
        "settings": arrival.settings,
        "answers": {},
        "dry_run": False,
        "received_by": arrival.who,
    }
    async with runtime.db.transaction() as transaction:
        await insert_job(transaction, columns)
    await runtime.announce(job_id, Status.DUPLICATE)
    return job_id


def _given(entry: Entry) -> dict[str, str]:
    return entry.folder_settings | entry.settings


def _target(file: str, settings: Mapping[str, str]) -> tuple[str | None, ...]:
    return file, settings.get("domain"), settings.get("table")


def _is_alike(before: Mapping[str, str], now: Mapping[str, str], *, is_archive: bool) -> bool:
    keys = {*before, *now} - {"buffer", "page", "reset", "run", MOVED_FROM}
    if not is_archive:
        keys.discard("pattern")
    # What was loaded in full also serves a sloppy load, but not the other way round.
    if "sloppy" in now:
        keys.discard("sloppy")
    return all(before.get(key) == now.get(key) for key in keys)


def _sha256(path: str) -> str | None:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None

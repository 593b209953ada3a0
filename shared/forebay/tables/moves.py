"""Tells a file that was moved from another site's equal file, by whether the first is still there.

Only the process that takes a file in can see its disk, so the answer travels with the job.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from forebay.blobs import Snapshot
from forebay.ledger.arrival import Arrival, Refusal
from forebay.ledger.entry import MAX_ORIGIN_LENGTH
from forebay.runtime import Runtime
from forebay.tables.routes import gathering_tables

#: A setting that only Forebay gives: jobs that had these bytes, at paths that no longer do.
MOVED_FROM = "moved_from"


async def with_moves(
    runtime: Runtime, files: Sequence[tuple[Arrival, Snapshot | Refusal]]
) -> list[tuple[Arrival, Snapshot | Refusal]]:
    """The same, with that setting where there are any."""
    hashes = {
        arrival.origin: taken.sha256
        for arrival, taken in files
        if isinstance(taken, Snapshot) and _may_have_moved(arrival)
    }
    gone = await _gone_copies(runtime, set(hashes.values())) if hashes else {}

    def told(arrival: Arrival) -> Arrival:
        if job_ids := gone.get(hashes.get(arrival.origin, "")):
            return replace(arrival, settings=arrival.settings | {MOVED_FROM: ",".join(job_ids)})
        return arrival

    return [(told(arrival), taken) for arrival, taken in files]


def _may_have_moved(arrival: Arrival) -> bool:
    folder = arrival.folder
    gathers = bool(gathering_tables((folder.settings if folder else {}) | arrival.settings))
    # Where Forebay itself moves files away, that one has gone says nothing.
    return gathers and _is_path(arrival.origin or "") and not (folder and folder.backup)


async def _gone_copies(runtime: Runtime, hashes: set[str]) -> dict[str, list[str]]:
    """By hash. A duplicate has no rows that could move."""
    copies = await runtime.db.read(
        "SELECT sha256, size, origin, max(id) AS id FROM jobs WHERE sha256 = ANY($1) AND site = $2"
        " AND origin IS NOT NULL AND parent_id IS NULL AND attempt_of IS NULL AND NOT dry_run"
        " AND (status <> 'duplicate' OR archive IS NOT NULL) GROUP BY sha256, size, origin",
        *(list(hashes), runtime.blobs.site),
    )
    gone = defaultdict(list)
    looked_for = (one for one in copies if _has_gone(one["origin"], one["size"]))
    for one in await asyncio.to_thread(list, looked_for):
        gone[one["sha256"]].append(one["id"])
    return gone


def _is_path(origin: str) -> bool:
    """Not an address, nor a path that had to be escaped or cut."""
    return origin.startswith("/") and "\\" not in origin and len(origin) <= MAX_ORIGIN_LENGTH


def _has_gone(origin: str, size: int) -> bool:
    try:
        return _is_path(origin) and Path(origin).stat().st_size != size
    except OSError as problem:
        return isinstance(problem, FileNotFoundError | NotADirectoryError)

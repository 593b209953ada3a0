"""Tells a file that was moved from another site's equal file, by whether the first is still there.

Only the process that takes a file in can see its disk, so the answer travels with the job.
"""

import asyncio
from pathlib import Path

from forebay.blobs import Snapshot
from forebay.folders import Folder
from forebay.ledger.entry import MAX_ORIGIN_LENGTH
from forebay.runtime import Runtime

#: A setting that only Forebay gives: jobs that had these bytes, at paths that no longer do.
MOVED_FROM = "moved_from"


async def moved_from(
    runtime: Runtime, origin: str | None, folder: Folder | None, snapshot: Snapshot
) -> dict[str, str]:
    """The setting, if there are any."""
    # Where Forebay itself moves files away, that one has gone says nothing.
    if not origin or not _is_path(origin) or (folder and folder.backup):
        return {}
    copies = await runtime.db.read(
        "SELECT origin, max(id) AS id FROM jobs WHERE sha256 = $1 AND site = $2 AND origin <> $3"
        " AND parent_id IS NULL AND attempt_of IS NULL AND NOT dry_run GROUP BY origin",
        *(snapshot.sha256, runtime.blobs.site, origin),
    )

    def gone() -> list[str]:
        return [one["id"] for one in copies if _has_gone(one["origin"], snapshot.size)]

    job_ids = await asyncio.to_thread(gone) if copies else []
    return {MOVED_FROM: ",".join(job_ids)} if job_ids else {}


def _is_path(origin: str) -> bool:
    """Not an address, nor a path that had to be escaped or cut."""
    return origin.startswith("/") and "\\" not in origin and len(origin) <= MAX_ORIGIN_LENGTH


def _has_gone(origin: str, size: int) -> bool:
    try:
        return _is_path(origin) and Path(origin).stat().st_size != size
    except OSError as problem:
        return isinstance(problem, FileNotFoundError | NotADirectoryError)

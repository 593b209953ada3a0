"""Removes the kept files, source pages and reports of old jobs that no stored row leads to."""

import asyncio
import contextlib
from collections import defaultdict

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from forebay.durations import Duration
from forebay.jobs import Member
from forebay.ledger.changes import record_change
from forebay.ledger.entry import Companion
from forebay.ledger.orphans import is_backing_up
from forebay.ledger.queries import IS_MENDED
from forebay.runtime import Runtime
from forebay.store.database import Read, Row

MAX_LISTED = 1000

_COMPANIONS = TypeAdapter(list[Companion])
# The earlier versions of a grown file are superseded, but the rows that they brought are theirs.
_IN_FORCE = "SELECT 1 FROM jobs c WHERE c.chain = {} AND c.status NOT IN ('superseded', 'undone')"
_OLD_AND_WITHOUT_ROWS = f"""
SELECT id, file, status, companions FROM jobs j
WHERE site = $1 AND changed_at < $2 AND reported AND pruned_at IS NULL AND attempt IS NULL
AND status IN ('rejected', 'unmatched', 'failed', 'duplicate', 'checked', 'superseded', 'undone')
AND NOT EXISTS (SELECT 1 FROM spans WHERE job = j.rank)
AND NOT EXISTS (SELECT 1 FROM table_loads WHERE job = j.rank)
AND NOT EXISTS (SELECT 1 FROM graph_releases WHERE job = j.rank)
AND NOT (status = 'superseded' AND EXISTS ({_IN_FORCE.format("j.chain")}))
AND ({IS_MENDED} OR NOT EXISTS (
    SELECT 1 FROM jobs n WHERE n.id = j.superseded_by AND EXISTS ({_IN_FORCE.format("n.chain")})
))
ORDER BY rank"""


class Pruning(BaseModel):
    model_config = ConfigDict(extra="forbid")

    older_than: Duration = Field(description="Since a job ended.", examples=["90d"])
    dry_run: bool = False


class Pruned(BaseModel):
    dry_run: bool
    job_count: int
    bytes: int = Field(description="The size of their kept files.")
    jobs: list[Member] = Field(description="The oldest 1,000.")


async def prune(runtime: Runtime, wanted: Pruning, who: str) -> Pruned:
    """The ledger is told first, so a job never counts on a file that is gone."""
    db, site, dry_run = runtime.db, runtime.blobs.site, wanted.dry_run
    now = await db.now()
    before = now - wanted.older_than
    if dry_run:
        async with db.snapshot() as read:
            jobs = await _unneeded(read, site, await read(_OLD_AND_WITHOUT_ROWS, site, before))
    else:
        async with db.transaction() as transaction:
            # The locks keep a retry from starting between the choice and the mark.
            old = await transaction.execute(f"{_OLD_AND_WITHOUT_ROWS} FOR UPDATE", site, before)
            if jobs := await _unneeded(transaction.execute, site, old):
                sql = "UPDATE jobs SET pruned_at = $2, pruning = TRUE WHERE id = ANY($1)"
                await transaction.execute(sql, [job["id"] for job in jobs], now)
                details = {"older_than": str(wanted.older_than), "jobs": len(jobs)}
                await record_change(transaction, who, "prune", "kept files", details)
    size = await asyncio.to_thread(_size, runtime, jobs)
    if not dry_run:
        await finish_pruning(runtime)
    listed = [Member(**job) for job in jobs[:MAX_LISTED]]
    return Pruned(dry_run=dry_run, job_count=len(jobs), bytes=size, jobs=listed)


async def finish_pruning(runtime: Runtime) -> None:
    """Remove the files of the jobs that are marked. Safe to repeat after a crash."""
    sql = "SELECT id, companions FROM jobs WHERE pruning AND site = $1"
    if (jobs := await runtime.db.read(sql, runtime.blobs.site)) and not is_backing_up(runtime):
        await asyncio.to_thread(_remove_files, runtime, jobs)
        sql = "UPDATE jobs SET pruning = FALSE WHERE id = ANY($1)"
        await runtime.db.execute(sql, [job["id"] for job in jobs])


async def _unneeded(read: Read, site: str, old: list[Row]) -> list[Row]:
    """Those of `old` that no job which stays depends on."""
    if not old:
        return []
    needs: dict[str, list[str]] = defaultdict(list)
    for job in await read(
        "SELECT id, bytes_kept_by, parent_id, attempt_of FROM jobs WHERE site = $1"
        " AND pruned_at IS NULL AND COALESCE(bytes_kept_by, parent_id, attempt_of) IS NOT NULL",
        site,
    ):
        if job["bytes_kept_by"]:
            needs[job["id"]].append(job["bytes_kept_by"])
        # A retry takes an archive and its members together. An attempt shares its job's files.
        for kin in filter(None, (job["parent_id"], job["attempt_of"])):
            needs[job["id"]].append(kin)
            needs[kin].append(job["id"])
    going = {job["id"] for job in old}
    staying = list(needs.keys() - going)
    while staying:
        needed = going.intersection(needs[staying.pop()])
        going -= needed
        staying += needed
    return [job for job in old if job["id"] in going]


def _snapshots(jobs: list[Row]) -> list[str]:
    beside = (one for job in jobs for one in _COMPANIONS.validate_json(job["companions"]))
    return [*(job["id"] for job in jobs), *(one.snapshot for one in beside)]


def _size(runtime: Runtime, jobs: list[Row]) -> int:
    size = 0
    for name in _snapshots(jobs):
        with contextlib.suppress(FileNotFoundError):
            size += runtime.blobs.size_of(name)
    return size


def _remove_files(runtime: Runtime, jobs: list[Row]) -> None:
    job_ids = {job["id"] for job in jobs}
    for name in _snapshots(jobs):
        runtime.blobs.remove_file(name)
    runtime.blobs.remove_pages(job_ids)
    for report in runtime.settings.reports.glob("*.txt"):
        if report.stem.rpartition(".")[2] in job_ids:
            report.unlink(missing_ok=True)

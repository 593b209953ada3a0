"""Asking for a job to be retried or undone. The stages do the work."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Mapping

from forebay.clearance import UNLIMITED, Clearance
from forebay.errors import WrongStateError
from forebay.file_settings import check_file_settings
from forebay.jobs import NEEDS_ATTENTION, Status
from forebay.ledger.attempts import give_up, locked_entry, show_attempt
from forebay.ledger.changes import local_user, record_change
from forebay.ledger.entry import WITHIN, Entry
from forebay.ledger.new_job import insert_job
from forebay.ledger.queries import IS_MENDED, JobFilter, find_entry, job_conditions
from forebay.ledger.resume import check_kept, resume_or_refuse, todays_settings
from forebay.runtime import Runtime
from forebay.store.database import Database, Transaction

JOBS_AT_ONCE = 200

_SHARED = (
    *("site", "folder", "file", "sha256", "size", "companions"),
    *("folder_settings", "settings", "answers", "privacy", "expected_privacy", "row_privacy"),
)
#: They were for the command that loaded the file, and for the table as it was then.
_OF_THE_FIRST_LOAD = ("reset", "sloppy")
_NEVER_TO_COME_BACK = (
    "UPDATE jobs SET status = 'undone', duplicate_of = NULL, superseded_by = NULL"
    " WHERE id = $1 AND status IN ('superseded', 'duplicate', 'undone')"
)

#: What became of a job, or of an archive's members. A member is known by its archive.
_HOLDERS = """
WITH RECURSIVE later AS (
    SELECT id, parent_id, status, superseded_by FROM jobs WHERE id = $1 OR parent_id = $1
    UNION SELECT j.id, j.parent_id, j.status, j.superseded_by
    FROM later JOIN jobs j ON j.id = later.superseded_by WHERE later.status = 'superseded'
)
SELECT id, parent_id, status FROM later WHERE status IN ('committed', 'superseded') ORDER BY id
"""


async def retry(
    runtime: Runtime, job_id: str, settings: Mapping[str, object], who: str = ""
) -> str:
    """Run the kept file again, with its folder's present settings and any others given.

    Returns the job to follow, which for an earlier version of a grown file is the last.
    """
    entry = await _idle_job(runtime.db, job_id)
    if entry.undoes:
        raise WrongStateError(f"Job {job_id} was to undo job {entry.attempt_of}. Undo that again.")
    check_kept(runtime, entry)
    entry.refuse_if_pruned()
    if not entry.can_retry:
        raise WrongStateError(f"Job {job_id} was a dry run, so its file is not kept.")
    checked, who = await asyncio.to_thread(check_file_settings, settings), who or local_user()
    if entry.archive:
        members = JobFilter(parent=entry.id, status=[Status.COMMITTED])
        async for member in matching(runtime.db, members, UNLIMITED):
            await _retry_committed(runtime, await find_entry(runtime.db, member), checked, who)
    if entry.status == Status.COMMITTED and not entry.archive:
        await _retry_committed(runtime, entry, checked, who)
    else:
        await resume_or_refuse(runtime, entry, checked, {}, who)
    return entry.attempt_of or entry.id


async def undo(runtime: Runtime, job_id: str, who: str = "", caller: Clearance = UNLIMITED) -> str:
    """Have a job's rows taken out, or give an attempt up. Returns the job to follow."""
    entry, who = await _idle_job(runtime.db, job_id), who or local_user()
    await _refuse_if_replaced(runtime.db, entry, caller)
    if not entry.can_undo:
        twin = f" They are those of job {entry.duplicate_of}." if entry.duplicate_of else ""
        raise WrongStateError(f"Job {job_id} is {entry.status}, so it has no rows to undo.{twin}")
    check_kept(runtime, entry)
    if not entry.attempt_of:
        await _start(runtime, entry, who, {}, status=Status.WRITING, undoes=True)
        return entry.id
    async with runtime.db.transaction() as transaction:
        if not await give_up(transaction, entry.id):
            raise _changed(entry)
        await show_attempt(transaction, entry, pending=True)
        if entry.for_undo:
            await transaction.execute(_NEVER_TO_COME_BACK, entry.attempt_of)
        await record_change(transaction, who, "give up", entry.file, {}, entry.attempt_of)
    await runtime.announce(entry.id, Status.SUPERSEDED)
    return entry.attempt_of


async def matching(db: Database, wanted: JobFilter, caller: Clearance) -> AsyncIterator[str]:
    """The jobs to retry, oldest first. Undone ones, and the like, only if their status is named.

    An archive is passed over, since its members match by themselves. So is a mended job.
    """
    statuses = wanted.status or [Status.COMMITTED, *NEEDS_ATTENTION]
    where, values = job_conditions(wanted.model_copy(update={"status": statuses}), caller)
    (newest,) = await db.read("SELECT COALESCE(max(rank), 0) AS rank FROM jobs")
    # An attempt stands for its job only where that does not match by itself.
    once = "AND attempt_of IS NULL" if Status.COMMITTED in statuses else ""
    after = 0
    while rows := await db.read(
        f"SELECT id, rank FROM jobs j WHERE {where} {once} AND archive IS NULL AND NOT dry_run"
        f" AND pruned_at IS NULL AND rank > {after} AND rank <= {newest['rank']}"
        f" AND NOT {IS_MENDED} ORDER BY rank LIMIT {JOBS_AT_ONCE}",
        *values,
    ):
        for row in rows:
            yield row["id"]
        after = rows[-1]["rank"]


async def new_attempt(
    transaction: Transaction, job: Entry, who: str, **columns: object
) -> list[Entry]:
    """For a locked job. Returns the jobs to announce after the commit."""
    changed = []
    if job.attempt and await give_up(transaction, job.attempt.id):
        changed.append(await locked_entry(transaction, job.attempt.id))
    own = {
        "id": secrets.token_hex(8),
        "attempt_of": job.id,
        "bytes_kept_by": job.id,
        # No version of the file, but of its folder as far as answers go.
        "origin": job.origin and job.origin + WITHIN,
        "dry_run": False,
        "received_by": who,
        "status": Status.RECEIVED,
    }
    sql = f"SELECT {', '.join(_SHARED)} FROM jobs WHERE id = $1"
    (shared,) = await transaction.execute(sql, job.id)
    attempt = await insert_job(transaction, shared | own | columns)
    await show_attempt(transaction, attempt, pending=True)
    return [*changed, attempt]


async def new_rereading(
    transaction: Transaction, job: Entry, who: str, for_undo: str | None = None
) -> list[Entry]:
    """As `new_attempt`, with the settings that gave the job's rows, whatever today's are."""
    settings = {key: job.settings[key] for key in job.settings.keys() - _OF_THE_FIRST_LOAD}
    return await new_attempt(
        transaction, job, who, settings=settings, rereads=True, for_undo=for_undo
    )


async def holder_of(db: Database, job_id: str) -> Entry:
    """The job itself or, for an earlier version of a grown file, the last, which has its rows."""
    entry = await find_entry(db, job_id)
    if entry.status != Status.SUPERSEDED:
        return entry
    sql = "SELECT * FROM jobs WHERE chain = $1 AND status = 'committed'"
    return next((Entry(**row) for row in await db.read(sql, entry.chain)), entry)


async def _idle_job(db: Database, job_id: str) -> Entry:
    entry = await holder_of(db, job_id)
    if entry.is_busy or (entry.attempt_of and entry.status not in NEEDS_ATTENTION):
        raise WrongStateError(f"Job {entry.id} is on its way. Wait until it has ended.")
    return entry


async def _refuse_if_replaced(db: Database, entry: Entry, caller: Clearance) -> None:
    """An archive stays `committed` when all its members are superseded."""
    if entry.attempt_of or not (entry.archive or entry.status == Status.SUPERSEDED):
        return
    rows = [row for row in await db.read(_HOLDERS, entry.id) if row["id"] != entry.id]
    key = "parent_id" if entry.archive else "id"
    holders = {row[key] or row["id"] for row in rows if row["status"] == Status.COMMITTED}
    if rows and entry.id not in holders:
        # They may be above a limited caller's privacy.
        shown = ", ".join(sorted(holders)) if caller.level is None else ""
        named = f" They are now those of job {shown}." if shown else ""
        raise WrongStateError(f"Job {entry.id} is superseded, so it has no rows to undo.{named}")


async def _retry_committed(runtime: Runtime, job: Entry, given: dict[str, str], who: str) -> None:
    await _start(runtime, job, who, given, **await todays_settings(runtime, job, given, {}))


async def _start(
    runtime: Runtime, seen: Entry, who: str, given: dict[str, str], **columns: object
) -> None:
    async with runtime.db.transaction() as transaction:
        job = await locked_entry(transaction, seen.id)
        if job.status != seen.status or job.is_busy:
            raise _changed(job)
        changed = await new_attempt(transaction, job, who, **columns)
        if not changed[-1].undoes:
            await record_change(transaction, who, "retry", job.file, given, job.id)
    for one in changed:
        await runtime.announce(one.id, one.status)


def _changed(entry: Entry) -> WrongStateError:
    return WrongStateError(f"Job {entry.id} has just been changed by someone else.")

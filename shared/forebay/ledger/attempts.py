"""A committed job is retried or undone by an *attempt*: a job of its own that shares its file.

So the committed job stays as it is, for readers and other commits, until the writer changes it.
An attempt that succeeds is then deleted. One that does not is there to be read or answered.
"""

from forebay.jobs import NEEDS_ATTENTION, Attempt, Status
from forebay.ledger.claims import stored
from forebay.ledger.entry import Entry
from forebay.runtime import Runtime
from forebay.store.database import Transaction


async def locked_entry(transaction: Transaction, job_id: str) -> Entry:
    (row,) = await transaction.execute("SELECT * FROM jobs WHERE id = $1 FOR UPDATE", job_id)
    return Entry(**row)


async def show_attempt(transaction: Transaction, attempt: Entry, *, pending: bool) -> None:
    """On the job that it is for."""
    shown = Attempt(
        **({} if pending else dict(attempt.remarks)),
        id=attempt.id,
        action="undo" if attempt.undoes else "retry",
        status=Status.RECEIVED if pending else attempt.status,
    )
    sql = "UPDATE jobs SET attempt = $2 WHERE id = $1"
    await transaction.execute(sql, attempt.attempt_of, stored(shown))


async def give_up(transaction: Transaction, attempt_id: str) -> bool:
    """False if it has gone on meanwhile. Announce it as superseded after the commit."""
    return bool(
        await transaction.execute(
            "UPDATE jobs SET status = 'superseded', reported = FALSE,"
            " changed_at = clock_timestamp() WHERE id = $1 AND status = ANY($2) RETURNING id",
            *(attempt_id, NEEDS_ATTENTION),
        )
    )


async def close_attempt(runtime: Runtime, attempt: Entry) -> bool:
    """For the reporter, once it has ended. Whether it is gone, and its job is reported instead."""
    assert attempt.attempt_of
    is_over = attempt.status not in NEEDS_ATTENTION
    async with runtime.db.transaction() as transaction:
        job = await locked_entry(transaction, attempt.attempt_of)
        sql = "SELECT 1 FROM jobs WHERE id = $1 AND changed_at = $2 FOR UPDATE"
        if not await transaction.execute(sql, attempt.id, attempt.changed_at):
            return is_over
        is_latest = job.attempt and job.attempt.id == attempt.id
        if is_over:
            await transaction.execute("DELETE FROM jobs WHERE id = $1", attempt.id)
        if is_latest and is_over:
            await transaction.execute(
                "UPDATE jobs SET attempt = NULL, reported = FALSE, changed_at = clock_timestamp()"
                " WHERE id = $1",
                job.id,
            )
        elif is_latest:
            await show_attempt(transaction, attempt, pending=False)
    if is_over:
        await runtime.announce(job.id, job.status)
    return is_over

"""An archive's job is `writing` while any member is on its way, and then ends as they did."""

from collections.abc import Mapping

from forebay.findings import Findings
from forebay.jobs import (
    AT_FAULT,
    MAX_FINDINGS,
    ON_ITS_WAY,
    SUCCEEDED,
    Archive,
    Member,
    Remarks,
    Status,
)
from forebay.ledger.claims import stored
from forebay.ledger.entry import Entry
from forebay.runtime import Runtime
from forebay.store.database import Transaction

_BUSY = "SELECT 1 FROM jobs WHERE parent_id = $1 AND status = ANY($2) LIMIT 1"
_NOTHING = "The archive has no member to ingest. Its job lists any that were passed over."


async def conclude(runtime: Runtime, archive_id: str) -> None:
    """End the archive's job if its members have ended. Safe to call at any time."""
    if await runtime.db.read(_BUSY, archive_id, ON_ITS_WAY):
        return
    async with runtime.db.transaction() as transaction:
        sql = "SELECT * FROM jobs WHERE id = $1 AND status = 'writing' FOR UPDATE"
        rows = await transaction.execute(sql, archive_id)
        if not rows or await transaction.execute(_BUSY, archive_id, ON_ITS_WAY):
            return
        parent = Entry(**rows[0])
        ended = {parent.id: await _end(transaction, parent)}
        # This version's members may have taken the place of all that an earlier one was held for.
        for row in await transaction.execute(
            "SELECT * FROM jobs j WHERE origin = $1 AND rank < $2 AND status = 'held'"
            " AND archive IS NOT NULL AND NOT EXISTS"
            " (SELECT 1 FROM jobs WHERE parent_id = j.id AND status = 'held') FOR UPDATE",
            *(parent.origin, parent.rank),
        ):
            ended[row["id"]] = await _end(transaction, Entry(**row))
    for job_id, status in ended.items():
        await runtime.announce(job_id, status)
    await runtime.wake_those_waiting(archive_id)


async def reopen(transaction: Transaction, archive_id: str) -> None:
    """For when a member goes round again."""
    await transaction.execute(
        "UPDATE jobs SET status = 'writing', reported = FALSE, changed_at = clock_timestamp(),"
        " superseded_by = NULL WHERE id = $1 AND NOT (status = ANY($2))",
        *(archive_id, (Status.RECEIVED, Status.PARSING)),
    )


async def _end(transaction: Transaction, parent: Entry) -> Status:
    assert parent.archive
    counted = await transaction.execute(
        "SELECT status, count(*) AS count FROM jobs WHERE parent_id = $1"
        " GROUP BY status ORDER BY status",
        parent.id,
    )
    first = await transaction.execute(
        "SELECT id, file, status FROM jobs WHERE parent_id = $1 ORDER BY rank LIMIT $2",
        *(parent.id, MAX_FINDINGS),
    )
    archive = parent.archive.model_copy()
    archive.members = [Member(**row) for row in first]
    archive.statuses = {Status(row["status"]): row["count"] for row in counted}
    status = _status(archive.statuses, dry_run=parent.dry_run)
    remarks = await _remarks(transaction, parent, archive, status)
    await transaction.execute(
        "UPDATE jobs SET status = $2, archive = $3, remarks = $4, reported = FALSE,"
        " changed_at = clock_timestamp() WHERE id = $1",
        *(parent.id, status, stored(archive), stored(remarks)),
    )
    return status


def _status(members: Mapping[Status, int], *, dry_run: bool) -> Status:
    """`held` comes first, since those members have yet to be stored."""
    for status in (Status.HELD, *AT_FAULT):
        if status in members:
            return status
    if Status.UNDONE in members and Status.COMMITTED not in members:
        return Status.UNDONE
    if len(members) <= 1:
        return next(iter(members), Status.UNMATCHED)
    return Status.CHECKED if dry_run else Status.COMMITTED


async def _remarks(
    transaction: Transaction, parent: Entry, archive: Archive, status: Status
) -> Remarks:
    findings = Findings(Remarks(warnings=parent.remarks.warnings))
    if not archive.statuses:
        findings.error(_NOTHING, rule="unmatched")
    if status in SUCCEEDED:
        return findings.remarks()
    causes = (Status.HELD,) if status == Status.HELD else AT_FAULT
    rows = await transaction.execute(
        "SELECT id, file, status FROM jobs WHERE parent_id = $1 AND status = ANY($2)"
        f" ORDER BY rank LIMIT {MAX_FINDINGS}",
        *(parent.id, causes),
    )
    for row in rows:
        if status == Status.HELD:
            own = await transaction.execute("SELECT remarks FROM jobs WHERE id = $1", row["id"])
            for one in Remarks.model_validate_json(own[0]["remarks"]).questions:
                findings.ask(one.key, f"{row['file']}: {one.message}", one.suggestion)
        else:
            findings.error(f"{row['file']} is {row['status']}: job {row['id']}.", rule="member")
    if status != Status.HELD:
        findings.error_count += sum(archive.statuses.get(one, 0) for one in causes) - len(rows)
    return findings.remarks()

"""Claiming a job, and giving it up again. Every step checks the claim's token."""

import json
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from forebay.jobs import ON_ITS_WAY, STAGES, Finding, Remarks, Status
from forebay.ledger.entry import Entry
from forebay.store.database import Database, Transaction

#: A job whose process has died so often may be the cause. A process holds one suspect at a time,
#: so the others that were cut off with it do not share its fate.
SUSPECT_INTERRUPTIONS = 2

_GIVING_BACK = (
    "UPDATE jobs SET status = $1, owner = NULL, token = NULL, progress = NULL,"
    " changed_at = clock_timestamp()"
)


class ClaimLostError(Exception):
    """The claim ran out, and the job may be another worker's now."""


async def claim(
    db: Database, job_id: str, token: str, waiting: Status, working: Status
) -> Entry | None:
    """None if the job is not waiting, or is a second suspect. Safe to repeat after an outage."""
    rows = await db.execute(
        f"{_claiming(working)}"
        " WHERE id = $1 AND (token = $5 OR status = $2 AND owner IS NULL AND (interruptions < $6"
        "  OR NOT EXISTS (SELECT 1 FROM jobs held"
        "   WHERE NOT held.reported AND held.owner = $4 AND held.interruptions >= $6)))"
        " RETURNING *",
        *(job_id, waiting, working, db.owner, token, SUSPECT_INTERRUPTIONS),
    )
    return Entry(**rows[0]) if rows else None


async def claim_small(
    db: Database, job_ids: list[str], token: str, waiting: Status, working: Status, max_size: int
) -> list[Entry]:
    """Those that are waiting, small and have given no trouble, by rank. Safe to repeat."""
    rows = await db.execute(
        f"{_claiming(working)} WHERE id = ANY($1) AND (token = $5 OR status = $2 AND owner IS NULL"
        " AND size <= $6 AND interruptions = 0 AND failures = 0) RETURNING *",
        *(job_ids, waiting, working, db.owner, token, max_size),
    )
    return sorted((Entry(**row) for row in rows), key=lambda entry: entry.rank)


async def first_waiting(db: Database, site: str, waiting: Status, most: int) -> list[str]:
    """The oldest that any worker could begin now. The sweep keeps offering the suspects."""
    rows = await db.read(
        "SELECT id FROM jobs j WHERE NOT reported AND site = $1 AND status = $2 AND owner IS NULL"
        " AND interruptions < $3 AND (archive IS NULL OR status = 'received')"
        " AND NOT EXISTS (SELECT 1 FROM jobs e WHERE e.id = j.waits_for AND e.status = ANY($4))"
        " ORDER BY rank LIMIT $5",
        *(site, waiting, SUSPECT_INTERRUPTIONS, ON_ITS_WAY, most),
    )
    return [row["id"] for row in rows]


async def give_back(db: Database, group: Sequence[Entry], waiting: Status) -> None:
    """Those of the jobs that are still held. They were claimed together."""
    await db.execute(
        f"{_GIVING_BACK} WHERE id = ANY($2) AND token = $3",
        *(waiting, [entry.id for entry in group], group[0].token),
    )


async def give_back_others(
    db: Database, tokens: list[str], waiting: Status, working: Status
) -> list[str]:
    """This process's claims at the stage, but for `tokens`. Returns the jobs' ids.

    `hand_on` does not wait for the disk, so a crash of the database can bring a claim back.
    """
    others = "status = ${} AND NOT reported AND owner = $2 AND NOT (token = ANY($3))"
    if not await db.read(f"SELECT 1 FROM jobs WHERE {others.format(1)}", working, db.owner, tokens):
        return []
    rows = await db.execute(
        f"{_GIVING_BACK} WHERE {others.format(4)} RETURNING id", waiting, db.owner, tokens, working
    )
    return [row["id"] for row in rows]


async def is_held(db: Database, entry: Entry) -> bool:
    sql = "SELECT 1 FROM jobs WHERE id = $1 AND token = $2"
    return bool(await db.read(sql, entry.id, entry.token))


def _claiming(stage: Status) -> str:
    """The times of an earlier run go, from this stage on."""
    later = STAGES[STAGES.index(stage) + 1 :]
    stamps = [f"{stage}_began = clock_timestamp(), {stage}_ended = NULL"]
    stamps += [f"{one}_began = NULL, {one}_ended = NULL" for one in later]
    if stage == Status.PARSING:
        stamps.append("queued_at = changed_at")
    claimed = "status = $3, owner = $4, token = $5, changed_at = clock_timestamp()"
    return f"UPDATE jobs SET {claimed}, {', '.join(stamps)}"


async def hand_on(
    db: Database | Transaction, entry: Entry, status: Status, **columns: object
) -> Status:
    """End the claim, leaving the job at `status` with `columns` set."""
    changes = "".join(f", {name} = ${number}" for number, name in enumerate(columns, start=4))
    if not await db.execute(
        f"{_handing_on(entry.status)}{changes} WHERE id = $1 AND token = $2 RETURNING id",
        entry.id,
        entry.token,
        status,
        *map(stored, columns.values()),
    ):
        raise ClaimLostError(entry.id)
    return status


async def hand_on_unchanged(db: Database, group: Sequence[Entry], status: Status) -> list[str]:
    """As `hand_on`, for jobs of one claim. Returns the ids of those that it still held."""
    first, job_ids = group[0], tuple(entry.id for entry in group)
    sql = f"{_handing_on(first.status)} WHERE id = ANY($1) AND token = $2 RETURNING id"
    return [row["id"] for row in await db.execute(sql, job_ids, first.token, status)]


def _handing_on(stage: Status) -> str:
    return (
        "UPDATE jobs SET status = $3, owner = NULL, token = NULL, progress = NULL,"
        f" {stage}_ended = clock_timestamp(), changed_at = clock_timestamp()"
    )


async def note_progress(db: Database, entry: Entry, share: float) -> None:
    sql = "UPDATE jobs SET progress = $3 WHERE id = $1 AND token = $2"
    await db.execute(sql, entry.id, entry.token, share)


def one_error(rule: str, message: str) -> Remarks:
    return Remarks(errors=[Finding(rule=rule, message=message)], error_count=1)


def stored(value: object) -> object:
    """Structured values are JSON text in the ledger."""
    if isinstance(value, BaseModel):
        return value.model_dump_json()
    if isinstance(value, Mapping | list):
        return json.dumps(value, sort_keys=True, default=BaseModel.model_dump)
    return value

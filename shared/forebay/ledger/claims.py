"""Claiming a job, and giving it up again. Every step checks the claim's token."""

import json
from collections.abc import Mapping

from pydantic import BaseModel

from forebay.jobs import STAGES, Finding, Remarks, Status
from forebay.ledger.entry import Entry
from forebay.store.database import Database, Transaction


class ClaimLostError(Exception):
    """The claim ran out, and the job may be another worker's now."""


async def claim(
    db: Database, job_id: str, token: str, waiting: Status, working: Status
) -> Entry | None:
    """None if the job is not waiting. Safe to repeat with the same token after an outage."""
    rows = await db.execute(
        "UPDATE jobs SET status = $3, owner = $4, token = $5, changed_at = clock_timestamp(),"
        f" {_stamps_at_start(working)}"
        " WHERE id = $1 AND (status = $2 AND owner IS NULL OR token = $5) RETURNING *",
        job_id,
        waiting,
        working,
        db.owner,
        token,
    )
    return Entry(**rows[0]) if rows else None


def _stamps_at_start(stage: Status) -> str:
    """The times of an earlier run go, from this stage on."""
    later = STAGES[STAGES.index(stage) + 1 :]
    stamps = [f"{stage}_began = clock_timestamp(), {stage}_ended = NULL"]
    stamps += [f"{one}_began = NULL, {one}_ended = NULL" for one in later]
    if stage == Status.PARSING:
        stamps.append("queued_at = changed_at")
    return ", ".join(stamps)


async def hand_on(
    db: Database | Transaction, entry: Entry, status: Status, **columns: object
) -> Status:
    """End the claim, leaving the job at `status` with `columns` set."""
    changes = "".join(f", {name} = ${number}" for number, name in enumerate(columns, start=4))
    if not await db.execute(
        "UPDATE jobs SET status = $3, owner = NULL, token = NULL, progress = NULL,"
        f" {entry.status}_ended = clock_timestamp(), changed_at = clock_timestamp(){changes}"
        " WHERE id = $1 AND token = $2 RETURNING id",
        entry.id,
        entry.token,
        status,
        *map(stored, columns.values()),
    ):
        raise ClaimLostError(entry.id)
    return status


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

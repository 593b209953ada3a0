"""Making jobs of an archive's members: all of them in one transaction, or none."""

import asyncio
import hashlib
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from forebay.blobs import Snapshot
from forebay.jobs import NEEDS_ATTENTION, ON_ITS_WAY, Status
from forebay.ledger.arrival import Arrival, Refusal
from forebay.ledger.claims import hand_on, stored
from forebay.ledger.entry import WITHIN, Entry, as_origin
from forebay.ledger.new_job import (
    MEMBER_RANKS,
    SHARE_BYTES,
    columns_of,
    expected_privacy,
    inherited_answers,
    insertion,
    starts_with,
)
from forebay.ledger.orphans import note_kept, remove_spare, take_over
from forebay.ledger.parents import conclude
from forebay.ledger.resume import restart
from forebay.runtime import Runtime
from forebay.store.database import Row, Transaction

MEMBERS_AT_ONCE = 500

_GO_AGAIN = (*NEEDS_ATTENTION, Status.DUPLICATE, Status.UNDONE)


class Staged(BaseModel):
    """Bytes that lie among the archive's batches."""

    path: Path
    sha256: str
    size: int


class NewMember(BaseModel):
    file: str
    #: None if it cannot be read, for the reason in `problem`.
    staged: Staged | None = None
    problem: str | None = None
    companions: dict[str, Staged] = Field(default_factory=dict)


async def receive_members(
    runtime: Runtime, parent: Entry, members: Sequence[NewMember], **columns: object
) -> None:
    """Hand the archive on, with `columns` set, to wait for its members.

    If it was opened before, those of its members that stored nothing go round again.
    """
    sql = "SELECT id, rank, status, sha256 FROM jobs WHERE parent_id = $1"
    known = {row["id"]: row for row in await runtime.db.read(sql, parent.id)}
    new = [one for one in members if _name(parent, one.file) not in known]
    paths = _snapshot_paths(parent, new)
    await note_kept(runtime, list(paths))
    await asyncio.to_thread(runtime.blobs.adopt, paths)
    rank = max((row["rank"] for row in known.values()), default=parent.rank - MEMBER_RANKS)
    rows: list[Row] = []
    shared: list[tuple[str, str]] = []
    for start in range(0, len(new), MEMBERS_AT_ONCE):
        rows += await _rows(runtime, parent, new[start : start + MEMBERS_AT_ONCE], shared)
    again = [id for id, row in known.items() if row["status"] in _GO_AGAIN and row["sha256"]]
    async with runtime.db.transaction() as transaction:
        await hand_on(transaction, parent, Status.WRITING, waits_for=None, **columns)
        await take_over(transaction, list(paths))
        if rows:
            await transaction.execute_many(
                insertion(rows[0], rank=f"${len(rows[0]) + 1}"),
                ([*row.values(), number] for number, row in enumerate(rows, start=rank + 1)),
            )
        spare = [
            old
            for old, longer in shared
            if await transaction.execute(SHARE_BYTES, old, longer, ON_ITS_WAY)
        ]
        for job_id in again:
            await _send_again(runtime, transaction, parent, job_id)
    await remove_spare(runtime, spare)
    for job_id in again:
        await runtime.announce(job_id, Status.RECEIVED)
    for row in rows:
        await runtime.announce(row["id"], row["status"])
    await conclude(runtime, parent.id)


def _name(parent: Entry, file: str, companion: str = "") -> str:
    """The same at every attempt, so that one that is cut short leaves no copy behind."""
    return hashlib.sha256(f"{parent.id}\0{file}\0{companion}".encode()).hexdigest()[:16]


def _snapshot_paths(parent: Entry, members: Sequence[NewMember]) -> dict[str, Path]:
    return {
        _name(parent, member.file, companion): staged.path
        for member in members
        for companion, staged in (("", member.staged), *member.companions.items())
        if staged
    }


def _taken(parent: Entry, member: NewMember) -> Snapshot | Refusal:
    if member.staged is None:
        return Refusal("unreadable", member.problem or "")
    companions = {
        name: Snapshot(_name(parent, member.file, name), one.sha256, one.size)
        for name, one in member.companions.items()
    }
    own = member.staged
    return Snapshot(_name(parent, member.file), own.sha256, own.size, companions)


async def _rows(
    runtime: Runtime, parent: Entry, members: Sequence[NewMember], shared: list[tuple[str, str]]
) -> list[Row]:
    """Adds to `shared` each earlier version whose bytes a member starts with, and that member."""
    inner = [one.file.removeprefix(f"{parent.file}/") for one in members]
    origins = [parent.origin and as_origin(f"{parent.origin}{WITHIN}{one}") for one in inner]
    earlier = await runtime.db.read(
        "SELECT * FROM jobs WHERE rank IN (SELECT max(rank) FROM jobs WHERE origin = ANY($1)"
        " AND site = $2 AND rank < $3 AND NOT dry_run GROUP BY origin)",
        *(origins, parent.site, parent.rank),
    )
    versions = {row["origin"]: Entry(**row) for row in earlier}
    rows = []
    for member, origin in zip(members, origins, strict=True):
        job_id, taken = _name(parent, member.file), _taken(parent, member)
        previous = versions.get(origin)
        grown = await starts_with(runtime, taken, previous)
        if previous and grown and not parent.dry_run:
            shared.append((previous.id, job_id))
        arrival = Arrival(
            member.file, origin, None, parent.settings, parent.dry_run, parent.received_by
        )
        columns = columns_of(runtime, job_id, arrival, taken) | {
            "parent_id": parent.id,
            "folder": parent.folder,
            "folder_settings": parent.folder_settings,
            "answers": inherited_answers(previous, grown, arrival) | parent.answers,
        }
        columns["expected_privacy"] = expected_privacy(columns, previous if grown else None)
        rows.append({name: stored(value) for name, value in columns.items()})
    return rows


async def _send_again(
    runtime: Runtime, transaction: Transaction, parent: Entry, job_id: str
) -> None:
    sql = "SELECT * FROM jobs WHERE id = $1 AND status = ANY($2)"
    for row in await transaction.execute(sql, job_id, _GO_AGAIN):
        member, who = Entry(**row), parent.received_by
        await restart(runtime, transaction, member, parent.settings, parent.answers, who)

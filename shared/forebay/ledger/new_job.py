"""The row of a new job: its columns, what it takes from the version before, and its rank."""

import asyncio
from collections.abc import Collection, Mapping
from typing import Any

from forebay.archives.kinds import MAX_MEMBERS
from forebay.blobs import Snapshot
from forebay.clearance import DEFAULT_PRIVACY
from forebay.jobs import Remarks, Status, printable
from forebay.ledger.arrival import Arrival, Refusal
from forebay.ledger.claims import one_error, stored
from forebay.ledger.companion_jobs import listed
from forebay.ledger.entry import Entry
from forebay.runtime import Runtime
from forebay.store.database import Transaction

#: An archive leaves so many ranks free below its own. Its members then rank as it was received,
#: however much later it is opened.
MEMBER_RANKS = 2 * MAX_MEMBERS
#: A file that grows every minute is then kept once, not once for every minute.
SHARE_BYTES = (
    "UPDATE jobs SET bytes_kept_by = $2 WHERE id = $1 AND NOT (status = ANY($3)) RETURNING id"
)


def columns_of(
    runtime: Runtime, job_id: str, arrival: Arrival, taken: Snapshot | Refusal
) -> dict[str, object]:
    snapshot = taken if isinstance(taken, Snapshot) else None
    return {
        "id": job_id,
        "site": runtime.blobs.site,
        "origin": arrival.origin,
        "folder": arrival.folder.name if arrival.folder else None,
        "file": printable(arrival.file),
        "sha256": snapshot.sha256 if snapshot else None,
        "size": taken.size,
        "companions": listed(snapshot.companions if snapshot else {}),
        "folder_settings": arrival.folder.settings if arrival.folder else {},
        "settings": arrival.settings,
        "dry_run": arrival.dry_run,
        "received_by": arrival.who,
        "status": Status.RECEIVED if snapshot else Status.REJECTED,
        "remarks": one_error(taken.rule, taken.message)
        if isinstance(taken, Refusal)
        else Remarks(),
    }


def inherited_answers(previous: Entry | None, grown: bool, arrival: Arrival) -> dict[str, str]:
    """A name can be reused for another station, so answers pass only to what is surely the same."""
    if not previous or not (grown or previous.status == Status.REJECTED):
        return {}
    return {key: previous.answers[key] for key in previous.answers.keys() - arrival.settings.keys()}


def expected_privacy(columns: Mapping[str, Any], grown_from: Entry | None) -> str:
    """As far as can be said before the file is read."""
    given: dict[str, str] = columns["folder_settings"] | columns["settings"] | columns["answers"]
    inherited = grown_from and (grown_from.privacy or grown_from.expected_privacy)
    return given.get("privacy") or inherited or DEFAULT_PRIVACY


async def starts_with(
    runtime: Runtime, snapshot: Snapshot | Refusal, previous: Entry | None
) -> bool:
    if previous is None or isinstance(snapshot, Refusal):
        return False
    if previous.size >= snapshot.size:
        return previous.sha256 == snapshot.sha256
    hashes = await asyncio.to_thread(runtime.blobs.prefix_hashes, snapshot.name, [previous.size])
    return hashes[previous.size] == previous.sha256


def insertion(columns: Collection[str], rank: str) -> str:
    """The statement for a new job. The values of `columns` are its first parameters."""
    places = ", ".join(f"${number}" for number in range(1, len(columns) + 1))
    return (
        f"INSERT INTO jobs ({', '.join(columns)}, rank, received_at, changed_at)"
        f" VALUES ({places}, {rank}, clock_timestamp(), clock_timestamp())"
    )


async def insert_job(transaction: Transaction, columns: dict[str, object], ranks: int = 1) -> Entry:
    """With the last of the next `ranks` ranks."""
    return (await insert_jobs(transaction, [(columns, ranks)]))[0]


async def insert_jobs(
    transaction: Transaction, jobs: list[tuple[dict[str, object], int]]
) -> list[Entry]:
    await transaction.lock("next rank")
    names = jobs[0][0].keys()
    rank = f"(SELECT COALESCE(max(rank), 0) + ${len(names) + 1} FROM jobs)"
    await transaction.execute_many(
        f"{insertion(names, rank)} ON CONFLICT (id) DO NOTHING",
        [[*map(stored, columns.values()), ranks] for columns, ranks in jobs],
    )
    job_ids = [columns["id"] for columns, _ in jobs]
    rows = await transaction.execute("SELECT * FROM jobs WHERE id = ANY($1)", job_ids)
    entries = {row["id"]: Entry(**row) for row in rows}
    return [entries[job_id] for job_id in job_ids]

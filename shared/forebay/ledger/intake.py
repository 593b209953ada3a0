"""Making a job of a file, whether it was dropped, uploaded or named in a command."""

import asyncio
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from forebay.archives.kinds import MAX_MEMBERS, kind_of_stream
from forebay.blobs import Blobs, Snapshot
from forebay.clearance import DEFAULT_PRIVACY
from forebay.errors import UsageError
from forebay.folders import Folder
from forebay.jobs import ON_ITS_WAY, Remarks, Status, printable
from forebay.ledger.changes import local_user
from forebay.ledger.claims import one_error, stored
from forebay.ledger.companion_jobs import absorb_lone, go_on_with, listed, remove_spare
from forebay.ledger.entry import Entry
from forebay.ledger.orphans import keep, names_in, take_over
from forebay.ledger.queries import find_entry
from forebay.runtime import Runtime, log
from forebay.store.database import Transaction

#: An archive leaves so many ranks free below its own. Its members then rank as it was received,
#: however much later it is opened.
MEMBER_RANKS = 2 * MAX_MEMBERS
#: A file that grows every minute is then kept once, not once for every minute.
SHARE_BYTES = (
    "UPDATE jobs SET bytes_kept_by = $2 WHERE id = $1 AND NOT (status = ANY($3)) RETURNING id"
)


@dataclass(frozen=True)
class Arrival:
    file: str
    #: Where it lies. Arrivals of one origin are versions of the same file.
    origin: str | None = None
    folder: Folder | None = None
    settings: dict[str, str] = field(default_factory=dict)
    dry_run: bool = False
    who: str = field(default_factory=local_user)
    #: Set by the watcher, which must take each state of a file only once.
    signature: str | None = None
    #: The signature of each companion, by its origin.
    companions: dict[str, str] = field(default_factory=dict)
    #: Goes before each origin where its signature is kept.
    seen_prefix: str = ""


@dataclass(frozen=True)
class Refusal:
    """Why no snapshot could be taken. It ends the job at once, where people will see it."""

    rule: str
    message: str
    size: int = 0


def too_large(size: int, limit: int) -> Refusal:
    message = f"The file has {size:,} bytes. The limit, max_file_bytes, is {limit:,}."
    return Refusal("limit", message, size)


async def receive(runtime: Runtime, arrival: Arrival, taken: Snapshot | Refusal) -> Entry | None:
    """Record the job and announce it. None if a watcher already took this state of the file.

    Safe to repeat with the same snapshot after an outage.
    """
    snapshot = taken if isinstance(taken, Snapshot) else None
    job_id = snapshot.name if snapshot else secrets.token_hex(8)
    arrival = await _with_registry(runtime, arrival, snapshot)
    if snapshot:
        await keep(runtime, snapshot)
    previous = await _previous_version(runtime, arrival)
    if previous and previous.id == job_id:
        return previous
    if previous and snapshot and await _completes(runtime, arrival, snapshot, previous):
        return await find_entry(runtime.db, previous.id)
    if previous and snapshot and await _stays_undone(runtime, arrival, snapshot, previous):
        return None
    grown = await starts_with(runtime, taken, previous)
    columns = columns_of(runtime, job_id, arrival, taken)
    columns["answers"] = inherited_answers(previous, grown, arrival)
    columns["expected_privacy"] = expected_privacy(columns, previous if grown else None)
    is_archive = False
    if snapshot:
        is_archive = await asyncio.to_thread(_is_archive, runtime.blobs, job_id, arrival)
    entry, absorbed = None, []
    spare = kept = names_in(snapshot) if snapshot else []
    async with runtime.db.transaction() as transaction:
        if await _is_news(runtime, transaction, arrival, job_id):
            await take_over(transaction, kept)
            spare = []
            if previous and grown and not arrival.dry_run:
                shared = await transaction.execute(SHARE_BYTES, previous.id, job_id, ON_ITS_WAY)
                spare = [row["id"] for row in shared]
            entry = await insert_job(transaction, columns, MEMBER_RANKS if is_archive else 1)
            absorbed = await absorb_lone(transaction, entry, arrival.companions)
    await _clear_up(runtime, spare, absorbed)
    if entry:
        await runtime.announce(entry.id, entry.status)
    return entry


def _is_archive(blobs: Blobs, name: str, arrival: Arrival) -> bool:
    with blobs.open_file(name) as file:
        return bool(kind_of_stream(file, arrival.file))


async def _with_registry(runtime: Runtime, arrival: Arrival, snapshot: Snapshot | None) -> Arrival:
    if not (arrival.folder and arrival.folder.registry):
        return arrival
    try:
        edits = await asyncio.to_thread(arrival.folder.registry_settings, printable(arrival.file))
    except UsageError:
        if snapshot:
            runtime.blobs.discard(snapshot)
        raise
    return replace(arrival, settings=edits | arrival.settings)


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


async def _completes(runtime: Runtime, arrival: Arrival, snapshot: Snapshot, held: Entry) -> bool:
    """If it is a waiting job's file with what that lacked, let the job go on instead."""
    has_come = (held.awaited or "").lower() in map(str.lower, snapshot.companions)
    if not has_come or held.sha256 != snapshot.sha256 or arrival.dry_run:
        return False
    async with runtime.db.transaction() as transaction:
        come = snapshot.companions
        spare = await go_on_with(runtime, transaction, held, come, arrival.settings, arrival.who)
        if spare is None:
            return False
        await _is_news(runtime, transaction, arrival, held.id)
        absorbed = await absorb_lone(transaction, held, arrival.companions)
    await _clear_up(runtime, [snapshot.name, *spare], absorbed)
    await runtime.announce(held.id, Status.RECEIVED)
    return True


async def _stays_undone(
    runtime: Runtime, arrival: Arrival, snapshot: Snapshot, previous: Entry
) -> bool:
    """If it is an undone file that was only touched or written over with the same bytes."""
    beside = snapshot.companions.values()
    is_same = (
        previous.status == Status.UNDONE
        and previous.sha256 == snapshot.sha256
        and {one.sha256 for one in previous.companions} == {one.sha256 for one in beside}
        and previous.folder_settings == (arrival.folder.settings if arrival.folder else {})
    )
    if not (is_same and arrival.signature):
        return False
    async with runtime.db.transaction() as transaction:
        await _is_news(runtime, transaction, arrival, previous.id)
    await _clear_up(runtime, [snapshot.name, *(one.name for one in beside)], [])
    log.warning("%s stays undone. To load it: forebay retry %s", previous.file, previous.id)
    return True


async def _clear_up(runtime: Runtime, spare: list[str], absorbed: list[str]) -> None:
    await remove_spare(runtime, spare)
    for job_id in absorbed:
        await runtime.announce(job_id, Status.SUPERSEDED)


async def _previous_version(runtime: Runtime, arrival: Arrival) -> Entry | None:
    rows = await runtime.db.read(
        "SELECT * FROM jobs WHERE origin = $1 AND site = $2 AND NOT dry_run"
        " ORDER BY rank DESC LIMIT 1",
        arrival.origin,
        runtime.blobs.site,
    )
    return Entry(**rows[0]) if rows else None


async def starts_with(
    runtime: Runtime, snapshot: Snapshot | Refusal, previous: Entry | None
) -> bool:
    if previous is None or isinstance(snapshot, Refusal):
        return False
    if previous.size >= snapshot.size:
        return previous.sha256 == snapshot.sha256
    hashes = await asyncio.to_thread(runtime.blobs.prefix_hashes, snapshot.name, [previous.size])
    return hashes[previous.size] == previous.sha256


async def _is_news(
    runtime: Runtime, transaction: Transaction, arrival: Arrival, job_id: str
) -> bool:
    """Notes that the watcher has taken this state of the file and of its companions."""
    if arrival.signature is None:
        return True
    site = runtime.blobs.site
    note = (
        "INSERT INTO seen_files VALUES ($1, $2, $3, $4) ON CONFLICT (site, origin)"
        " DO UPDATE SET signature = excluded.signature, job_id = excluded.job_id"
    )
    is_news = await transaction.execute(
        f"{note} WHERE seen_files.signature <> excluded.signature"
        " OR seen_files.job_id = excluded.job_id RETURNING job_id",
        *(site, f"{arrival.seen_prefix}{arrival.origin}", arrival.signature, job_id),
    )
    for origin, signature in arrival.companions.items() if is_news else ():
        await transaction.execute(note, site, arrival.seen_prefix + origin, signature, job_id)
    return bool(is_news)


def insertion(columns: Collection[str], rank: str) -> str:
    """The statement for a new job. The values of `columns` are its first parameters."""
    places = ", ".join(f"${number}" for number in range(1, len(columns) + 1))
    return (
        f"INSERT INTO jobs ({', '.join(columns)}, rank, received_at, changed_at)"
        f" VALUES ({places}, {rank}, clock_timestamp(), clock_timestamp())"
    )


async def insert_job(transaction: Transaction, columns: dict[str, object], ranks: int = 1) -> Entry:
    """With the last of the next `ranks` ranks."""
    await transaction.lock("next rank")
    rank = f"(SELECT COALESCE(max(rank), 0) + {ranks} FROM jobs)"
    rows = await transaction.execute(
        f"{insertion(columns, rank)} ON CONFLICT (id) DO UPDATE SET id = excluded.id RETURNING *",
        *map(stored, columns.values()),
    )
    return Entry(**rows[0])

"""Making a job of a file, whether it was dropped, uploaded or named in a command."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from forebay.archives.kinds import kind_of_stream
from forebay.blobs import Blobs, Snapshot, names_in
from forebay.errors import UsageError
from forebay.jobs import ON_ITS_WAY, Status, printable
from forebay.ledger.arrival import Arrival, Refusal
from forebay.ledger.companion_jobs import absorb_lone, go_on_with
from forebay.ledger.entry import Entry
from forebay.ledger.new_job import (
    MEMBER_RANKS,
    SHARE_BYTES,
    columns_of,
    expected_privacy,
    inherited_answers,
    insert_jobs,
    starts_with,
)
from forebay.ledger.orphans import keep, remove_spare, take_over
from forebay.ledger.queries import find_entry
from forebay.ledger.seen import note_seen
from forebay.runtime import Runtime, log
from forebay.tables.moves import with_moves


@dataclass
class _NewJob:
    id: str
    arrival: Arrival
    snapshot: Snapshot | None
    columns: dict[str, object]
    grown_from: Entry | None


async def receive(runtime: Runtime, arrival: Arrival, taken: Snapshot | Refusal) -> Entry | None:
    """Record the job and announce it. None if a watcher already took this state of the file.

    Safe to repeat with the same snapshot after an outage.
    """
    return next(iter(await receive_all(runtime, [(arrival, taken)])), None)


async def receive_all(
    runtime: Runtime, files: Sequence[tuple[Arrival, Snapshot | Refusal]]
) -> list[Entry]:
    """As `receive`, for files of different origins. They are ranked in the order given."""
    files = [(await _with_registry(runtime, *one), one[1]) for one in files]
    await keep(runtime, *(taken for _, taken in files if isinstance(taken, Snapshot)))
    versions = await _previous_versions(runtime, [one.origin for one, _ in files if one.origin])
    entries, new = [], []
    for arrival, taken in await with_moves(runtime, files):
        previous = versions.get(arrival.origin)
        if previous and isinstance(taken, Snapshot):
            if previous.id == taken.name or await _completes(runtime, arrival, taken, previous):
                entries.append(await find_entry(runtime.db, previous.id))
                continue
            if await _stays_undone(runtime, arrival, taken, previous):
                continue
        new.append(await _new_job(runtime, arrival, taken, previous))
    return entries + (await _record(runtime, new) if new else [])


async def _new_job(
    runtime: Runtime, arrival: Arrival, taken: Snapshot | Refusal, previous: Entry | None
) -> _NewJob:
    snapshot = taken if isinstance(taken, Snapshot) else None
    job_id = snapshot.name if snapshot else secrets.token_hex(8)
    grown = await starts_with(runtime, taken, previous)
    columns = columns_of(runtime, job_id, arrival, taken)
    columns["answers"] = inherited_answers(previous, grown, arrival)
    columns["expected_privacy"] = expected_privacy(columns, previous if grown else None)
    return _NewJob(job_id, arrival, snapshot, columns, previous if grown else None)


async def _record(runtime: Runtime, jobs: list[_NewJob]) -> list[Entry]:
    """In one transaction."""

    def archives() -> set[str]:
        kept = (job for job in jobs if job.snapshot)
        return {job.id for job in kept if _is_archive(runtime.blobs, job.id, job.arrival)}

    ranks = dict.fromkeys(await asyncio.to_thread(archives), MEMBER_RANKS)
    absorbed = []
    async with runtime.db.transaction() as transaction:
        sightings = [job.arrival.sighting(job.id) for job in jobs]
        stale = await note_seen(transaction, runtime.blobs.site, sightings)
        spare = names_in(*(job.snapshot for job in jobs if job.snapshot and job.id in stale))
        jobs = [job for job in jobs if job.id not in stale]
        await take_over(transaction, names_in(*(job.snapshot for job in jobs if job.snapshot)))
        for job in jobs:
            if (old := job.grown_from) and not job.arrival.dry_run:
                shared = await transaction.execute(SHARE_BYTES, old.id, job.id, ON_ITS_WAY)
                spare += [row["id"] for row in shared]
        rows = [(job.columns, ranks.get(job.id, 1)) for job in jobs]
        entries = await insert_jobs(transaction, rows) if rows else []
        for job, entry in zip(jobs, entries, strict=True):
            absorbed += await absorb_lone(transaction, entry, job.arrival.companions)
    await _clear_up(runtime, spare, absorbed)
    await runtime.announce_all({entry.id: entry.status for entry in entries})
    return entries


def _is_archive(blobs: Blobs, name: str, arrival: Arrival) -> bool:
    with blobs.open_file(name) as file:
        return bool(kind_of_stream(file, arrival.file))


async def _with_registry(runtime: Runtime, arrival: Arrival, taken: Snapshot | Refusal) -> Arrival:
    if not (arrival.folder and arrival.folder.registry):
        return arrival
    try:
        edits = await asyncio.to_thread(arrival.folder.registry_settings, printable(arrival.file))
    except UsageError:
        if isinstance(taken, Snapshot):
            runtime.blobs.discard(taken)
        raise
    return replace(arrival, settings=edits | arrival.settings)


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
        await note_seen(transaction, held.site, [arrival.sighting(held.id)])
        absorbed = await absorb_lone(transaction, held, arrival.companions)
    await _clear_up(runtime, [snapshot.name, *spare], absorbed)
    await runtime.announce(held.id, Status.RECEIVED)
    return True


async def _stays_undone(
    runtime: Runtime, arrival: Arrival, snapshot: Snapshot, previous: Entry
) -> bool:
    """If it is an undone file that was only touched or written over with the same bytes."""
    beside = snapshot.companions.values()
    settings = arrival.folder.settings if arrival.folder else {}
    is_same = (
        previous.status == Status.UNDONE
        and previous.sha256 == snapshot.sha256
        and {one.sha256 for one in previous.companions} == {one.sha256 for one in beside}
        # A directory that only now is watched has not had its settings corrected.
        and (previous.folder is None or previous.folder_settings == settings)
    )
    if not (is_same and arrival.signature):
        return False
    async with runtime.db.transaction() as transaction:
        await note_seen(transaction, previous.site, [arrival.sighting(previous.id)])
    await _clear_up(runtime, names_in(snapshot), [])
    log.warning("%s stays undone. To load it: forebay retry %s", previous.file, previous.id)
    return True


async def _clear_up(runtime: Runtime, spare: list[str], absorbed: list[str]) -> None:
    await remove_spare(runtime, spare)
    for job_id in absorbed:
        await runtime.announce(job_id, Status.SUPERSEDED)


async def _previous_versions(runtime: Runtime, origins: list[str]) -> dict[str | None, Entry]:
    """One step into the index for each, however many versions it has."""
    rows = await runtime.db.read(
        "SELECT * FROM jobs WHERE rank IN (SELECT (SELECT rank FROM jobs"
        " WHERE origin = listed.value AND site = $2 AND NOT dry_run ORDER BY rank DESC LIMIT 1)"
        " FROM unnest(CAST($1 AS TEXT[])) AS listed (value))",
        *(origins, runtime.blobs.site),
    )
    return {row["origin"]: Entry(**row) for row in rows}

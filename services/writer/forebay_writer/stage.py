"""The writer stage: stores or undoes a file's rows and ends its job, in one transaction."""

import contextlib
from collections.abc import Mapping, Sequence

from forebay.background import FEW_ROWS
from forebay.blobs import Blobs
from forebay.errors import OutageError
from forebay.jobs import Status
from forebay.ledger.claims import ClaimLostError
from forebay.ledger.entry import Entry
from forebay.runtime import Runtime
from forebay.store.database import Transaction
from forebay.worker import Stage, serve
from forebay_writer.committing import (
    Outcome,
    RollBackError,
    commit_job,
    end_unstored,
    has_measurements,
    incoming_of,
)
from forebay_writer.grouping import store_together
from forebay_writer.offloading import rows_in
from forebay_writer.turn import job_to_wait_for, wait_for
from forebay_writer.undoing import undo
from forebay_writer.versions import lock_files, with_relatives


async def run_writer(runtime: Runtime) -> None:
    await serve(Writer(runtime))


class Writer(Stage):
    waiting = working = Status.WRITING

    async def work(self, entry: Entry) -> Status | None:
        runtime = self.runtime
        if earlier := await job_to_wait_for(runtime, entry):
            return await wait_for(runtime, entry, earlier)
        if entry.undoes:
            return await undo(runtime, entry)
        async with runtime.blobs.at_hand(batches_of=entry.id) as blobs:
            return await self._store_alone(entry, blobs)

    async def work_together(self, entries: Sequence[Entry]) -> Mapping[str, Status | None]:
        runtime = self.runtime

        async def store(transaction: Transaction, entry: Entry, has_relatives: bool) -> Outcome:
            async with runtime.blobs.at_hand(batches_of=entry.id) as blobs:
                incoming = await incoming_of(entry, blobs)
                return await commit_job(runtime, transaction, entry, incoming, blobs, has_relatives)

        plain = [entry for entry in entries if _is_plain(entry)]
        related = await with_relatives(runtime.db.read, plain) if plain else set()
        # None of these has an earlier job on its way that bears on it, so none bears on another.
        due = [e for e in plain if e.id not in related or not await job_to_wait_for(runtime, e)]
        outcomes = await store_together(runtime.db, due, store)
        statuses = {}
        # After any other problem the job is done on its own, which deals with it.
        for entry in due:
            if isinstance(outcome := outcomes.get(entry.id), tuple):
                statuses[entry.id] = await self._announced(outcome)
            elif isinstance(outcome, RollBackError):
                with contextlib.suppress(ClaimLostError, OutageError):
                    statuses[entry.id] = await end_unstored(runtime.db, outcome)
        return statuses

    async def _store_alone(self, entry: Entry, blobs: Blobs) -> Status:
        db, incoming = self.runtime.db, await incoming_of(entry, blobs)
        try:
            async with db.transaction() as transaction:
                if _is_plain(entry):
                    await transaction.prefer_indexes()
                # An attempt is a copy of its job, and its swap takes the locks.
                is_related = bool(entry.attempt_of) or bool(
                    incoming and await lock_files(transaction, [entry])
                )
                outcome = await commit_job(
                    self.runtime, transaction, entry, incoming, blobs, is_related
                )
        except RollBackError as stopped:
            return await end_unstored(db, stopped)
        return await self._announced(outcome)

    async def _announced(self, outcome: Outcome) -> Status:
        status, others = outcome
        if others:
            await self.runtime.announce_all(others)
        return status


def _is_plain(entry: Entry) -> bool:
    """Whether it only asks for a few measurements to be stored."""
    if entry.dry_run or entry.attempt_of or not entry.manifest:
        return False
    return has_measurements(entry.manifest) and rows_in(entry.manifest) <= FEW_ROWS

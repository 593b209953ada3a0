"""The writer stage: stores or undoes a file's rows and ends its job, in one transaction."""

import contextlib
from collections.abc import Mapping, Sequence

from forebay.blobs import Blobs
from forebay.errors import OutageError, SetupError
from forebay.findings import Findings
from forebay.jobs import ON_ITS_WAY, Status
from forebay.ledger.claims import ClaimLostError, hand_on
from forebay.ledger.entry import Entry
from forebay.ledger.parents import conclude
from forebay.manifest import Manifest
from forebay.privacies import HIDDEN_TABLES, hides_tables
from forebay.runtime import Runtime, is_outage, log
from forebay.store.database import Transaction
from forebay.worker import Stage, serve
from forebay_writer.commit import Commit
from forebay_writer.graphs.commit import GraphCommit
from forebay_writer.grouping import store_together
from forebay_writer.incoming import Incoming
from forebay_writer.offloading import FEW_ROWS, rows_in, worked_out
from forebay_writer.privacy import privacy_of
from forebay_writer.sender import sender_of
from forebay_writer.swapping import Swap
from forebay_writer.tables.commit import TableCommit
from forebay_writer.turn import job_to_wait_for
from forebay_writer.undoing import Undoing
from forebay_writer.versions import lock_file, lock_files, with_relatives

_OF_A_DRY_RUN = ("duplicate_of", "tally", "loaded")
#: What a job that is stored again may have from the last time, when it was of another kind.
_BLANK = dict.fromkeys(
    ("contents", "track_start", "track_end", "domain", "target", "loaded", "duplicate_of")
)

_AnyCommit = Commit | GraphCommit | TableCommit
_Outcome = tuple[Status, _AnyCommit]


class _RollBackError(Exception):
    """Leaves the transaction without committing it."""

    def __init__(self, outcome: _Outcome) -> None:
        self.outcome = outcome


async def run_writer(runtime: Runtime) -> None:
    await serve(Writer(runtime))


class Writer(Stage):
    waiting = working = Status.WRITING

    async def work(self, entry: Entry) -> Status | None:
        db = self.runtime.db
        if earlier := await job_to_wait_for(self.runtime, entry):
            await hand_on(db, entry, Status.WRITING, waits_for=earlier)
            # Its end wakes this job, unless it came before we had said that we wait.
            sql = "SELECT 1 FROM jobs WHERE id = $1 AND status = ANY($2)"
            return None if await db.read(sql, earlier, ON_ITS_WAY) else Status.WRITING
        if entry.undoes:
            return await self._undo(entry)
        async with self.runtime.blobs.at_hand(batches_of=entry.id) as blobs:
            return await self._store_alone(entry, blobs)

    async def work_together(self, entries: Sequence[Entry]) -> Mapping[str, Status | None]:
        runtime = self.runtime

        async def store(transaction: Transaction, entry: Entry, has_relatives: bool) -> _Outcome:
            async with runtime.blobs.at_hand(batches_of=entry.id) as blobs:
                incoming = await _incoming(entry, blobs)
                return await self._store(transaction, entry, incoming, blobs, has_relatives)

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
            elif isinstance(outcome, _RollBackError):
                with contextlib.suppress(ClaimLostError, OutageError):
                    statuses[entry.id] = await self._end_unstored(entry, *outcome.outcome)
        return statuses

    async def _store_alone(self, entry: Entry, blobs: Blobs) -> Status:
        db, incoming = self.runtime.db, await _incoming(entry, blobs)
        try:
            async with db.transaction() as transaction:
                if _is_plain(entry):
                    await transaction.prefer_indexes()
                # An attempt is a copy of its job, and its swap takes the locks.
                is_related = bool(entry.attempt_of) or bool(
                    incoming and await lock_files(transaction, [entry])
                )
                outcome = await self._store(transaction, entry, incoming, blobs, is_related)
        except _RollBackError as stopped:
            return await self._end_unstored(entry, *stopped.outcome)
        return await self._announced(outcome)

    async def _end_unstored(self, entry: Entry, status: Status, commit: _AnyCommit) -> Status:
        db, remarks = self.runtime.db, commit.findings.remarks()
        if status in (Status.HELD, Status.REJECTED):
            return await hand_on(db, entry, status, remarks=remarks)
        told = {name: commit.columns[name] for name in _OF_A_DRY_RUN if name in commit.columns}
        if status == Status.DUPLICATE:
            return await hand_on(db, entry, status, remarks=remarks, **told)
        preview = commit.preview()
        return await hand_on(db, entry, Status.CHECKED, remarks=remarks, preview=preview, **told)

    async def _store(
        self,
        transaction: Transaction,
        entry: Entry,
        incoming: Incoming | None,
        blobs: Blobs,
        has_relatives: bool,
    ) -> _Outcome:
        """Stores the rows and ends the job, or raises."""
        assert entry.manifest
        sender = await sender_of(transaction.execute, self.runtime.settings.tokens, entry)
        swap = Swap(transaction, entry, self.runtime) if entry.attempt_of else None
        job = await swap.begin() if swap else entry
        commit: _AnyCommit
        if incoming:
            catalogue = self.runtime.settings.catalogue
            commit = Commit(
                transaction, job, incoming, catalogue, sender, has_relatives=has_relatives
            )
        else:
            kind = GraphCommit if entry.manifest.release else TableCommit
            commit = kind(transaction, job, blobs)
        status = await commit.run()
        if not incoming and await hides_tables(
            transaction.execute, sender, entry.manifest.settings, job.folder_settings, commit.ended
        ):
            # Only now are its tables locked. What the load had to say could tell of them.
            commit.findings = Findings(entry.remarks)
            commit.findings.error(HIDDEN_TABLES, rule="privacy")
            status = Status.REJECTED
        if status == Status.COMMITTED and not incoming:
            earlier = job if job.chain else None
            privacy = await privacy_of(transaction, entry.manifest, earlier, commit.findings)
            commit.columns["privacy"] = privacy.of_job
            status = Status.HELD if commit.findings.questions else status
        # A dry run does all the work too, since only that finds every question.
        if entry.dry_run or status in (Status.HELD, Status.REJECTED):
            raise _RollBackError((status, commit))
        columns = _BLANK | commit.columns | {"remarks": commit.findings.remarks()}
        if swap:
            return await swap.end(status, columns), commit
        return await hand_on(transaction, entry, status, **columns), commit

    async def _announced(self, outcome: _Outcome) -> Status:
        status, commit = outcome
        for job_id in commit.ended:
            await self.runtime.announce(job_id, Status.SUPERSEDED)
        return status

    async def _undo(self, attempt: Entry) -> Status:
        assert attempt.attempt_of
        try:
            async with self.runtime.db.transaction() as transaction:
                undoing = Undoing(transaction, attempt, self.runtime)
                await undoing.run(await lock_file(transaction, attempt.attempt_of))
                await hand_on(transaction, attempt, Status.SUPERSEDED)
        except Exception as problem:
            if isinstance(problem, ClaimLostError | SetupError) or is_outage(problem):
                raise
            # Any other fault would send it to the parser, which has no part in an undo.
            log.error("%s: fault while undoing", attempt.file, exc_info=problem)
            raise SetupError(f"Fault while undoing: {type(problem).__name__}: {problem}") from None
        for job_id, status in undoing.changed.items():
            if job_id != attempt.attempt_of:
                await self.runtime.announce(job_id, status)
        for archive in undoing.archives:
            await conclude(self.runtime, archive)
        return Status.SUPERSEDED


def _has_measurements(manifest: Manifest) -> bool:
    return "domain" not in manifest.settings and not manifest.release


def _is_plain(entry: Entry) -> bool:
    """Whether it only asks for a few measurements to be stored."""
    if entry.dry_run or entry.attempt_of or not entry.manifest:
        return False
    return _has_measurements(entry.manifest) and rows_in(entry.manifest) <= FEW_ROWS


async def _incoming(entry: Entry, blobs: Blobs) -> Incoming | None:
    assert entry.manifest
    if not _has_measurements(entry.manifest):
        return None
    return await worked_out(rows_in(entry.manifest), Incoming, blobs, entry.manifest)

"""The writer stage: stores or undoes a file's rows and ends its job, in one transaction."""

import asyncio
import contextlib

from forebay.blobs import Blobs
from forebay.errors import SetupError
from forebay.jobs import ON_ITS_WAY, Status
from forebay.ledger.claims import ClaimLostError, hand_on
from forebay.ledger.entry import Entry
from forebay.ledger.parents import conclude
from forebay.runtime import Runtime, is_outage, log
from forebay.store.database import Transaction
from forebay.worker import Stage, serve
from forebay_writer.commit import Commit
from forebay_writer.graphs.commit import GraphCommit
from forebay_writer.incoming import Incoming
from forebay_writer.privacy import privacy_of
from forebay_writer.swapping import Swap
from forebay_writer.tables.commit import TableCommit
from forebay_writer.turn import job_to_wait_for
from forebay_writer.undoing import Undoing
from forebay_writer.versions import lock_file

_OF_A_DRY_RUN = ("duplicate_of", "tally", "loaded")
#: What a job that is stored again may have from the last time, when it was of another kind.
_BLANK = dict.fromkeys(("contents", "track_start", "track_end", "domain", "target", "loaded"))


class _RollBackError(Exception):
    """Leaves the transaction without committing it."""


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
            return await self._store(entry, blobs)

    async def _store(self, entry: Entry, blobs: Blobs) -> Status:
        assert entry.manifest
        db = self.runtime.db
        incoming = None
        if "domain" not in entry.manifest.settings and not entry.manifest.release:
            incoming = await asyncio.to_thread(Incoming, blobs, entry.manifest)
        # A dry run does all the work too, since only that finds every question.
        with contextlib.suppress(_RollBackError):
            async with db.transaction() as transaction:
                swap = Swap(transaction, entry, self.runtime) if entry.attempt_of else None
                job = await swap.begin() if swap else entry
                commit = self._commit(transaction, job, incoming, blobs)
                status = await commit.run()
                if status == Status.COMMITTED and not incoming:
                    earlier = job if job.chain else None
                    privacy = await privacy_of(
                        transaction, entry.manifest, earlier, commit.findings
                    )
                    commit.columns["privacy"] = privacy.of_job
                    status = Status.HELD if commit.findings.questions else status
                remarks = commit.findings.remarks()
                if entry.dry_run or status in (Status.HELD, Status.REJECTED):
                    raise _RollBackError
                columns = _BLANK | commit.columns | {"remarks": remarks}
                if swap:
                    status = await swap.end(status, columns)
                else:
                    await hand_on(transaction, entry, status, **columns)
            for job_id in commit.ended:
                await self.runtime.announce(job_id, Status.SUPERSEDED)
            return status
        if status in (Status.HELD, Status.REJECTED):
            return await hand_on(db, entry, status, remarks=remarks)
        told = {name: commit.columns[name] for name in _OF_A_DRY_RUN if name in commit.columns}
        if status == Status.DUPLICATE:
            return await hand_on(db, entry, status, remarks=remarks, **told)
        preview = commit.preview()
        return await hand_on(db, entry, Status.CHECKED, remarks=remarks, preview=preview, **told)

    def _commit(
        self, transaction: Transaction, job: Entry, incoming: Incoming | None, blobs: Blobs
    ) -> Commit | GraphCommit | TableCommit:
        if incoming:
            return Commit(transaction, job, incoming, self.runtime.settings.catalogue)
        assert job.manifest
        kind = GraphCommit if job.manifest.release else TableCommit
        return kind(transaction, job, blobs)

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

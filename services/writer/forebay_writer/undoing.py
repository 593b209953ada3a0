"""An undo, as one swap: the job's rows go, and those that it replaced come, in one transaction."""

from forebay.errors import SetupError
from forebay.findings import Findings
from forebay.jobs import Status
from forebay.ledger.attempts import give_up
from forebay.ledger.changes import record_change
from forebay.ledger.claims import ClaimLostError, hand_on, stored
from forebay.ledger.entry import Entry
from forebay.ledger.parents import conclude, reopen
from forebay.runtime import Runtime, is_outage, log
from forebay.store.database import Transaction
from forebay_writer.committing import RollBackError, commit_job, end_unstored, incoming_of
from forebay_writer.removal import Removal
from forebay_writer.undo_attempts import attempts_on, seized
from forebay_writer.undo_plan import Step, UndoPlanner, described
from forebay_writer.versions import lock_file


async def undo(runtime: Runtime, attempt: Entry) -> Status:
    """It stays `writing`, with nothing changed, until all that is to come back has been read."""
    db = runtime.db
    try:
        async with db.transaction() as transaction:
            undoing = Undoing(transaction, attempt, runtime)
            status = Status.SUPERSEDED if await undoing.run() else Status.WRITING
            await hand_on(transaction, attempt, status)
    except RollBackError as stopped:
        # The next turn finds that attempt ended, as if an earlier stage had stopped it.
        stopped.entry = await seized(db, stopped.entry, attempt)
        await runtime.announce(stopped.entry.id, await end_unstored(db, stopped))
        return await hand_on(db, attempt, Status.WRITING)
    except Exception as problem:
        if isinstance(problem, ClaimLostError | SetupError) or is_outage(problem):
            raise
        # Any other fault would send it to the parser, which has no part in an undo.
        log.error("%s: fault while undoing", attempt.file, exc_info=problem)
        raise SetupError(f"Fault while undoing: {type(problem).__name__}: {problem}") from None
    for job_id, changed_to in undoing.changed.items():
        if job_id != attempt.attempt_of:
            await runtime.announce(job_id, changed_to)
    for archive in undoing.archives:
        await conclude(runtime, archive)
    return status


class Undoing:
    def __init__(self, transaction: Transaction, attempt: Entry, runtime: Runtime) -> None:
        self._transaction = transaction
        self._attempt = attempt
        self._runtime = runtime
        self._removal = Removal(transaction, runtime.settings.catalogue)
        #: To announce after the commit.
        self.changed: dict[str, Status] = {}
        self.archives: set[str] = set()

    async def run(self) -> bool:
        """False if it has to wait."""
        transaction = self._transaction
        assert self._attempt.attempt_of
        job = await lock_file(transaction, self._attempt.attempt_of)
        steps = await UndoPlanner(transaction, self._runtime.blobs, job).steps()
        coming = [old for step in steps for old in step.coming]
        attempts = await attempts_on(transaction, self._attempt, coming, self.changed)
        going_on = [one for one in attempts.values() if not one.ended]
        if any(one.status != Status.WRITING for one in going_on):
            return False
        for step in steps:
            await self._take_out(step, attempts)
        for attempt in going_on:
            await self._bring_back(await seized(transaction, attempt, self._attempt))
        await self._removal.clear_up()
        if job.archive:
            self.archives.add(job.id)
        for archive in sorted(self.archives):
            await reopen(transaction, archive)
        return True

    async def _bring_back(self, attempt: Entry) -> None:
        runtime, transaction = self._runtime, self._transaction
        async with runtime.blobs.at_hand(batches_of=attempt.id) as blobs:
            incoming = await incoming_of(attempt, blobs)
            status, others = await commit_job(runtime, transaction, attempt, incoming, blobs, True)
        self.changed |= others | {attempt.id: status}

    async def _take_out(self, step: Step, attempts: dict[str, Entry]) -> None:
        for old in step.coming:
            attempt = attempts[old.id]
            how = f"cannot be read again: job {attempt.id}" if attempt.ended else "is loaded again"
            step.findings.warn(f"{described(old)}, job {old.id}, {how}.", rule="replaced")
            await self._note(old, "bring back")
            await self._transaction.execute(
                "UPDATE jobs SET status = $2, duplicate_of = NULL, superseded_by = NULL"
                " WHERE id = $1",
                *(old.id, old.status if old.status == Status.COMMITTED else Status.WRITING),
            )
        await self._removal.take_out(step.job, keeps_tables=bool(step.coming))
        await self._end(step.job, step.findings)
        for one in step.along:
            findings = Findings()
            findings.warn(f"It was undone with job {step.job.id}.", rule="undone")
            await self._end(one, findings)

    async def _end(self, job: Entry, findings: Findings) -> None:
        await self._transaction.execute(
            "UPDATE jobs SET status = 'undone', counts = '{}', tables = '{}', tally = '{}',"
            " remarks = $2, duplicate_of = NULL, superseded_by = NULL, reported = FALSE,"
            " chain = CASE WHEN domain IS NULL THEN chain END, changed_at = clock_timestamp()"
            " WHERE id = $1",
            *(job.id, stored(findings.remarks())),
        )
        if job.attempt and await give_up(self._transaction, job.attempt.id):
            self.changed[job.attempt.id] = Status.SUPERSEDED
        self.changed[job.id] = Status.UNDONE
        await self._note(job, "undo")

    async def _note(self, job: Entry, action: str) -> None:
        details, who = {"undoing": self._attempt.attempt_of}, self._attempt.received_by
        await record_change(self._transaction, who, action, job.file, details, job.id)
        if job.parent_id:
            self.archives.add(job.parent_id)

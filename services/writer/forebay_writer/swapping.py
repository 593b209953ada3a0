"""The retry of a committed job: its rows go out and its attempt's go in, in one transaction."""

from forebay.errors import SetupError
from forebay.jobs import STAGES, Status
from forebay.ledger.claims import hand_on, stored
from forebay.ledger.entry import Entry
from forebay.runtime import Runtime
from forebay.store.database import Transaction
from forebay_writer.removal import Removal
from forebay_writer.versions import lock_file

_READ_WITH = ("folder_settings", "settings", "answers", "companions", "parsed_with", "importers")
_TAKEN_OVER = ", ".join(
    (
        *(*_READ_WITH, "row_privacy", "expected_privacy", "queued_at"),
        *(f"{stage}_{edge}" for stage in STAGES for edge in ("began", "ended")),
    )
)


class Swap:
    def __init__(self, transaction: Transaction, attempt: Entry, runtime: Runtime) -> None:
        assert attempt.attempt_of
        self._transaction = transaction
        self._attempt = attempt
        self._job_id = attempt.attempt_of
        self._removal = Removal(transaction, runtime.settings.catalogue)

    async def begin(self) -> Entry | None:
        """Returns the job to commit: as it ranks, but as the attempt read it.

        None if the writer had it read again, but its rows are not wanted by now.
        """
        attempt, job = self._attempt, await lock_file(self._transaction, self._job_id)
        is_coming_back = attempt.for_undo and job.status == Status.WRITING
        is_out = job.status != Status.COMMITTED and not is_coming_back
        # A committed job has a successor if a reset took some of its tables.
        if attempt.rereads and (is_out or job.superseded_by):
            # The next undo then need not ask again.
            await self._set(settings=attempt.settings, answers=attempt.answers)
            return None
        if is_out:
            successor = f" Retry job {job.superseded_by} instead." if job.superseded_by else ""
            raise SetupError(f"Job {job.id} is {job.status} by now.{successor}")
        assert attempt.manifest
        # A graph's commit does so itself, as it weighs the old release against the new.
        if not is_coming_back and not (attempt.manifest.release and "triples" in job.counts):
            await self._removal.take_out(job, keeps_tables=True)
        await self._set(status=Status.WRITING, counts={}, tables={}, tally={}, superseded_by=None)
        read = (*_READ_WITH, "manifest", "remarks", "received_by")
        return job.model_copy(update={name: getattr(attempt, name) for name in read})

    async def end(self, status: Status, columns: dict[str, object]) -> Status:
        """Returns the attempt's status. The reporter then reports the job in its place."""
        await self._set(status=status, **columns)
        if twin := columns.get("duplicate_of"):
            sql = "UPDATE jobs SET duplicate_of = $2 WHERE duplicate_of = $1"
            await self._transaction.execute(sql, self._job_id, twin)
        await self._removal.clear_up()
        await hand_on(self._transaction, self._attempt, Status.SUPERSEDED)
        await self._transaction.execute(
            f"UPDATE jobs SET ({_TAKEN_OVER}) = (SELECT {_TAKEN_OVER} FROM jobs WHERE id = $2)"
            " WHERE id = $1",
            *(self._job_id, self._attempt.id),
        )
        return Status.SUPERSEDED

    async def _set(self, **columns: object) -> None:
        changes = ", ".join(f"{name} = ${number}" for number, name in enumerate(columns, start=2))
        sql = f"UPDATE jobs SET {changes} WHERE id = $1"
        await self._transaction.execute(sql, self._job_id, *map(stored, columns.values()))

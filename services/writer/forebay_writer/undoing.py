"""All that an undo changes, within the writer's one transaction.

Versions that the job had replaced are sent round again in it too, so no crash can lose them.
"""

from forebay.errors import SetupError
from forebay.findings import Findings
from forebay.jobs import NEEDS_ATTENTION, ON_ITS_WAY, Status
from forebay.ledger.attempts import give_up
from forebay.ledger.changes import record_change
from forebay.ledger.claims import stored
from forebay.ledger.entry import Entry
from forebay.ledger.parents import reopen
from forebay.ledger.resume import send_round
from forebay.ledger.revising import new_attempt
from forebay.runtime import Runtime
from forebay.store.database import Transaction
from forebay_writer.removal import Removal
from forebay_writer.tracks import gave_way
from forebay_writer.versions import lock_file, prefixes

_OF_AN_ARCHIVE = (Status.COMMITTED, Status.DUPLICATE, *NEEDS_ATTENTION)


class Undoing:
    def __init__(self, transaction: Transaction, attempt: Entry, runtime: Runtime) -> None:
        self._transaction = transaction
        self._attempt = attempt
        self._blobs = runtime.blobs
        self._removal = Removal(transaction, runtime.settings.catalogue)
        #: To announce after the commit.
        self.changed: dict[str, Status] = {}
        self.archives: set[str] = set()

    async def run(self, job: Entry) -> None:
        if job.archive:
            await self._undo_members(job)
        elif job.status == Status.COMMITTED:
            await self._undo(job)
        elif job.status != Status.UNDONE:
            raise SetupError(f"Job {job.id} is {job.status} by now, so nothing was undone.")
        await self._removal.clear_up()
        for archive in sorted(self.archives):
            await reopen(self._transaction, archive)

    async def _undo_members(self, archive: Entry) -> None:
        sql = "SELECT id FROM jobs WHERE parent_id = $1 AND status = ANY($2) ORDER BY rank DESC"
        if await self._transaction.execute(f"{sql} LIMIT 1", archive.id, ON_ITS_WAY):
            raise SetupError("Members of the archive are on their way. Undo it when they end.")
        for row in await self._transaction.execute(sql, archive.id, _OF_AN_ARCHIVE):
            member = await lock_file(self._transaction, row["id"])
            if member.status in _OF_AN_ARCHIVE:
                await self._undo(member)
        self.archives.add(archive.id)
        for copy in await self._jobs("duplicate_of = $1", archive.id):
            await self._end(copy, Findings())

    async def _undo(self, job: Entry) -> None:
        findings, leaving, replaced = Findings(), [job], []
        for one in leaving:
            grown_from, others = await self._earlier_versions(one)
            replaced += others
            leaving += grown_from
            for copy in await self._jobs("duplicate_of = $1", one.id):
                (replaced if self._is_of_another_archive(job, copy) else leaving).append(copy)
        coming = [old for old in replaced if await self._bring_back(old, findings)]
        await self._removal.take_out(job, keeps_tables=bool(coming))
        if coming:
            self._removal.spare_tables()
        await self._fill_gaps(job, findings)
        for copy in (one for one in leaving[1:] if one.duplicate_of and one.origin != job.origin):
            message = f"Its copy {copy.file} is undone with it: job {copy.id}."
            findings.warn(message, rule="copy")
        for one in leaving:
            own = Findings()
            own.warn(f"It was undone with job {job.id}.", rule="undone")
            await self._end(one, findings if one is job else own)

    def _is_of_another_archive(self, job: Entry, copy: Entry) -> bool:
        """Undoing one whole download must lose nothing that another holds."""
        is_whole = job.parent_id == self._attempt.attempt_of
        return is_whole and copy.parent_id not in (None, job.parent_id)

    async def _earlier_versions(self, job: Entry) -> tuple[list[Entry], list[Entry]]:
        """Those that it grew from, and those that it replaced. A lone companion is neither."""
        earlier = await self._jobs(
            "superseded_by = $1 AND (origin = $2 OR chain IS NOT NULL)", job.id, job.origin
        )
        grown_from = [one for one in earlier if job.chain and one.chain == job.chain]
        others = [one for one in earlier if one not in grown_from]
        # A graph's release is a whole, even if its files only grew.
        if "triples" not in job.counts:
            shorter = [one for one in others if one.size < job.size]
            grown_from += await prefixes(self._transaction, self._blobs, job, shorter)
        return grown_from, [one for one in others if one not in grown_from]

    async def _bring_back(self, old: Entry, findings: Findings) -> bool:
        """With the settings that it had, as these gave the rows that were replaced."""
        settings = {key: value for key, value in old.settings.items() if key != "reset"}
        what = "Its copy in another archive" if old.duplicate_of else "The version that it replaced"
        is_here = old.site == self._blobs.site
        if not is_here or not await send_round(self._transaction, old, settings=settings):
            why = "was pruned" if is_here else "is kept in another home"
            message = f"{what}, job {old.id}, {why} and is not brought back."
            findings.warn(message, rule="replaced")
            return False
        findings.warn(f"{what} is loaded again: job {old.id}.", rule="replaced")
        await self._note(old, "bring back", Status.RECEIVED)
        return True

    async def _fill_gaps(self, job: Entry, findings: Findings) -> None:
        """Versions that left out what this one covered are read again."""
        for other in await self._jobs(
            "origin = $1 AND rank <> $2 AND status = 'committed' AND yields AND site = $3"
            " AND track_end >= (SELECT track_start FROM jobs WHERE rank = $2)"
            " AND track_start <= (SELECT track_end FROM jobs WHERE rank = $2)",
            *(job.origin, job.rank, job.site),
        ):
            if gave_way(other) and not other.is_busy:
                attempts = await new_attempt(self._transaction, other, self._attempt.received_by)
                self.changed |= {one.id: one.status for one in attempts}
                message = f"Job {other.id} left out rows for this one's sake, and is read again."
                findings.warn(message, rule="replaced")
                await self._note(other, "bring back", other.status)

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
        await self._note(job, "undo", Status.UNDONE)

    async def _note(self, job: Entry, action: str, status: Status) -> None:
        details, who = {"undoing": self._attempt.attempt_of}, self._attempt.received_by
        await record_change(self._transaction, who, action, job.file, details, job.id)
        self.changed[job.id] = status
        if job.parent_id:
            self.archives.add(job.parent_id)

    async def _jobs(self, condition: str, *values: object) -> list[Entry]:
        rows = await self._transaction.execute(
            f"SELECT * FROM jobs WHERE {condition} AND NOT dry_run AND NOT (status = ANY"
            f"(${len(values) + 1})) ORDER BY rank FOR UPDATE",
            *(*values, ON_ITS_WAY),
        )
        return [Entry(**row) for row in rows]

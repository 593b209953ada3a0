"""Which jobs an undo ends, and which it has to read again. Working that out changes nothing."""

from dataclasses import dataclass, field

from forebay.blobs import Blobs
from forebay.errors import SetupError
from forebay.findings import Findings
from forebay.jobs import AT_FAULT, NEEDS_ATTENTION, ON_ITS_WAY, Status
from forebay.ledger.entry import Entry
from forebay.store.database import Transaction
from forebay_writer.tracks import gave_way
from forebay_writer.versions import lock_file, prefixes

_OF_AN_ARCHIVE = (Status.COMMITTED, Status.DUPLICATE, *NEEDS_ATTENTION)


@dataclass
class Step:
    """The undoing of one file."""

    job: Entry
    #: The versions that it grew from or is equal to, and its copies.
    along: list[Entry] = field(default_factory=list)
    #: Jobs whose rows it took the place of, and committed ones that lack rows for its sake.
    coming: list[Entry] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)


class UndoPlanner:
    def __init__(self, transaction: Transaction, blobs: Blobs, asked: Entry) -> None:
        """`asked` is the locked job that the user named."""
        self._transaction = transaction
        self._blobs = blobs
        self._asked = asked
        self._leaving: set[str] = set()

    async def steps(self) -> list[Step]:
        job = self._asked
        if job.archive:
            return await self._of_members()
        if job.status not in (Status.COMMITTED, Status.UNDONE):
            raise SetupError(f"Job {job.id} is {job.status} by now, so nothing was undone.")
        return [await self._step(job)] if job.status == Status.COMMITTED else []

    async def _of_members(self) -> list[Step]:
        archive, steps = self._asked, []
        sql = "SELECT id FROM jobs WHERE parent_id = $1 AND status = ANY($2) ORDER BY rank DESC"
        if await self._transaction.execute(f"{sql} LIMIT 1", archive.id, ON_ITS_WAY):
            raise SetupError("Members of the archive are on their way. Undo it when they end.")
        for row in await self._transaction.execute(sql, archive.id, _OF_AN_ARCHIVE):
            member = await lock_file(self._transaction, row["id"])
            if member.status in _OF_AN_ARCHIVE and member.id not in self._leaving:
                steps.append(await self._step(member))
        return steps + [Step(copy) for copy in await self._jobs("duplicate_of = $1", archive.id)]

    async def _step(self, job: Entry) -> Step:
        leaving, replaced = [job], []
        for one in leaving:
            self._leaving.add(one.id)
            grown_from, others = await self._earlier_versions(one)
            replaced += others
            leaving += grown_from
            for copy in await self._jobs("duplicate_of = $1", one.id):
                (replaced if self._is_of_another_archive(job, copy) else leaving).append(copy)
        step = Step(job, along=leaving[1:])
        step.coming = [old for old in replaced if self._is_kept(old, step.findings)]
        step.coming += await self._with_gaps(job)
        for copy in (one for one in step.along if one.duplicate_of and one.origin != job.origin):
            message = f"Its copy {copy.file} is undone with it: job {copy.id}."
            step.findings.warn(message, rule="copy")
        return step

    def _is_of_another_archive(self, job: Entry, copy: Entry) -> bool:
        """Undoing one whole download must lose nothing that another holds."""
        return job.parent_id == self._asked.id and copy.parent_id not in (None, job.parent_id)

    async def _earlier_versions(self, job: Entry) -> tuple[list[Entry], list[Entry]]:
        """Those that go with it, and those that it replaced. A lone companion is neither."""
        earlier = await self._jobs(
            "superseded_by = $1 AND (origin = $2 OR chain IS NOT NULL) AND NOT (status = ANY($3))",
            *(job.id, job.origin, AT_FAULT),
        )
        grown_from = [one for one in earlier if job.chain and one.chain == job.chain]
        grown_from += [one for one in earlier if one not in grown_from and _is_reloaded(one, job)]
        others = [one for one in earlier if one not in grown_from]
        # A graph's release is a whole, even if its files only grew. So is what a reset undid.
        if "triples" not in job.counts:
            versions = (one for one in others if one.status == Status.SUPERSEDED)
            shorter = [one for one in versions if one.size < job.size]
            grown_from += await prefixes(self._transaction, self._blobs, job, shorter)
        return grown_from, [one for one in others if one not in grown_from]

    def _is_kept(self, old: Entry, findings: Findings) -> bool:
        is_here = old.site == self._blobs.site
        if old.pruned_at or not is_here:
            why = "was pruned" if is_here else "is kept in another home"
            message = f"{described(old)}, job {old.id}, {why} and is not brought back."
            findings.warn(message, rule="replaced")
        return is_here and not old.pruned_at

    async def _with_gaps(self, job: Entry) -> list[Entry]:
        others = await self._jobs(
            "origin = $1 AND rank <> $2 AND status = 'committed' AND yields AND site = $3"
            " AND track_end >= (SELECT track_start FROM jobs WHERE rank = $2)"
            " AND track_start <= (SELECT track_end FROM jobs WHERE rank = $2)",
            *(job.origin, job.rank, job.site),
        )
        return list(filter(gave_way, others))

    async def _jobs(self, condition: str, *values: object) -> list[Entry]:
        rows = await self._transaction.execute(
            f"SELECT * FROM jobs WHERE {condition} AND NOT dry_run AND NOT (status = ANY"
            f"(${len(values) + 1})) ORDER BY rank FOR UPDATE",
            *(*values, ON_ITS_WAY),
        )
        return [Entry(**row) for row in rows if row["id"] not in self._leaving]


def _is_reloaded(old: Entry, job: Entry) -> bool:
    """Whether the job only loaded the same bytes as tables again, as after an edit or a reset."""
    is_out = old.status in (Status.SUPERSEDED, Status.UNDONE)
    return (
        "domain" in job.parsed_with and is_out and (old.file, old.sha256) == (job.file, job.sha256)
    )


def described(coming: Entry) -> str:
    return {
        Status.DUPLICATE: "Its copy in another archive",
        Status.UNDONE: "A load that its reset undid",
        Status.COMMITTED: "A file that lacks rows for its sake",
    }.get(coming.status, "The version that it replaced")

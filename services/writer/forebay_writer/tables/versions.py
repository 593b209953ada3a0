"""How a table load relates to those before it: a copy, a new version, or a late old one."""

from dataclasses import dataclass
from posixpath import dirname

from forebay.jobs import Status
from forebay.ledger.entry import WITHIN, Entry
from forebay.store.database import Transaction
from forebay.tables.moves import MOVED_FROM
from forebay_writer.tables.targets import Target

_SAME_LOAD = "origin = $1 AND domain = $2 AND target = $3 AND NOT dry_run"


@dataclass
class Versions:
    transaction: Transaction
    entry: Entry
    domain: str
    #: The gathering table or else the relative path: under another, a file is another load.
    target: str

    async def later(self) -> str | None:
        """A version that was received after this one, and has already taken its place."""
        if self.entry.status == Status.COMMITTED:
            return None  # A retry has its place among the versions already.
        rows = await self._of_same_load(
            "rank > $4 AND status IN ('committed', 'duplicate', 'superseded')"
            " AND COALESCE(duplicate_of, '') <> $5 ORDER BY rank LIMIT 1",
            *(self.entry.rank, self.entry.id),
        )
        return rows[0].id if rows else None

    async def follow_move(self) -> str | None:
        """Gives this path to the job that loaded the file at a path that it has left.

        Returns what the file was called there.
        """
        entry, execute = self.entry, self.transaction.execute
        gone = entry.settings.get(MOVED_FROM)
        if not gone or entry.chain or await self._of_same_load("status = 'committed' LIMIT 1"):
            return None
        member = "".join((entry.origin or "").partition(WITHIN)[1:])
        left = await execute("SELECT origin FROM jobs WHERE id = ANY($1)", gone.split(","))
        for row in await execute(
            "SELECT id, file FROM jobs WHERE origin = ANY($1) AND domain = $2 AND target = $3"
            " AND sha256 = $4 AND status = 'committed' ORDER BY rank LIMIT 1",
            *([one["origin"] + member for one in left], self.domain, self.target, entry.sha256),
        ):
            sql = "UPDATE jobs SET origin = $2, file = $3 WHERE id = $1"
            await execute(sql, row["id"], entry.origin, entry.file)
            return str(row["file"])
        return None

    async def earlier(self, targets: list[Target]) -> list[Entry]:
        """The committed versions that this one replaces."""
        rows = await self.transaction.execute(
            "SELECT * FROM jobs WHERE origin = $1 AND domain = $2 AND status = 'committed'"
            " AND (target = $3 OR EXISTS"
            "  (SELECT 1 FROM table_loads WHERE job = rank AND table_id = ANY($4)))",
            *(self.entry.origin, self.domain, self.target, [one.table.id for one in targets]),
        )
        if not rows and not await self._of_same_load("status <> 'duplicate' LIMIT 1"):
            # A directory that was moved, loaded again and then changed.
            for copy in await self._of_same_load("status = 'duplicate' ORDER BY rank DESC LIMIT 1"):
                sql = "SELECT * FROM jobs WHERE id = $1 AND file = $2 AND status = 'committed'"
                rows = await self.transaction.execute(sql, copy.duplicate_of, self.entry.file)
        return [Entry(**row) for row in rows]

    async def namesakes(self) -> list[Entry]:
        """Committed loads of the same relative path from other directories."""
        rows = await self.transaction.execute(
            "SELECT * FROM jobs WHERE domain = $2 AND target = $3 AND file = $4"
            " AND status = 'committed' AND origin <> $1"
            " AND EXISTS (SELECT 1 FROM table_loads WHERE job = rank) ORDER BY rank",
            *(self.entry.origin, self.domain, self.target, self.entry.file),
        )
        return [Entry(**row) for row in rows]

    async def twin(self, targets: list[Target]) -> Entry | None:
        """A committed job that put the same bytes, read in the same way, into the same tables.

        The directory counts too: two sites' files may be equal, and both have rows to add.
        """
        wanted = {(one.table.id, one.inputs) for one in targets}
        for row in await self.transaction.execute(
            "SELECT * FROM jobs WHERE sha256 = $1 AND domain = $2 AND target = $3"
            " AND status = 'committed' ORDER BY rank",
            *(self.entry.sha256, self.domain, self.target),
        ):
            if dirname(row["file"]) != dirname(self.entry.file):
                continue
            sql = "SELECT table_id, inputs FROM table_loads WHERE job = $1"
            loads = await self.transaction.execute(sql, row["rank"])
            if {tuple(load.values()) for load in loads} == wanted:
                return Entry(**row)
        return None

    async def _of_same_load(self, condition: str, *values: object) -> list[Entry]:
        rows = await self.transaction.execute(
            f"SELECT * FROM jobs WHERE {_SAME_LOAD} AND {condition}",
            *(self.entry.origin, self.domain, self.target, *values),
        )
        return [Entry(**row) for row in rows]

"""All that one table load changes in the database, within the writer's one transaction."""

from forebay.blobs import Blobs
from forebay.clearance import Clearance
from forebay.errors import FileError
from forebay.findings import Findings
from forebay.jobs import Preview, Status, printable
from forebay.ledger.changes import record_change
from forebay.ledger.entry import Entry
from forebay.store.database import Transaction
from forebay.store.user_tables import RefusedError
from forebay.tables.dropping import end_job, recount, withdraw
from forebay.tables.made import MadeTable, find_tables, lock_table
from forebay.tables.names import source_of
from forebay.tables.stored import as_loaded
from forebay_writer.sender import seen_twin
from forebay_writer.tables.filling import Filling
from forebay_writer.tables.rereading import read_others_again
from forebay_writer.tables.targets import Target, TargetFinder
from forebay_writer.tables.versions import Versions
from forebay_writer.versions import prefixes


class TableCommit:
    def __init__(
        self, transaction: Transaction, entry: Entry, blobs: Blobs, sender: Clearance
    ) -> None:
        assert entry.manifest
        self._transaction = transaction
        self._entry = entry
        self._blobs = blobs
        self._sender = sender
        self._manifest = entry.manifest
        self._settings = entry.manifest.settings
        self._run = self._settings.get("reset") or self._settings.get("run") or entry.id
        self._tables: dict[str, int] = {}
        self._superseded: list[str] = []
        self.findings = Findings(entry.remarks)
        #: What to set on the job's row.
        self.columns: dict[str, object] = {}
        #: Other jobs that this one ends.
        self.ended: list[str] = []
        #: And those that it sets going.
        self.started: dict[str, Status] = {}

    async def run(self) -> Status:
        """After `rejected`, the transaction must be rolled back."""
        try:
            status = await self._store()
        except FileError as fault:
            self.findings.error(str(fault), rule=fault.rule, line=fault.line, field=fault.field)
        return Status.REJECTED if self.findings.error_count else status

    def preview(self) -> Preview:
        return Preview(kinds={}, tables=self._tables, new_platforms=[], supersedes=self._superseded)

    async def _store(self) -> Status:
        transaction, entry = self._transaction, self._entry
        await transaction.lock(entry.origin or entry.id)
        finder = TargetFinder(transaction, self._manifest, self._run, self.findings)
        target = source_of(entry.file, table=self._settings.get("table")).key
        self.columns = {"domain": finder.domain, "target": target}
        versions = Versions(transaction, entry, finder.domain, target)
        if later := await versions.later():
            self.columns["superseded_by"] = later
            return Status.SUPERSEDED
        targets = await finder.find(entry.file)
        self.ended += finder.undone
        if old_name := await versions.follow_move():
            message = f"It is {old_name}, moved or renamed, so its rows are not added again."
            self.findings.warn(message, rule="moved")
        left_alone = [one for one in targets if self._is_left_alone(one)]
        written = [one for one in targets if not self._is_left_alone(one)]
        for foreign in (one.table.sql_name for one in written if one.is_foreign):
            raise FileError(
                f"{foreign} exists, and Forebay did not make it, so it is left as it is."
                " Give the table another name in the registry, or load into another domain.",
                rule="table",
            )
        resets = {one.table.id for one in written if await self._is_reset(one)}
        twin = None if resets else await versions.twin(targets)
        earlier = [one for one in await versions.earlier(targets) if not twin or one.id != twin.id]
        if not entry.size and any(one.counts.get("rows") for one in earlier):
            raise FileError(
                "The file is empty, as a failed export leaves it, so the rows of its last version"
                " stay. To take them out, undo that job, or load a file with only the header.",
                rule="empty",
            )
        if twin:
            tables = [one.before for one in targets if one.before]
        else:
            if written and not resets:
                earlier += await self._equal_namesake(versions, earlier)
            tables = [one.before for one in left_alone if one.before]
            tables += await self._fill(written, resets, earlier)
            for one in left_alone:
                message = f"{one.table.sql_name} exists, so --sloppy leaves it as it is."
                self.findings.warn(message, rule="sloppy")
        self.columns["loaded"] = as_loaded(tables)
        for old in earlier:
            await self._supersede(old, but_in={one.table.id for one in left_alone})
        if twin:
            return await self._end_as_copy(twin)
        for one in written:
            self.started |= await read_others_again(transaction, entry, one, self.findings)
        self._tables = await recount(transaction, entry.rank)
        return await self._end_as_committed()

    async def _end_as_copy(self, twin: Entry) -> Status:
        """The rows stay the twin's alone, but `duplicate` must not tell of a hidden file."""
        read = self._transaction.execute
        seen = twin if self._entry.origin else await seen_twin(read, self._sender, twin)
        self.columns["duplicate_of"] = (seen or twin).id
        if seen:
            return Status.DUPLICATE
        self._tables = twin.tables
        self.columns |= {"tables": twin.tables, "counts": twin.counts, "chain": self._entry.rank}
        return await self._end_as_committed()

    async def _end_as_committed(self) -> Status:
        entry, details = self._entry, {"tables": self._tables, "supersedes": self._superseded}
        who = entry.received_by
        await record_change(self._transaction, who, "load", entry.file, details, entry.id)
        return Status.COMMITTED

    async def _equal_namesake(self, versions: Versions, earlier: list[Entry]) -> list[Entry]:
        """The load of these very bytes from where their directory was, if it is the only one.

        With other bytes, nothing tells a changed copy from another site's file of the same name.
        """
        others = [] if earlier else await versions.namesakes()
        if not others or [one.sha256 for one in others] == [self._entry.sha256]:
            return others
        known = f"The rows of {printable(others[0].origin or '')} are loaded under the same name."
        if "table" not in self._settings:
            raise FileError(
                f"{known} If this is a new version of that file, load it with --reset. If it is"
                " another file, give --table to add its rows, or load a directory above both.",
                rule="table",
            )
        message = f"{known} They stay. If this file was to replace them, load all with --reset."
        self.findings.warn(message, rule="namesake")
        return []

    def _is_left_alone(self, target: Target) -> bool:
        was_there = target.is_foreign or (target.before and target.before.run != self._run)
        return bool(was_there and self._settings.get("sloppy"))

    async def _is_reset(self, target: Target) -> bool:
        """Once in a run, and never by a job that is older than some of the rows."""
        if not self._settings.get("reset") or not target.before or target.before.run == self._run:
            return False
        sql = "SELECT 1 FROM table_loads WHERE table_id = $1 AND job > $2 LIMIT 1"
        return not await self._transaction.execute(sql, target.table.id, self._entry.rank)

    async def _fill(
        self, targets: list[Target], resets: set[str], earlier: list[Entry]
    ) -> list[MadeTable]:
        transaction, entry, parts = self._transaction, self._entry, self._manifest.tables
        allowed = int(self._settings.get("max_rejected_rows", 0))
        filling = Filling(
            transaction,
            self._blobs,
            entry,
            self.findings,
            self._run,
            self._sender,
            page=int(self._settings.get("page", 0)) or None,
            allowed=allowed - sum(part.rejected_rows for part in parts),
            replaced=[one.rank for one in earlier],
        )
        may_grow = earlier if len(targets) == len(parts) == 1 and not parts[0].part else []
        grown = await prefixes(transaction, self._blobs, entry, may_grow)
        filling.grown_from = grown[0].rank if grown else None
        tables = []
        for target in targets:
            try:
                tables.append(await filling.fill(target, resets=target.table.id in resets))
            except RefusedError as refusal:
                message = f"{target.table.sql_name} is left as it was: {str(refusal).rstrip('.')}."
                raise FileError(message, rule="table") from None
        self.ended += filling.undone
        self.columns["chain"] = grown[0].chain if filling.grown_from else entry.rank
        return tables

    async def _supersede(self, old: Entry, but_in: set[str]) -> None:
        """Its rows also leave the tables that this version lacks, as of a sheet that is gone."""
        transaction = self._transaction
        of_job = "id IN (SELECT table_id FROM table_loads WHERE job = $1)"
        for table in await find_tables(transaction.execute, of_job, old.rank):
            if table.id not in but_in:
                await lock_table(transaction, table.domain, table.source)
                await withdraw(transaction, table, old.rank)
        if not await recount(transaction, old.rank):
            ended = await end_job(transaction, old.rank, Status.SUPERSEDED, self._entry.id)
            self._superseded += ended
            self.ended += ended

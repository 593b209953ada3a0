"""All that one file changes in the database, within the writer's one transaction."""

import polars as pl

from forebay.catalogue.model import Catalogue
from forebay.clearance import Clearance
from forebay.errors import FileError
from forebay.findings import Findings
from forebay.jobs import Kind, Preview, Status, Values
from forebay.ledger.changes import record_change
from forebay.ledger.entry import Entry
from forebay.records import SERIES_KINDS
from forebay.store.database import Transaction
from forebay_writer.aftermath import Aftermath
from forebay_writer.chains import LineRanks, rejoin_chain
from forebay_writer.incoming import Incoming
from forebay_writer.meanings import apply_meanings
from forebay_writer.platforms import PlatformResolver
from forebay_writer.preview import preview_of
from forebay_writer.privacy import privacy_of
from forebay_writer.removal import withdraw_measurements
from forebay_writer.sender import (
    hidden_series,
    meanings_of,
    refuse_new_meanings,
    refuse_telling_rows,
    seen_twin,
)
from forebay_writer.sensors import resolve_sensors
from forebay_writer.series import resolve_series
from forebay_writer.storing import RowStorer
from forebay_writer.tracks import Overlap, extent_of, weigh_overlap, whole_span
from forebay_writer.versions import (
    Lineage,
    corrects,
    is_other_sheet,
    stops_keeping,
    trace_lineage,
    unchanged_lines,
)


class Commit:
    """The transaction must have called `lock_files`, which tells whether it `has_relatives`."""

    def __init__(
        self,
        transaction: Transaction,
        entry: Entry,
        incoming: Incoming,
        catalogue: Catalogue,
        sender: Clearance,
        *,
        has_relatives: bool,
    ) -> None:
        self._has_relatives = has_relatives
        self._transaction = transaction
        self._entry = entry
        self._incoming = incoming
        self._catalogue = catalogue
        self._sender = sender
        #: The file's series that have values which the sender does not see.
        self._hidden: list[int] = []
        self._on_conflict = incoming.manifest.settings.get("on_conflict")
        self._names: dict[Kind, pl.DataFrame] = {}
        self._counts: dict[Kind, int] = {}
        self.findings = Findings(entry.remarks)
        self._aftermath = Aftermath(transaction, catalogue, self.findings)
        #: What to set on the job's row.
        self.columns: dict[str, object] = {}
        #: Other jobs that this one ends.
        self.ended: list[str] = []
        self.new_platforms: list[str] = []

    async def run(self) -> Status:
        """After `held` or `rejected`, the transaction must be rolled back."""
        try:
            status = await self._run()
            if status != Status.HELD:
                await self._aftermath.settle([])
        except FileError as fault:
            self.findings.error(str(fault), rule=fault.rule, line=fault.line, field=fault.field)
        return Status.REJECTED if self.findings.error_count else status

    def preview(self) -> Preview:
        return preview_of(self._incoming, self._counts, self.new_platforms, self.ended)

    async def _run(self) -> Status:
        transaction, entry, incoming = self._transaction, self._entry, self._incoming
        lineage = Lineage()
        if self._has_relatives:
            lineage = await trace_lineage(transaction, incoming.blobs, entry, incoming)
        twin = lineage.duplicate_of
        if twin and entry.origin:
            return await self._end_as_duplicate(twin)
        if twin and (seen := await seen_twin(transaction.execute, self._sender, twin)):
            return await self._end_as_duplicate(seen)
        if lineage.contained_in:
            self.columns["superseded_by"] = lineage.contained_in.id
            return Status.SUPERSEDED
        await self._resolve_names(lineage.grown_from)
        before = lineage.grown_from or (entry if entry.chain else None)
        privacy = await privacy_of(transaction, incoming.manifest, before, self.findings)
        self.columns["privacy"] = privacy.of_job
        if self.findings.questions:
            return Status.HELD
        if self._hidden:
            incoming.manifest.settings["on_conflict"] = self._on_conflict = "keep"
            mixed = self._names["readings"].filter(pl.col("shown_id").is_in(self._hidden))
            await refuse_telling_rows(
                transaction.execute, self._sender, privacy.of_job, mixed, self._catalogue
            )
        if twin:
            return await self._end_as_unseen_copy(twin)
        grown_from, in_place = await self._growth(lineage.grown_from)
        overlap = await self._replace_overlapped(grown_from) if self._has_relatives else Overlap()
        if self.findings.questions:
            return Status.HELD
        if overlap.replaced_by:
            self.columns["superseded_by"] = overlap.replaced_by.id
            return Status.SUPERSEDED
        if grown_from:
            await self._take_over(grown_from, after_line=in_place)
        ranks = LineRanks([entry.rank], [0])
        if entry.chain and not in_place:
            ranks = await rejoin_chain(transaction, entry, yields=self._on_conflict == "keep")
        storer = RowStorer(
            transaction, ranks, incoming, self._names, self.findings, self._aftermath
        )
        counts, columns = await storer.store(in_place, overlap.kept, privacy, self._sender)
        if self.findings.questions:
            return Status.HELD
        # Only now, as the rows that stay in place had to be found by the old version's spans.
        if grown_from and in_place:
            await self._forget_spans(grown_from)
            self.columns["kept_lines"] = in_place
        chain = grown_from.chain if grown_from and in_place else ranks.ranks[0]
        if before and before.privacy != privacy.of_job:
            sql = "UPDATE jobs SET privacy = $2 WHERE chain = $1"
            await transaction.execute(sql, chain, privacy.of_job)
        await self._settle_readings(counts, storer.tally, ranks.ranks)
        self._counts = counts
        self.columns |= {**columns, "counts": counts, "chain": chain}
        await self._record_change()
        for held in lineage.held_prefixes:
            await self._supersede(held)
        self.columns["track_start"], self.columns["track_end"] = whole_span(extent_of(self._names))
        return Status.COMMITTED

    async def _settle_readings(
        self, counts: dict[Kind, int], tally: Values, ranks: list[int]
    ) -> None:
        incoming = self._incoming
        may_reject = incoming.manifest.settings.get("validation") != "none"
        judged = ranks if may_reject else []
        tally.flagged = incoming.flagged + await self._aftermath.settle(judged, blind=self._hidden)
        tally.missing = incoming.manifest.declared.missing
        if "readings" in counts:
            counts["readings"] = await self._aftermath.count_shown(self._names["readings"])
            tally.flagged += await self._aftermath.count_flagged_steps(self._names["readings"])
        self.columns["tally"] = tally

    async def _end_as_duplicate(self, twin: Entry) -> Status:
        """Another file has these rows, but this one's earlier tracks must still give way."""
        entry, sql = self._entry, "SELECT 1 FROM jobs WHERE origin = $1 AND status = 'committed'"
        may_replace = self._incoming.track_kinds and twin.origin != entry.origin
        if may_replace and await self._transaction.execute(f"{sql} LIMIT 1", entry.origin):
            await self._resolve_names()
            await self._replace_overlapped(None)
            if self.findings.questions:
                return Status.HELD
        self.columns["duplicate_of"] = twin.id
        return Status.DUPLICATE

    async def _replace_overlapped(self, grown_from: Entry | None) -> Overlap:
        """The file's other versions give way to its tracks, unless that raises a question."""
        extent = extent_of(self._names)
        overlap = await weigh_overlap(
            self._transaction, self._entry, extent, grown_from, self._on_conflict, self.findings
        )
        for old in [] if self.findings.questions else overlap.replaced:
            await self._take_over(old, after_line=0)
        return overlap

    async def _end_as_unseen_copy(self, twin: Entry) -> Status:
        """The rows stay the twin's alone, but `duplicate` would tell the sender of its file."""
        incoming = self._incoming
        counts = {kind: incoming.row_count(kind) for kind in self._names}
        self.columns |= {"counts": counts, "contents": twin.contents, "chain": self._entry.rank}
        self.columns |= {"duplicate_of": twin.id, "tally": twin.tally}
        await self._record_change()
        return Status.COMMITTED

    async def _resolve_names(self, replacing: Entry | None = None) -> None:
        transaction, names, manifest = (
            self._transaction,
            self._incoming.names,
            self._incoming.manifest,
        )
        if kinds := self._incoming.track_kinds:
            who = self._entry.received_by
            platforms = PlatformResolver(transaction, manifest, self.findings, who, self._sender)
            resolved = await resolve_sensors(
                transaction, platforms, [names[kind] for kind in kinds]
            )
            self._names = dict(zip(kinds, resolved, strict=False))
            self.new_platforms = platforms.created
        for kind in (kind for kind in names if kind in SERIES_KINDS):
            self._names[kind] = await resolve_series(
                transaction,
                names[kind],
                manifest.settings,
                self.findings,
                replacing.rank if replacing else 0,
                self._sender,
                self._catalogue,
            )
        if "readings" in names and not self.findings.questions:
            series = self._names["readings"]["key_id"].to_list()
            self._hidden = await hidden_series(transaction.execute, self._sender, series)
            before = await meanings_of(transaction.execute, self._hidden)
            self._names["readings"], changed = await apply_meanings(
                transaction, self._names["readings"], self._entry.rank
            )
            await refuse_new_meanings(transaction.execute, self._hidden, before)
            self._aftermath.derive_anew(changed)

    async def _growth(self, old: Entry | None) -> tuple[Entry | None, int]:
        """The version that this one continues, and up to which line its rows stay in place."""
        if old is None:
            return None, 0
        rows = await self._transaction.execute(
            "SELECT kind, COALESCE(shown_id, key_id) AS key_id FROM spans"
            " LEFT JOIN series ON kind = 'readings' AND id = key_id WHERE job = $1",
            old.rank,
        )
        theirs = {tuple(row.values()) for row in rows}
        ours = {
            (kind, key)
            for kind, names in self._names.items()
            for key in names["shown_id" if kind == "readings" else "key_id"]
        }
        is_elsewhere = theirs and theirs.isdisjoint(ours) and not corrects(self._incoming, old)
        if old.size == self._entry.size and (is_elsewhere or is_other_sheet(self._incoming, old)):
            return None, 0  # The same bytes, given for another station or read in another part.
        # After a merge or another answer, the same names can mean other sensors than before.
        if not theirs <= ours or "grids" in self._names or stops_keeping(self._incoming, old):
            return old, 0
        return old, await unchanged_lines(old, self._incoming)

    async def _take_over(self, old: Entry, after_line: int) -> None:
        """Supersede a version, removing the rows after a line of all its chain."""
        if not after_line or (old.contents and after_line < old.contents.last_line):
            await withdraw_measurements(self._transaction, self._aftermath, old, after_line)
        if not after_line:
            await self._forget_spans(old)
        await self._supersede(old)

    async def _forget_spans(self, old: Entry) -> None:
        await self._transaction.execute("DELETE FROM spans WHERE job = $1", old.rank)

    async def _record_change(self) -> None:
        entry = self._entry
        details = {
            "counts": self.columns["counts"],
            "settings": entry.parsed_with,
            "new_platforms": self.new_platforms,
            "supersedes": self.ended,
        }
        told = {key: value for key, value in details.items() if value}
        await record_change(
            self._transaction, entry.received_by, "import", entry.file, told, entry.id
        )

    async def _supersede(self, old: Entry) -> None:
        await self._transaction.execute(
            "UPDATE jobs SET status = 'superseded', superseded_by = $3, counts = '{}',"
            " remarks = $4, reported = FALSE, changed_at = clock_timestamp()"
            " WHERE id = $1 AND status = $2",
            old.id,
            old.status,
            self._entry.id,
            old.remarks.model_dump_json(include={"warnings"}),
        )
        self.ended.append(old.id)

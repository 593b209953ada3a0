"""Puts a file's rows into their tables, once the commit has decided which of them belong there."""

import asyncio
from collections.abc import Iterator

import polars as pl

from forebay.batches import read_frame
from forebay.clearance import Clearance
from forebay.findings import Findings
from forebay.jobs import Kind, Values
from forebay.ledger.entry import Contents
from forebay.store.database import Transaction
from forebay_writer.aftermath import Aftermath
from forebay_writer.chains import LineRanks
from forebay_writer.clashes import Clash, example_of
from forebay_writer.incoming import Incoming, name_columns
from forebay_writer.offloading import each_of, rows_in, worked_out
from forebay_writer.privacy import Privacy
from forebay_writer.readings import ReadingsWriter, hull, ranges_of
from forebay_writer.series import in_series_units
from forebay_writer.tracks import Extent, outside


class RowStorer:
    def __init__(
        self,
        transaction: Transaction,
        ranks: LineRanks,
        incoming: Incoming,
        names: dict[Kind, pl.DataFrame],
        findings: Findings,
        aftermath: Aftermath,
    ) -> None:
        self._transaction = transaction
        self._ranks = ranks
        self._rank = ranks.ranks[-1]
        self._incoming = incoming
        self._size = rows_in(incoming.manifest)
        self._names = names
        self._findings = findings
        self._aftermath = aftermath
        self.tally = Values()
        self._clashes: dict[str, Clash] = {}
        self._on_conflict = incoming.manifest.settings.get("on_conflict")
        self._yields = self._on_conflict == "keep"
        self._job = ranks.of_rows
        self._rows_flow = asyncio.Event()

    async def store(
        self, after_line: int, kept: list[Extent], privacy: Privacy, sender: Clearance
    ) -> tuple[dict[Kind, int], dict[str, object]]:
        """Stores the rows after a line. Returns the counts, and more to set on the job's row."""
        incoming = self._incoming

        async def digest() -> Contents:
            # Once rows flow the database is the bottleneck, so this costs no time beside it.
            await self._rows_flow.wait()
            return await worked_out(self._size, incoming.contents)

        digesting = asyncio.create_task(digest())
        counts: dict[Kind, int] = {}
        try:
            for kind in self._names:
                counts[kind] = incoming.row_count(kind)
                if kind == "readings":
                    await self._store_readings(after_line)
                elif kind == "grids":
                    counts[kind] = await self._store_grids()
                else:
                    counts[kind] -= await self._store_tracks(kind, after_line, kept, privacy)
            self._rows_flow.set()
            await self._tell_of_clashes(sender, privacy.of_job)
            await self._record_spans()
            await self._store_extractions(after_line)
            return counts, {"contents": await digesting, "yields": self._yields}
        finally:
            digesting.cancel()

    async def _store_tracks(
        self, kind: Kind, after_line: int, kept: list[Extent], privacy: Privacy
    ) -> int:
        """Returns how many rows were left out for the sake of `kept`."""
        names, left_out = self._names[kind], 0

        def prepared() -> Iterator[pl.DataFrame]:
            nonlocal left_out
            known = names[*name_columns(kind), "key_id"]
            for rows in self._incoming.named(kind, known, after_line):
                wanted = outside(rows, names, kept)
                left_out += rows.height - wanted.height
                yield self._ready(privacy.applied(wanted), "sensor_id")

        async for rows in each_of(self._size, prepared()):
            self._rows_flow.set()
            await self._transaction.insert(f"{kind}_rows", rows)
        if left_out:
            message = f"{left_out:,} {kind} are left out, as the stored version covers their time."
            self._findings.warn(message, rule="kept")
        return left_out

    async def _store_grids(self) -> int:
        from forebay_writer.grids import count_grids, grids_to_store

        names, count = self._names["grids"], 0
        grids = grids_to_store(self._incoming, names, self._findings)
        async for rows in each_of(self._size, grids):
            self._rows_flow.set()
            await self._transaction.insert("grids_rows", self._ready(rows, "series_id"))
            count += rows.height
        await count_grids(self._transaction, self._rank, names, self.tally, yields=self._yields)
        return count

    async def _store_readings(self, after_line: int) -> None:
        names = self._names["readings"]
        writer = ReadingsWriter(self._transaction, self._ranks.ranks, yields=self._yields)
        await writer.look_for_overlap(names)
        await self._aftermath.make_room(spans := hull(names))
        if not after_line:
            self._aftermath.touch(spans)
        conversions = [units for units in set(names["from_unit", "to_unit"].rows()) if all(units)]
        unit_columns = ["from_unit", "to_unit"] if conversions else []

        def prepared() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
            known = names[*name_columns("readings"), "key_id", *unit_columns]
            for rows in self._incoming.named("readings", known, after_line):
                rows = in_series_units(rows, conversions) if conversions else rows
                if "quality" in rows.columns:
                    rows = rows.with_columns(pl.col("quality").replace("good", None))
                rows = self._ready(rows, "series_id")
                if after_line:
                    self._aftermath.touch(ranges_of(rows))
                yield writer.split(rows)

        async for free, contested in each_of(self._size, prepared()):
            self._rows_flow.set()
            await writer.write(free, contested)
        self._clashes = writer.clashes
        own, tally = writer.tally, self.tally
        tally.new += own.new
        tally.changed += own.changed
        tally.kept += own.kept
        tally.unchanged += self._incoming.row_count("readings") - own.new - own.changed - own.kept

    async def _tell_of_clashes(self, sender: Clearance, privacy: str) -> None:
        async def warn(message: str, rule: str) -> None:
            if clash := self._clashes.get(rule):
                read = self._transaction.execute
                message += await example_of(read, clash, sender, self._rank, privacy)
            self._findings.warn(message, rule=rule)

        changed, passed_over = self.tally.changed, self.tally.kept
        if changed and self._on_conflict == "ask":
            question = f"The file changes stored values: {changed:,}. Answer 'replace' or 'keep'."
            self._findings.ask("on_conflict", question, "replace")
        elif changed:
            await warn(f"Stored values that this file changed: {changed:,}.", "changed")
        if passed_over:
            why = "on_conflict is keep" if self._yields else "a file received later gave them"
            message = f"Stored values that differ but stay, because {why}: {passed_over:,}."
            await warn(message, "kept")

    def _ready(self, rows: pl.DataFrame, key: str) -> pl.DataFrame:
        return rows.rename({"key_id": key}).with_columns(job=self._job)

    async def _record_spans(self) -> None:
        for kind, names in self._names.items():
            spans = names["key_id", "first_time", "last_time", "of_events"]
            if "stated" in names:
                spans = spans.with_columns(meaning=names["stated"])
            if spans["key_id"].n_unique() < spans.height:
                least = ("first_time", "of_events")
                spans = spans.group_by("key_id").agg(pl.min(*least), pl.exclude(least).max())
            await self._transaction.insert(
                "spans", spans.with_columns(job=pl.lit(self._rank, pl.Int64), kind=pl.lit(kind))
            )

    async def _store_extractions(self, after_line: int) -> None:
        for name in self._incoming.manifest.extractions:
            spans = await asyncio.to_thread(read_frame, self._incoming.blobs, name)
            spans = spans.filter(pl.col("line") > after_line)
            await self._transaction.insert("extractions_rows", spans.with_columns(job=self._job))

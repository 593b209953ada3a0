"""Puts one file's rows into one table, in place of those of its earlier versions."""

import asyncio
import contextlib
import json
from dataclasses import dataclass, field

import polars as pl

from forebay.blobs import Blobs
from forebay.clearance import Clearance
from forebay.findings import Findings
from forebay.ledger.entry import Entry
from forebay.store.database import Row, Transaction
from forebay.store.user_tables import ClashError
from forebay.tables.dropping import forget_load, forget_loads, jobs_in, recount, rows_of, withdraw
from forebay.tables.made import LINE, MadeTable, save_table
from forebay_writer.tables import indexes, keys, reshaping
from forebay_writer.tables.columns import Layout
from forebay_writer.tables.rows import Rows
from forebay_writer.tables.targets import Target

#: From so many rows on, it pays to empty a table whole, and to build its indexes anew.
MANY_ROWS = 50_000


@dataclass
class Filling:
    """One for each file. A file's tables share its allowance of rejected rows."""

    transaction: Transaction
    blobs: Blobs
    entry: Entry
    findings: Findings
    run: str
    sender: Clearance
    page: int | None
    #: How many more rows may be set aside.
    allowed: int
    #: The ranks of the versions that this one replaces.
    replaced: list[int] = field(default_factory=list)
    #: The one of them whose bytes this one starts with, for as long as its rows can stay.
    grown_from: int | None = None
    undone: list[str] = field(default_factory=list)

    async def fill(self, target: Target, *, resets: bool) -> MadeTable:
        store = self.transaction.user_tables()
        before, table = target.before, target.table
        leaving, staying = await self._loads(before)
        is_alone = not resets and await self._is_alone(before, leaving, staying)
        # A file that is stored again owes nothing to the columns that it, or its successor, had.
        is_again = bool(self.entry.chain)
        starts_anew = (
            not before or resets or (is_alone and (is_again or before.edits != table.edits))
        )
        layout = Layout([] if starts_anew else table.columns, target.edits, gathers=not table.file)
        for part in target.parts:
            layout.add(part)
        table.columns = layout.columns
        table.primary_key = keys.key_of(table, target.edits)
        rows = Rows(self.blobs, target.parts, layout, self.entry.rank)
        kept = 0 if starts_anew else await self._keep_if_grown(target, leaving, rows)
        self.grown_from = self.grown_from if kept else None
        is_new = starts_anew or (
            is_alone and not kept and sum(one["row_count"] for one in leaving) >= MANY_ROWS
        )
        is_bulk = is_new or target.rows - kept >= max(MANY_ROWS, staying + kept)
        indexed = indexes.to_index(table, target.edits.index, layout.indexed)
        indexes.note_lengths(table, await asyncio.to_thread(rows.longest) if indexed else {})
        has_key = False
        if not before:
            await store.create(table)
        else:
            has_key = not is_bulk and before.primary_key == table.primary_key
            if before.primary_key and not has_key:
                await store.drop_key(before)
            await indexes.drop_indexes(
                store, before if starts_anew else table, [] if is_bulk else indexed
            )
            await reshaping.rename(store, before, table)
            if starts_anew:
                await store.replace(before, table)
            elif is_new:
                await store.empty(table)
            for job in (one["job"] for one in leaving if not resets):
                if is_new:
                    await forget_load(self.transaction, table, job)
                else:
                    await withdraw(self.transaction, table, job, rows.from_line)
            if resets:
                table.run = self.run
                self.undone += await forget_loads(self.transaction, table, self.entry.id)
            if not starts_anew:
                await reshaping.widen(store, before, table, rows, self.findings)
        count = target.rows
        # Only a key can still be at fault, so a dry run without one is spared the rows.
        if table.primary_key or not self.entry.dry_run:
            count -= await self._insert(table, rows, is_new=is_new, has_key=has_key)
        if not self.entry.dry_run and not self.findings.error_count:
            await indexes.add_indexes(store, table, indexed, layout.indexed, self.findings)
        await self._record(target, layout, count, await asyncio.to_thread(rows.last_line))
        return table

    async def _loads(self, table: MadeTable | None) -> tuple[list[Row], int]:
        """The loads that are replaced, and how many rows the others have."""
        if not table:
            return [], 0
        sql = "SELECT * FROM table_loads WHERE table_id = $1 AND job = ANY($2)"
        leaving = await self.transaction.execute(sql, table.id, self.replaced)
        sql = "SELECT COALESCE(sum(row_count), 0) AS count FROM table_loads WHERE table_id = $1"
        (total,) = await self.transaction.execute(sql, table.id)
        return leaving, int(total["count"]) - sum(one["row_count"] for one in leaving)

    async def _is_alone(self, table: MadeTable | None, leaving: list[Row], staying: int) -> bool:
        """Whether the table has no rows but the replaced ones, not even any put in by hand."""
        if not table or staying:
            return False
        ours = [await rows_of(self.transaction, one["job"]) for one in leaving]
        others = f"({' OR '.join(ours) or 'FALSE'}) IS NOT TRUE"
        sql = f"SELECT 1 FROM {table.sql_name} WHERE {others} LIMIT 1"
        return not await self.transaction.user_tables().run(sql)

    async def _keep_if_grown(self, target: Target, leaving: list[Row], rows: Rows) -> int:
        """How many rows stay in place: all but those of a last line, which may have been cut."""
        if not target.before or [one["job"] for one in leaving] != [self.grown_from]:
            return 0
        (old,) = leaving
        if (old["inputs"], old["reading"]) != (target.inputs, target.reading):
            return 0
        before_last = (
            f"{await rows_of(self.transaction, old['job'])} AND {LINE} < {old['last_line']}"
        )
        sql = f"SELECT count(*) AS count FROM {target.before.sql_name} WHERE {before_last}"
        kept: int = (await self.transaction.user_tables().run(sql))[0]["count"]
        if not kept or kept != await asyncio.to_thread(rows.count_before, old["last_line"]):
            return 0
        rows.from_line = old["last_line"]
        return kept

    async def _insert(self, table: MadeTable, rows: Rows, *, is_new: bool, has_key: bool) -> int:
        """Returns how many rows the primary key kept out."""
        store = self.transaction.user_tables()
        for batch in rows.set_aside():
            await self._set_aside(table, batch)
        if table.primary_key and has_key:
            with contextlib.suppress(ClashError):
                async with store.savepoint():
                    await store.insert(table, iter(rows), page=self.page, is_new=False)
                    await keys.refuse_nulls(store, table)
                return 0
            # The database does not say which rows clash, so they go in without the key.
            await store.drop_key(table)
        await store.insert(table, iter(rows), page=self.page, is_new=is_new)
        if not table.primary_key:
            return 0
        with contextlib.suppress(ClashError):
            async with store.savepoint():
                await store.add_key(table, table.primary_key)
                await keys.refuse_nulls(store, table)
            return 0
        clashes = await keys.take_out_clashes(
            self.transaction, table, self.entry.rank, self.allowed, self.findings, self.sender
        )
        if not self.findings.error_count:
            self.allowed -= clashes.height
            await self._set_aside(table, clashes)
            await store.add_key(table, table.primary_key)
            message = (
                f"Rows set aside for their primary key: {clashes.height:,}. See rejected_rows."
            )
            self.findings.warn(message, rule="key")
        return clashes.height

    async def _set_aside(self, table: MadeTable, rows: pl.DataFrame) -> None:
        rows = rows.with_columns(job=pl.lit(self.entry.rank, pl.Int64), table_id=pl.lit(table.id))
        await self.transaction.insert("set_aside_rows", rows)

    async def _record(self, target: Target, layout: Layout, count: int, last_line: int) -> None:
        transaction, table = self.transaction, target.table
        declared = await transaction.user_tables().declared(table)
        for column in table.columns:
            column.declared = declared[column.name]
        sql = "SELECT 1 FROM made_tables WHERE id = $1 AND sql_name <> $2"
        is_renamed = await transaction.execute(sql, table.id, table.sql_name)
        await save_table(transaction, table)
        for job in await jobs_in(transaction, table) if is_renamed else ():
            await recount(transaction, job)
        await transaction.execute(
            "INSERT INTO table_loads VALUES ($1, $2, $3, $4, $5, $6, $7)",
            *(self.entry.rank, table.id, count, last_line, target.inputs, target.reading),
            json.dumps(sorted({name for part in layout.positions for name in part})),
        )

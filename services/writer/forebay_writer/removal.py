"""Takes a committed job's rows out, whatever their kind, and clears away what that leaves empty."""

import contextlib

from forebay.catalogue.model import Catalogue
from forebay.findings import Findings
from forebay.ledger.entry import Entry
from forebay.records import COLUMNS, SERIES_KINDS
from forebay.store.database import Transaction
from forebay.store.user_tables import RefusedError
from forebay.tables.dropping import forget_load, rows_of, withdraw
from forebay.tables.made import MadeTable, erase_table, find_tables, lock_table
from forebay_writer.aftermath import Aftermath
from forebay_writer.graphs.commit import withdraw_release
from forebay_writer.meanings import restore_meanings
from forebay_writer.quality import note_unchecked
from forebay_writer.readings import withdraw_readings
from forebay_writer.tracks import withdraw_rows

# Unlike EXISTS, min is one look in the index whatever the planner believes about the table.
_KIND_IN_USE = "(SELECT min(kind) FROM spans WHERE key_id = s.id AND kind = ANY($2))"


async def chain_of(transaction: Transaction, job: Entry) -> list[int]:
    rows = await transaction.execute("SELECT rank FROM jobs WHERE chain = $1", job.chain)
    return [row["rank"] for row in rows]


async def withdraw_measurements(
    transaction: Transaction, aftermath: Aftermath, job: Entry, after_line: int = 0
) -> None:
    """The rows after a line, of all the job's chain. Its spans stay."""
    ranks = await chain_of(transaction, job)
    sql = "DELETE FROM extractions_rows WHERE job = ANY($1) AND line > $2"
    await transaction.execute(sql, ranks, after_line)
    for kind in job.counts:
        if kind == "readings":
            aftermath.derive_within(await withdraw_readings(transaction, job, ranks, after_line))
        else:
            await withdraw_rows(transaction, kind, job, ranks, after_line)


class Removal:
    def __init__(self, transaction: Transaction, catalogue: Catalogue) -> None:
        self._transaction = transaction
        self._catalogue = catalogue
        self._sensors: set[int] = set()
        self._tables: dict[str, MadeTable] = {}

    async def take_out(self, job: Entry, *, keeps_tables: bool) -> None:
        """`keeps_tables` if rows are about to come, so that the tables' grants stay."""
        if job.contents:
            await self._measurements(job)
        of_job = "id IN (SELECT table_id FROM table_loads WHERE job = $1)"
        for table in await find_tables(self._transaction.execute, of_job, job.rank):
            await lock_table(self._transaction, table.domain, table.source)
            await self._from_table(job, table.id, keeps_tables)
        sql = "SELECT * FROM graph_releases WHERE job = $1"
        for release in await self._transaction.execute(sql, job.rank):
            await self._transaction.lock(f"graph {release['graph']}")
            await withdraw_release(self._transaction, release)

    async def clear_up(self) -> None:
        """Once any rows that take their place are stored."""
        await self._forget_sensors()
        for table_id in self._tables:
            for table in await find_tables(self._transaction.execute, "id = $1", table_id):
                await self._drop_if_alone(table, job=0)

    async def _measurements(self, job: Entry) -> None:
        execute = self._transaction.execute
        shown = await execute(
            "SELECT id, location, variable, rules FROM series"
            " WHERE id IN (SELECT COALESCE(shown_id, id) FROM spans"
            " JOIN series ON id = key_id WHERE job = $1 AND kind = ANY($2))"
            " ORDER BY id FOR UPDATE",
            *(job.rank, SERIES_KINDS),
        )
        await note_unchecked(self._transaction, shown, self._catalogue)
        aftermath = Aftermath(self._transaction, self._catalogue, Findings())
        await withdraw_measurements(self._transaction, aftermath, job)
        spans = await execute("DELETE FROM spans WHERE job = $1 RETURNING kind, key_id", job.rank)
        self._sensors |= {span["key_id"] for span in spans if span["kind"] not in SERIES_KINDS}
        series = [row["id"] for row in shown]
        ranks = await chain_of(self._transaction, job)
        aftermath.derive_anew(await restore_meanings(self._transaction, series, ranks))
        await aftermath.settle([])
        await self._forget_series(series)

    async def _forget_series(self, series: list[int]) -> None:
        """With a series goes its unit, which the next file must be free to set."""
        execute = self._transaction.execute
        used = await execute(
            "SELECT COALESCE(shown_id, id) AS id FROM series s"
            f" WHERE (id = ANY($1) OR shown_id = ANY($1)) AND {_KIND_IN_USE} IS NOT NULL",
            *(series, SERIES_KINDS),
        )
        empty = sorted(set(series) - {row["id"] for row in used})
        await execute("DELETE FROM flags WHERE series_id = ANY($1)", empty)
        await execute("DELETE FROM series WHERE id = ANY($1) OR shown_id = ANY($1)", empty)

    async def _forget_sensors(self) -> None:
        """And platforms that only files knew of. The locks wait for commits that use them."""
        execute = self._transaction.execute
        unused = f"FROM sensors AS s WHERE id = ANY($1) AND {_KIND_IN_USE} IS NULL"
        values = (sorted(self._sensors), [kind for kind in COLUMNS if kind not in SERIES_KINDS])
        if not await execute(f"SELECT id {unused} ORDER BY id FOR UPDATE", *values):
            return
        sensors = await execute(f"DELETE {unused} RETURNING platform_id", *values)
        unknown = (
            "FROM platforms WHERE id = ANY($1) AND NOT confirmed AND merged_into IS NULL"
            " AND id NOT IN (SELECT platform_id FROM sensors UNION ALL"
            "  SELECT platform_id FROM synonyms UNION ALL"
            "  SELECT merged_into FROM platforms WHERE merged_into IS NOT NULL)"
        )
        platforms = [sensor["platform_id"] for sensor in sensors]
        await execute(f"SELECT id {unknown} ORDER BY id FOR UPDATE", platforms)
        await execute(f"DELETE {unknown}", platforms)

    async def _from_table(self, job: Entry, table_id: str, keeps_table: bool) -> None:
        for table in await find_tables(self._transaction.execute, "id = $1", table_id):
            if not keeps_table and await self._drop_if_alone(table, job.rank):
                await forget_load(self._transaction, table, job.rank)
            else:
                await withdraw(self._transaction, table, job.rank)
                self._tables[table.id] = table

    async def _drop_if_alone(self, table: MadeTable, job: int) -> bool:
        """Not if it has other rows than the job's, even any put in by hand, or is used."""
        transaction, store = self._transaction, self._transaction.user_tables()
        sql = "SELECT 1 FROM table_loads WHERE table_id = $1 AND job <> $2 LIMIT 1"
        if await transaction.execute(sql, table.id, job) or not await store.is_there(table):
            return False
        others = f"({await rows_of(transaction, job)}) IS NOT TRUE"
        sql = f"SELECT 1 FROM {table.sql_name} WHERE {others} LIMIT 1"
        if await store.views_on(table) or await store.run(sql):
            return False
        with contextlib.suppress(RefusedError):
            async with store.savepoint():
                await store.drop(table)
            await erase_table(transaction, table)
            return True
        return False

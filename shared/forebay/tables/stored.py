"""What jobs have loaded, or would have, as a registry lists it."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from forebay.store.database import Database
from forebay.tables.made import MadeColumn as LoadedColumn
from forebay.tables.made import MadeTable as LoadedTable
from forebay.tables.made import find_tables
from forebay.tables.names import column_names, folded, marked
from forebay.tables.widening import widened

__all__ = ["LoadedColumn", "LoadedTable", "as_loaded", "is_still_loaded", "loaded_tables"]

#: The rule of the warning that a job has had other files of its table read again.
READ_AGAIN = "read_again"

_TABLES = TypeAdapter(list[LoadedTable])


def as_loaded(tables: list[LoadedTable]) -> str:
    """For the ledger's column `loaded`."""
    return _TABLES.dump_json(tables, round_trip=True).decode()


async def loaded_tables(db: Database, job_ids: Sequence[str]) -> list[LoadedTable]:
    """The tables of committed, duplicate and checked jobs, as the last of them left each.

    Dry runs leave nothing for each other to see, so their tables are brought together here.
    """
    sql = "SELECT loaded, dry_run FROM jobs WHERE id = ANY($1) AND loaded IS NOT NULL ORDER BY rank"
    tables: dict[str, LoadedTable] = {}
    names: dict[str, str] = {}
    for job in await db.read(sql, list(job_ids)):
        for table in _TABLES.validate_json(job["loaded"]):
            if names.setdefault(table.unedited_name, table.source) != table.source:
                _give_second_name(table)
            if job["dry_run"] and table.source in tables:
                _gather(tables[table.source], table)
            else:
                tables[table.source] = table
    for table in tables.values():
        table.columns = [one for one in table.columns if not one.name.startswith("_")]
    return list(tables.values())


async def is_still_loaded(db: Database, job_id: str) -> bool:
    """Whether the job is committed, and every table that it loaded still has its rows."""
    sql = "SELECT rank, loaded FROM jobs WHERE id = $1 AND status = 'committed' AND loaded <> ''"
    for job in await db.read(sql, job_id):
        of_job = "id IN (SELECT table_id FROM table_loads WHERE job = $1)"
        tables = await find_tables(db.read, of_job, job["rank"])
        if len(tables) != len(_TABLES.validate_json(job["loaded"])):
            return False
        async with db.transaction() as transaction:
            return all([await transaction.user_tables().is_there(table) for table in tables])
    return False


async def rereadings(db: Database, job_id: str) -> list[str]:
    """The attempts that are on their way for other files of the job's tables."""
    rows = await db.read(
        "SELECT id FROM jobs WHERE NOT reported AND attempt_of IN (SELECT j.id FROM jobs j"
        " JOIN table_loads l ON l.job = j.rank WHERE l.table_id IN (SELECT table_id"
        " FROM table_loads JOIN jobs own ON own.rank = job WHERE own.id = $1)) ORDER BY rank",
        job_id,
    )
    return [row["id"] for row in rows]


def _give_second_name(table: LoadedTable) -> None:
    second = marked(table.unedited_name, table.source)
    if table.name == table.unedited_name:
        table.sql_name = table.sql_name.removesuffix(table.name) + second
        table.name = second
    table.unedited_name = second


def _gather(table: LoadedTable, other: LoadedTable) -> None:
    known = {(one.unedited_name, folded(one.title)): one for one in table.columns}
    titled = {one.title: one for one in table.columns if one.title}
    for column in other.columns:
        same = known.get((column.unedited_name, folded(column.title)), titled.get(column.title))
        if same:
            same.type = widened(same.type, column.type)
            continue
        taken = {one.unedited_name for one in table.columns}
        (name,) = column_names([column.title], taken, [column.position])
        if column.name == column.unedited_name:
            column.name = name
        column.unedited_name = name
        table.columns.append(column)

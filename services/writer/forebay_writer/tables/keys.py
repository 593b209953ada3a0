"""A table's primary key, and the rows that break it."""

import csv
import io

import polars as pl

from forebay.clearance import Clearance
from forebay.errors import FileError
from forebay.findings import Findings
from forebay.jobs import MAX_FINDINGS
from forebay.store.database import Row, Transaction
from forebay.store.user_tables import ClashError, UserTables, listed
from forebay.tables.edits import FILE, RECORD, TableEdits
from forebay.tables.made import JOB, LINE, PART, MadeTable
from forebay.tables.names import given_column_name, quoted


def key_of(table: MadeTable, edits: TableEdits) -> list[str]:
    added = {FILE: JOB, RECORD: LINE, JOB: JOB, LINE: LINE, PART: PART}
    key = [added.get(name) or given_column_name(name) for name in edits.primary_key]
    names = {column.name for column in table.columns}
    if missing := [name for name in key if name not in names]:
        message = f"The primary key of {table.sql_name} names {missing[0]}, which is no column."
        raise FileError(message, rule="key")
    return list(dict.fromkeys(key))


async def refuse_nulls(store: UserTables, table: MadeTable) -> None:
    """SQLite's unique indexes let them through."""
    if await store.run(f"SELECT 1 FROM {table.sql_name} WHERE {_is_null(table)} LIMIT 1"):
        raise ClashError("A primary key has no value.")


async def take_out_clashes(
    transaction: Transaction,
    table: MadeTable,
    job: int,
    allowed: int,
    findings: Findings,
    sender: Clearance,
) -> pl.DataFrame:
    """From a table without its key. Those that may not be set aside become errors."""
    store = transaction.user_tables()
    clashing = (
        f"(SELECT {store.row_id} AS _id, t.*, {_is_null(table)} AS _is_null,"
        f" first_value({JOB}) OVER w AS _first_job, first_value({LINE}) OVER w AS _first_line,"
        f" row_number() OVER w AS _number FROM {table.sql_name} t WINDOW w AS"
        f" (PARTITION BY {listed(table.primary_key)} ORDER BY {JOB} = {job}, {JOB}, {LINE})"
        ") numbered WHERE _number > 1 OR _is_null"
    )
    rows = await store.run(
        f"SELECT *, count(*) OVER () AS _total FROM {clashing}"
        f" ORDER BY {JOB} = {job}, {LINE} LIMIT {max(allowed, MAX_FINDINGS)}"
    )
    ranks = {row[name] for row in rows for name in (JOB, "_first_job")}
    seen = await transaction.execute(
        "SELECT rank, file FROM jobs j"
        f" WHERE rank = ANY($1) AND (rank = $2 OR {sender.admits_job('j')})",
        *(list(ranks), job),
    )
    files = {row["rank"]: row["file"] for row in seen}
    if rows and rows[0][JOB] != job:
        if sender.level is not None and rows[0][JOB] not in files:
            raise FileError("The key cannot be made, for a row that is stored.", rule="key")
        where = f"line {rows[0][LINE]} of {files.get(rows[0][JOB])}, which is stored"
        message = f"The key cannot be made, for {where}. {_message(table, rows[0], files)}"
        raise FileError(message, rule="key")
    if rows and rows[0]["_total"] > allowed:
        for row in rows:
            findings.error(_message(table, row, files), rule="key", line=row[LINE])
        findings.error_count += rows[0]["_total"] - len(rows)
    await store.run(
        f"DELETE FROM {table.sql_name} WHERE {store.row_id} IN (SELECT _id FROM {clashing})"
    )
    return pl.DataFrame(
        [
            (row[LINE], _text(table, row), _message(table, row, files), row.get(PART))
            for row in rows
        ],
        schema={"line": pl.Int64, "text": pl.String, "message": pl.String, "part": pl.String},
        orient="row",
    )


def _is_null(table: MadeTable) -> str:
    return f"({' OR '.join(f'{quoted(name)} IS NULL' for name in table.primary_key)})"


def _message(table: MadeTable, row: Row, files: dict[int, str]) -> str:
    if row["_is_null"]:
        name = next(name for name in table.primary_key if row[name] is None)
        return f"{name} has no value, but is in the primary key."
    key = ", ".join(f"{name} = {row[name]}" for name in table.primary_key)
    if row["_first_job"] not in files:
        return f"The key {key} is already in the table."
    return f"The key {key} is already on line {row['_first_line']} of {files[row['_first_job']]}."


def _text(table: MadeTable, row: Row) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(row[one.name] for one in table.columns if one.name[0] != "_")
    return text.getvalue().removesuffix("\r\n")

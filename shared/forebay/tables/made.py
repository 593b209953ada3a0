"""The record of the tables that Forebay made, and of their columns."""

import json

from pydantic import BaseModel, Field, Json

from forebay.clearance import Clearance
from forebay.ledger.claims import stored
from forebay.store.database import Read, Transaction
from forebay.tables.model import ColumnType

JOB, LINE, PART = "_job", "_line", "_part"

_POSTGRES_TYPES: dict[ColumnType, str] = {
    "empty": "TEXT",
    "markers": "TEXT",
    "boolean": "BOOLEAN",
    "integer": "BIGINT",
    "bigint": "BIGINT",
    "fixed": "NUMERIC",
    "float": "DOUBLE PRECISION",
    "decimal": "NUMERIC",
    "date": "DATE",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
    "timestamptz": "TIMESTAMPTZ",
    "text": "TEXT",
    # JSONB would reorder keys, drop repeated ones and refuse \u0000.
    "json": "JSON",
    "binary": "BYTEA",
}


class MadeColumn(BaseModel):
    """The migration says what each field is for."""

    title: str
    position: int
    unedited_name: str
    name: str
    type: ColumnType
    pinned: str | None = None
    description: str | None = None
    declared: str = ""
    is_long: bool = False
    index_name: str | None = None

    @property
    def sql_type(self) -> str:
        """As PostgreSQL and a registry spell it."""
        return self.pinned or _POSTGRES_TYPES[self.type]


class MadeTable(BaseModel):
    id: str
    domain: str
    source: str
    file: str | None
    part: str | None
    unedited_name: str
    name: str
    sql_name: str
    run: str
    edits: str
    primary_key: Json[list[str]] = Field(default_factory=list)
    columns: list[MadeColumn] = Field(default_factory=list)


async def find_tables(read: Read, condition: str, *values: object) -> list[MadeTable]:
    tables = []
    for row in await read(f"SELECT * FROM made_tables WHERE {condition} ORDER BY name", *values):
        sql = "SELECT * FROM made_columns WHERE table_id = $1 ORDER BY place"
        columns = [MadeColumn(**column) for column in await read(sql, row["id"])]
        tables.append(MadeTable(**row, columns=columns))
    return tables


async def hide_columns(read: Read, table: MadeTable, caller: Clearance) -> None:
    """Leave out those that only files above the caller's privacy have."""
    if caller.level is None:
        return
    loads = await read(
        "SELECT DISTINCT l.column_names FROM table_loads l JOIN jobs j ON j.rank = l.job"
        f" WHERE l.table_id = $1 AND {caller.admits('j.privacy')}",
        table.id,
    )
    shown = {JOB, LINE, PART}.union(*(json.loads(load["column_names"]) for load in loads))
    table.columns = [column for column in table.columns if column.unedited_name in shown]


async def save_table(transaction: Transaction, table: MadeTable) -> None:
    await erase_table(transaction, table)
    await _insert(transaction, "made_tables", [table.model_dump(exclude={"columns"})])
    columns = [
        {"table_id": table.id, "place": place, **column.model_dump()}
        for place, column in enumerate(table.columns)
    ]
    await _insert(transaction, "made_columns", columns)


async def erase_table(transaction: Transaction, table: MadeTable) -> None:
    await transaction.execute("DELETE FROM made_columns WHERE table_id = $1", table.id)
    await transaction.execute("DELETE FROM made_tables WHERE id = $1", table.id)


async def lock_table(transaction: Transaction, domain: str, source: str) -> None:
    await transaction.lock(f"table {domain} {source}")


async def _insert(transaction: Transaction, into: str, rows: list[dict[str, object]]) -> None:
    places = ", ".join(f"${number + 1}" for number in range(len(rows[0])))
    await transaction.execute_many(
        f"INSERT INTO {into} ({', '.join(rows[0])}) VALUES ({places})",
        [list(map(stored, row.values())) for row in rows],
    )

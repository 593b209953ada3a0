"""Users' tables in SQLite, where a domain is the start of their names."""

from __future__ import annotations

import contextlib
import re
import sqlite3
from collections.abc import AsyncIterator, Iterator, Sequence
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from forebay.background import one_ahead
from forebay.store.database import Row, migrations_after
from forebay.store.user_tables import MARK, ClashError, RefusedError, UserTables, key_name, listed
from forebay.tables.made import MadeColumn, MadeTable
from forebay.tables.names import quoted, quoted_if_needed

if TYPE_CHECKING:
    import polars as pl

    from forebay.store.sqlite_transaction import SqliteTransaction

# Any other is TEXT: a numeric column would round what has more than 15 digits.
_TYPES = {
    **dict.fromkeys(("boolean", "integer", "bigint"), "INTEGER"),
    **dict.fromkeys(("fixed", "float"), "REAL"),
    "binary": "BLOB",
}
_LAYOUTS = {
    "date": "%Y-%m-%d",
    "time": "%H:%M:%S%.f",
    "timestamp": "%Y-%m-%dT%H:%M:%S%.f",
    # Always six decimals, or the Z would keep the text from sorting as the time does.
    "timestamptz": "%Y-%m-%dT%H:%M:%S%.6fZ",
}
_SPARE = "_rebuilt"
_SORTED_KIB, _SORTING_THREADS = 1024, 2


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as refusal:
        is_clash = refusal.sqlite_errorcode == sqlite3.SQLITE_CONSTRAINT_UNIQUE
        raise (ClashError if is_clash else RefusedError)(str(refusal)) from refusal


@cache
def _own_names() -> set[str]:
    statements = (one for _, script in migrations_after(0) for one in script)
    return set(re.findall(r"CREATE (?:TABLE|VIEW|(?:UNIQUE )?INDEX) (\w+)", "\n".join(statements)))


class SqliteTables(UserTables):
    row_id = "_rowid_"
    row_place = "r._rowid_"

    def __init__(self, transaction: SqliteTransaction) -> None:
        self._transaction = transaction

    async def run(self, sql: str) -> list[Row]:
        with _refusals():
            return await self._transaction.execute_as_written(sql)

    def row_id_at(self, place: int) -> str:
        return str(place)

    async def last_place(self, sql_name: str) -> int:
        return (await self.run(f"SELECT max(_rowid_) AS last FROM {sql_name}"))[0]["last"] or 0

    def sql_name(self, domain: str, name: str) -> str:
        return quoted_if_needed(f"{domain}_{name}")

    def sql_type(self, column: MadeColumn) -> str:
        return _TYPES.get(column.type, "TEXT")

    def is_reserved(self, sql_name: str) -> bool:
        return sql_name in _own_names()

    async def exists(self, domain: str, name: str) -> bool:
        sql = "SELECT 1 FROM sqlite_master WHERE name = $1 COLLATE NOCASE AND type <> 'trigger'"
        return bool(await self._transaction.execute(sql, f"{domain}_{name}"))

    async def is_there(self, table: MadeTable) -> bool:
        sql = "SELECT 1 FROM sqlite_master WHERE name = $1 AND type = 'table' AND instr(sql, $2)"
        return bool(await self._transaction.execute(sql, _bare(table), MARK))

    async def declared(self, table: MadeTable) -> dict[str, str]:
        sql = "SELECT name, type FROM pragma_table_info($1)"
        rows = await self._transaction.execute(sql, _bare(table))
        return {row["name"]: row["type"] for row in rows}

    async def views_on(self, table: MadeTable) -> list[str]:
        """SQLite does not track them, so this sees which ones fail without the table."""
        sql = "SELECT name FROM sqlite_master WHERE type = 'view' AND instr(lower(sql), $1)"
        rows = await self._transaction.execute(sql, _bare(table).encode().lower().decode())
        working = await self._working([row["name"] for row in rows])
        if not working:
            return []
        await self._rename_alone(table.sql_name, _SPARE)
        unharmed = await self._working(working)
        await self._rename_alone(_SPARE, table.sql_name)
        return [view for view in working if view not in unharmed]

    async def create(self, table: MadeTable) -> None:
        columns = ", ".join(map(self._definition, table.columns))
        await self.run(f"CREATE TABLE {table.sql_name} (/* {MARK} */ {columns})")

    async def replace(self, old: MadeTable, new: MadeTable) -> None:
        views = await self.views_on(old)
        await self.drop(old)
        await self.create(new)
        if broken := sorted(set(views) - set(await self._working(views))):
            raise RefusedError(f"views need a column that the file lacks: {', '.join(broken)}")

    async def empty(self, table: MadeTable) -> None:
        await self.run(f"DELETE FROM {table.sql_name}")

    async def rename(self, table: MadeTable, name: str) -> None:
        new = self.sql_name(table.domain, name)
        await self.run(f"ALTER TABLE {table.sql_name} RENAME TO {new}")

    async def retype(
        self, table: MadeTable, changes: Sequence[tuple[MadeColumn, MadeColumn]]
    ) -> None:
        """SQLite cannot alter a type, so the table is made anew, with its indexes and triggers."""
        await self._transaction.connection.create_function("digits", 1, _digits)
        types = await self.declared(table)
        values = {name: quoted(name) for name in types}
        before = (dict(types), dict(values))
        for old, new in changes:
            types[new.name], values[new.name] = self.sql_type(new), _converted(old, new)
        if before == (types, values):
            return
        sql = "SELECT sql FROM sqlite_master WHERE tbl_name = $1 AND type <> 'table' AND sql <> ''"
        attached = await self._transaction.execute(sql, _bare(table))
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
        await self.run(f"CREATE TABLE {_SPARE} (/* {MARK} */ {columns})")
        rows = f"SELECT {', '.join(values.values())} FROM {table.sql_name}"
        await self.run(f"INSERT INTO {_SPARE} {rows}")
        await self.drop(table)
        await self._rename_alone(_SPARE, table.sql_name)
        for row in attached:
            await self.run(row["sql"])

    async def insert(
        self, table: MadeTable, batches: Iterator[pl.DataFrame], *, page: int | None, is_new: bool
    ) -> None:
        async for rows in one_ahead(_storable(rows, table.columns) for rows in batches):
            for part in rows.iter_slices(page or max(rows.height, 1)):
                with _refusals():
                    await self._transaction.insert(table.sql_name, part)

    async def add_key(self, table: MadeTable, columns: Sequence[str]) -> None:
        index = f"{key_name(table)} ON {table.sql_name} ({listed(columns)})"
        async with self._sorting():
            await self.run(f"CREATE UNIQUE INDEX {index}")

    async def add_index(self, table: MadeTable, name: str, column: str) -> None:
        async with self._sorting():
            await super().add_index(table, name, column)

    async def drop_key(self, table: MadeTable) -> None:
        await self.run(f"DROP INDEX IF EXISTS {key_name(table)}")

    async def drop_index(self, table: MadeTable, name: str) -> None:
        await self.run(f"DROP INDEX IF EXISTS {quoted(name)}")

    async def drop_domain_if_empty(self, domain: str) -> None:
        """A domain is nothing but its tables here."""

    @contextlib.asynccontextmanager
    async def _sorting(self) -> AsyncIterator[None]:
        """SQLite sorts runs as large as its cache. Small ones are faster, and can be shared out."""
        (usual,) = await self.run("PRAGMA cache_size")
        try:
            await self.run(f"PRAGMA cache_size = -{_SORTED_KIB}")
            await self.run(f"PRAGMA threads = {_SORTING_THREADS}")
            yield
        finally:
            await self.run(f"PRAGMA cache_size = {usual['cache_size']}")
            await self.run("PRAGMA threads = 0")

    async def _rename_alone(self, old: str, new: str) -> None:
        """Views go on naming the old name."""
        await self.run("PRAGMA legacy_alter_table = ON")
        try:
            await self.run(f"ALTER TABLE {old} RENAME TO {new}")
        finally:
            await self.run("PRAGMA legacy_alter_table = OFF")

    async def _working(self, views: list[str]) -> list[str]:
        working = []
        for view in views:
            with contextlib.suppress(RefusedError):
                await self.run(f"SELECT * FROM {quoted(view)} LIMIT 0")
                working.append(view)
        return working


def _bare(table: MadeTable) -> str:
    return f"{table.domain}_{table.name}"


def _storable(rows: pl.DataFrame, columns: Sequence[MadeColumn]) -> pl.DataFrame:
    import polars as pl

    def storable(column: MadeColumn) -> pl.Expr:
        cells = pl.col(column.name)
        if column.type in _LAYOUTS:
            return cells.dt.to_string(_LAYOUTS[column.type])
        return cells.cast(pl.Float64) if column.type == "fixed" else cells

    return rows.select(map(storable, columns))


def _converted(old: MadeColumn, new: MadeColumn) -> str:
    value = quoted(new.name)
    if old.type == "markers" and new.type not in ("markers", "text", "binary"):
        return "NULL"
    if (old.type, new.type) == ("date", "timestamp"):
        return f"{value} || 'T00:00:00'"
    if old.type == new.type or new.type not in ("decimal", "text", "binary"):
        return value
    text = {
        "boolean": f"CASE {value} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END",
        "fixed": f"digits({value})",
        "float": f"digits({value})",
        "timestamptz": f"replace({value}, '.000000Z', 'Z')",
    }.get(old.type, value)
    return f"CAST({text} AS BLOB)" if new.type == "binary" else text


def _digits(number: float | None) -> str | None:
    """SQLite's own cast keeps only 15."""
    return None if number is None else format(Decimal(repr(number)).normalize(), "f")

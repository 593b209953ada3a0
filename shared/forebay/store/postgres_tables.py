"""Users' tables in PostgreSQL, where a domain is a schema."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import asyncpg

from forebay.background import one_ahead
from forebay.store.user_tables import MARK, ClashError, RefusedError, UserTables, key_name, listed
from forebay.tables.made import JOB, MadeColumn, MadeTable
from forebay.tables.names import quoted, quoted_if_needed

if TYPE_CHECKING:
    import polars as pl

    from forebay.store.database import Row
    from forebay.store.postgres_transaction import PostgresTransaction

_RELATION = (
    "(SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
    " WHERE n.nspname = $1 AND c.relname = $2)"
)
_COLUMNS = f"pg_attribute WHERE attrelid = {_RELATION} AND attnum > 0 AND NOT attisdropped"
_VIEWS = f"""
SELECT DISTINCT r.ev_class::regclass::text AS name
FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid AND d.classid = 'pg_rewrite'::regclass
WHERE d.refobjid = {_RELATION} AND r.ev_class <> d.refobjid ORDER BY name
"""
#: More than fit in a block of any size.
_BLOCK_ROWS = 2048
_SCHEMA = "SELECT obj_description(oid, 'pg_namespace') AS mark FROM pg_namespace WHERE nspname = $1"


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    """What passes by itself has become an `OutageError` by now."""
    try:
        yield
    except asyncpg.PostgresError as refusal:
        is_clash = isinstance(refusal, asyncpg.UniqueViolationError | asyncpg.NotNullViolationError)
        kind = ClashError if is_clash else RefusedError
        reason = " ".join(str(refusal).partition("\nHINT")[0].split())
        if reason.startswith("row is too big"):
            reason = (
                f"a row has more filled cells than PostgreSQL can hold ({reason} bytes)."
                " Split the file by columns, or load it into SQLite"
            )
        raise kind(reason) from refusal


class PostgresTables(UserTables):
    row_id = "ctid"
    row_place = f"((r.ctid::text::point)[0] * {_BLOCK_ROWS} + (r.ctid::text::point)[1])::bigint"

    def __init__(self, transaction: PostgresTransaction) -> None:
        self._transaction = transaction

    async def run(self, sql: str) -> list[Row]:
        with _refusals():
            if sql.startswith("SELECT"):
                return await self._transaction.execute_uncached(sql)
            await self._transaction.script(sql)
            return []

    def row_id_at(self, place: int) -> str:
        return f"'({place // _BLOCK_ROWS},{place % _BLOCK_ROWS})'::tid"

    async def last_place(self, sql_name: str) -> int:
        sql = "SELECT pg_relation_size($1::text) / current_setting('block_size')::int AS blocks"
        return int((await self._transaction.execute(sql, sql_name))[0]["blocks"]) * _BLOCK_ROWS

    def sql_name(self, domain: str, name: str) -> str:
        return f"{quoted_if_needed(domain)}.{name}"

    def sql_type(self, column: MadeColumn) -> str:
        return column.sql_type

    def is_reserved(self, sql_name: str) -> bool:
        return False

    async def exists(self, domain: str, name: str) -> bool:
        return bool(await self._transaction.execute(_RELATION, domain, name))

    async def is_there(self, table: MadeTable) -> bool:
        sql = f"SELECT 1 FROM {_COLUMNS} AND starts_with(col_description(attrelid, attnum), $3)"
        return bool(await self._transaction.execute(sql, table.domain, table.name, MARK))

    async def declared(self, table: MadeTable) -> dict[str, str]:
        sql = f"SELECT attname, format_type(atttypid, atttypmod) AS type FROM {_COLUMNS}"
        rows = await self._transaction.execute(sql, table.domain, table.name)
        return {row["attname"]: row["type"] for row in rows}

    async def views_on(self, table: MadeTable) -> list[str]:
        rows = await self._transaction.execute(_VIEWS, table.domain, table.name)
        return [row["name"] for row in rows]

    async def create(self, table: MadeTable) -> None:
        if not await self._transaction.execute(_SCHEMA, table.domain):
            await self._transaction.lock(f"domain {table.domain}")
            if not await self._transaction.execute(_SCHEMA, table.domain):
                schema = quoted(table.domain)
                await self.run(f"CREATE SCHEMA {schema}; COMMENT ON SCHEMA {schema} IS '{MARK}'")
        await self.run(
            f"CREATE TABLE {table.sql_name} ({', '.join(map(self._definition, table.columns))});"
            f"COMMENT ON COLUMN {table.sql_name}.{JOB} IS '{MARK}. See forebay.loaded_files.'"
        )

    async def replace(self, old: MadeTable, new: MadeTable) -> None:
        before, after = (
            {column.name: column.sql_type for column in table.columns} for table in (old, new)
        )
        there = await self.declared(old)
        is_intact = all(there.get(column.name) == column.declared for column in old.columns)
        is_alike = is_intact and list(before.items()) == list(after.items())
        if not is_alike and not await self.views_on(old):
            await self.drop(old)
            await self.create(new)
            return
        # In place, so that views and grants stay.
        await self.empty(old)
        changes = [f"DROP COLUMN {quoted(name)}" for name in before if name not in after]
        for column in new.columns:
            if column.name not in there:
                changes.append(f"ADD COLUMN {self._definition(column)}")
            elif not is_intact or before.get(column.name) != column.sql_type:
                changes.append(f"ALTER {quoted(column.name)} TYPE {column.sql_type} USING NULL")
        await self._alter(old, changes)

    async def empty(self, table: MadeTable) -> None:
        await self.run(f"TRUNCATE {table.sql_name}")

    async def rename(self, table: MadeTable, name: str) -> None:
        await self._alter(table, [f"RENAME TO {quoted(name)}"])

    async def retype(
        self, table: MadeTable, changes: Sequence[tuple[MadeColumn, MadeColumn]]
    ) -> None:
        alterations = []
        for old, new in changes:
            if old.sql_type == new.sql_type:
                continue
            name, value = quoted(new.name), _converted(old, new)
            if new.pinned and value != "NULL":
                back = f"({value})::text" if new.type == "text" else f"{value}::{old.sql_type}"
                was = _as_text(old, name) if new.type == "text" else name
                sql = f"SELECT 1 FROM {table.sql_name} WHERE {back} <> {was} LIMIT 1"
                if old.type != "json" and await self.run(sql):
                    raise RefusedError(f"{new.pinned} would change stored values of {new.name}")
            alterations.append(f"ALTER {name} TYPE {new.sql_type} USING {value}")
        await self._alter(table, alterations)

    async def insert(
        self, table: MadeTable, batches: Iterator[pl.DataFrame], *, page: int | None, is_new: bool
    ) -> None:
        from forebay.store.binary_copy import encoded, in_wire_types

        parts = encoded((in_wire_types(rows, table.columns) for rows in batches), page)
        columns = [column.name for column in table.columns]
        with _refusals():
            await self._transaction.copy(
                table.name, columns, one_ahead(parts), schema=table.domain, freeze=is_new
            )

    async def add_key(self, table: MadeTable, columns: Sequence[str]) -> None:
        await self._alter(
            table, [f"ADD CONSTRAINT {key_name(table)} PRIMARY KEY ({listed(columns)})"]
        )

    async def drop_key(self, table: MadeTable) -> None:
        there = await self.declared(table)
        free = [f"ALTER {quoted(one)} DROP NOT NULL" for one in table.primary_key if one in there]
        await self._alter(table, [f"DROP CONSTRAINT IF EXISTS {key_name(table)}"])
        await self._alter(table, free)

    async def drop_index(self, table: MadeTable, name: str) -> None:
        await self.run(f"DROP INDEX IF EXISTS {quoted(table.domain)}.{quoted(name)}")

    async def drop_domain_if_empty(self, domain: str) -> None:
        if await self._transaction.execute(_SCHEMA, domain) == [{"mark": MARK}]:
            with contextlib.suppress(RefusedError):
                async with self.savepoint():
                    await self.run(f"DROP SCHEMA {quoted(domain)} RESTRICT")

    async def _alter(self, table: MadeTable, changes: Sequence[str]) -> None:
        if changes:
            await self.run(f"ALTER TABLE {table.sql_name} {', '.join(changes)}")


def _converted(old: MadeColumn, new: MadeColumn) -> str:
    """By way of text, since a float that is cast to NUMERIC keeps only 15 digits."""
    if old.type == "empty" or (old.type == "markers" and new.type not in ("text", "binary")):
        return "NULL"
    text = _as_text(old, quoted(new.name))
    return f"convert_to({text}, 'UTF8')" if new.type == "binary" else f"{text}::{new.sql_type}"


def _as_text(column: MadeColumn, name: str) -> str:
    if column.type in ("timestamp", "timestamptz"):
        return f"replace(to_json({name}) #>> '{{}}', '+00:00', 'Z')"
    return f"{name}::text"

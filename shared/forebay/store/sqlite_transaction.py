"""Statements on one SQLite connection, translated from PostgreSQL's dialect."""

from __future__ import annotations

import asyncio
import contextlib
import json
import re
import sqlite3
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from math import nan
from typing import TYPE_CHECKING, Any

import aiosqlite

from forebay.errors import OutageError
from forebay.store.database import (
    EPOCH,
    MICROSECOND,
    Row,
    Transaction,
)
from forebay.tables.names import quoted

if TYPE_CHECKING:
    import polars as pl

    from forebay.store.user_tables import UserTables

ROWS_PER_STATEMENT = 200
STATEMENTS_PER_CALL = 100
MAX_VARIABLES = 32_766
FIRST_FRAME_ROWS, FRAME_BYTES = 100, 2 << 20

_FRACTION = r"((\1 % 1000000 + 1000000) % 1000000)"
_DIALECT = {
    r"CAST\(date_part\('epoch', ([\w.]+)\) \* 1e6 AS BIGINT\)": r"\1",
    r"\$(\d+)": r"?\1",
    r"= ANY\((\?\d+)\)": r"IN (SELECT value FROM json_each(\1))",
    r"unnest\(CAST\((\?\d+) AS TEXT\[\]\)\) AS (\w+) \(value\)": r"json_each(\1) AS \2",
    r" FOR UPDATE": "",
    r"\bstring_agg\(": "group_concat(",
    r"\w+ GENERATED (ALWAYS|BY DEFAULT) AS IDENTITY PRIMARY KEY": (
        "INTEGER PRIMARY KEY AUTOINCREMENT"
    ),
    r"\b(BIGINT|BOOLEAN|TIMESTAMPTZ)\b": "INTEGER",
    r"\bDOUBLE PRECISION\b": "REAL",
    r"\bBYTEA\b": "BLOB",
    r"/\* SQLite: (.*?) \*/": r"\1",
    # Always six decimals, so that the text sorts as the time does.
    r"([\w.]+) /\* as ISO text \*/": (
        rf"strftime('%Y-%m-%dT%H:%M:%S', (\1 - {_FRACTION}) / 1000000, 'unixepoch')"
        rf" || printf('.%06dZ', {_FRACTION})"
    ),
}
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


@lru_cache(maxsize=512)
def _translated(sql: str) -> str:
    for pattern, replacement in _DIALECT.items():
        sql = re.sub(pattern, replacement, sql)
    return sql


def _bound(values: Sequence[object]) -> list[object]:
    def bind(value: object) -> object:
        if isinstance(value, datetime):
            return (value - EPOCH) // MICROSECOND
        return json.dumps(value) if isinstance(value, list | tuple) else value

    return [bind(value) for value in values]


@contextlib.contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as problem:
        if problem.sqlite_errorcode & 0xFF in _PASSING:
            raise OutageError(f"SQLite: {problem}") from problem
        raise


class SqliteTransaction(Transaction):
    def __init__(self, connection: aiosqlite.Connection) -> None:
        self.connection = connection

    async def execute(self, sql: str, *values: object) -> list[Row]:
        return [dict(row) for row in await self._fetch(sql, values)]

    async def execute_as_written(self, sql: str) -> list[Row]:
        with _outages():
            return [dict(row) for row in await self.connection.execute_fetchall(sql)]

    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with _outages():
            await self.connection.executemany(_translated(sql), map(_bound, rows))

    async def insert(self, table: str, rows: pl.DataFrame) -> None:
        def statement(count: int) -> str:
            one_row = f"({','.join('?' * rows.width)})"
            columns = ",".join(map(quoted, rows.columns))
            return f"INSERT INTO {table} ({columns}) VALUES {','.join([one_row] * count)}"

        # Many rows a statement are twice as fast. Short calls let a stop come between them.
        many = min(ROWS_PER_STATEMENT, MAX_VARIABLES // max(rows.width, 1))
        for part in rows.iter_slices(many * STATEMENTS_PER_CALL):
            whole = part.height - part.height % many
            for some, count in ((part.head(whole), many), (part.slice(whole), 1)):
                if some.height:
                    with _outages():
                        await self.connection.executemany(statement(count), _values(some, count))

    async def insert_new(
        self, table: str, types: Mapping[str, str], rows: Sequence[Sequence[object]], returning: str
    ) -> list[Row]:
        inserted: list[Row] = []
        for start in range(0, len(rows), ROWS_PER_STATEMENT):
            some = rows[start : start + ROWS_PER_STATEMENT]
            places = ",".join([f"({','.join('?' * len(types))})"] * len(some))
            sql = (
                f"INSERT INTO {table} ({', '.join(types)}) VALUES {places}"
                f" ON CONFLICT DO NOTHING RETURNING {returning}"
            )
            values = _bound([value for row in some for value in row])
            with _outages():
                inserted += map(dict, await self.connection.execute_fetchall(sql, values))
        return inserted

    async def stage(self, table: str, like: str, rows: pl.DataFrame) -> None:
        await self.execute(f"DROP TABLE IF EXISTS temp.{table}")
        columns = ", ".join(rows.columns)
        await self.execute(f"CREATE TEMP TABLE {table} AS SELECT {columns} FROM {like} LIMIT 0")
        await self.insert(table, rows)

    async def frame(
        self, sql: str, columns: Mapping[str, pl.DataType], *values: object
    ) -> pl.DataFrame:
        return await asyncio.to_thread(_frame, await self._fetch(sql, values), columns)

    async def frames(
        self, sql: str, columns: Mapping[str, pl.DataType], *values: object
    ) -> AsyncGenerator[pl.DataFrame]:
        sql, count = _translated(sql) if values else sql, FIRST_FRAME_ROWS
        with _outages():
            async with self.connection.execute(sql, _bound(values)) as cursor:
                cursor.row_factory = None
                while rows := await cursor.fetchmany(count):
                    frame = await asyncio.to_thread(_frame, rows, columns)
                    size = frame.estimated_size() + 8 * frame.height * frame.width
                    count = min(int(count * FRAME_BYTES / size) + 1, 10 * count)
                    yield frame

    async def lock(self, *names: str) -> None:
        """There is only one transaction at a time."""

    def user_tables(self) -> UserTables:
        from forebay.store.sqlite_tables import SqliteTables

        return SqliteTables(self)

    async def _fetch(self, sql: str, values: Sequence[object]) -> Iterable[sqlite3.Row]:
        with _outages():
            return await self.connection.execute_fetchall(_translated(sql), _bound(values))


def _values(rows: pl.DataFrame, rows_per_statement: int) -> Iterator[list[Any]]:
    flat: list[Any] = [None] * (rows.height * rows.width)
    for position, column in enumerate(rows.iter_columns()):
        flat[position :: rows.width] = _bindable(column)
    step = rows_per_statement * rows.width
    for start in range(0, len(flat), step):
        yield flat[start : start + step]


def _bindable(column: pl.Series) -> list[Any]:
    """sqlite3 is eight times as slow with None and booleans as with numbers. NaN binds as NULL."""
    import polars as pl

    plain = column.cast(pl.Int8) if column.dtype == pl.Boolean else column.to_physical()
    values = plain.to_list()
    return [nan if one is None else one for one in values] if column.has_nulls() else values


def _frame(rows: Iterable[sqlite3.Row], columns: Mapping[str, pl.DataType]) -> pl.DataFrame:
    import polars as pl

    return pl.DataFrame(list(map(tuple, rows)), schema=dict(columns), orient="row")

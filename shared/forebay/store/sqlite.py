"""SQLite: one writing connection behind an operating-system lock, and one for reading."""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
import json
import re
import sqlite3
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from math import nan
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import aiosqlite

from forebay.errors import OutageError, UsageError
from forebay.store.database import (
    EPOCH,
    MICROSECOND,
    Database,
    Row,
    Transaction,
    migrations_after,
)
from forebay.tables.names import quoted

if TYPE_CHECKING:
    import polars as pl

    from forebay.store.user_tables import UserTables

ROWS_PER_STATEMENT = 200
STATEMENTS_PER_CALL = 100
MAX_VARIABLES = 32_766
FIRST_FRAME_ROWS, FRAME_BYTES = 100, 2 << 20
LOCK_POLL_SECONDS = 0.005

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


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class SqliteDatabase(Database):
    """A claim lasts while its process holds a lock file, as a large commit would stall a lease."""

    _writer: SqliteTransaction
    _reader: SqliteTransaction
    _write_lock: IO[str]

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._locks = path.with_name(f"{path.name}-locks")
        self._turn = asyncio.Lock()
        self._durable: bool | None = None
        self._opened = contextlib.AsyncExitStack()

    async def open(self) -> None:
        await self.close()
        try:
            self._locks.mkdir(parents=True, exist_ok=True)
            self._write_lock = self._opened.enter_context((self._locks / "write").open("a"))
            self._writer = await self._connect(self._opened)
            self._reader = await self._connect(self._opened)
            await self._migrate()
        except (OSError, sqlite3.Error) as problem:
            raise UsageError(f"{self._path} cannot be opened as a database: {problem}") from None

    async def close(self) -> None:
        await self._opened.aclose()

    async def read(self, sql: str, *values: object) -> list[Row]:
        return await self._reader.execute(sql, *values)

    async def execute(self, sql: str, *values: object) -> list[Row]:
        async with self._writing(durable=False) as writer:
            return await writer.execute(sql, *values)

    @contextlib.asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        async with self._writing(durable=True) as writer:
            try:
                await writer.execute("BEGIN IMMEDIATE")
                yield writer
                await writer.execute("COMMIT")
            except BaseException:
                await asyncio.shield(writer.connection.rollback())
                raise

    @contextlib.asynccontextmanager
    async def scan(self, user_table: str | None = None) -> AsyncIterator[Transaction]:
        async with contextlib.AsyncExitStack() as opened:
            reader = await self._connect(opened)
            await reader.execute("BEGIN")
            yield reader

    @contextlib.asynccontextmanager
    async def presence(self) -> AsyncIterator[None]:
        with (self._locks / self.owner).open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                yield
            finally:
                (self._locks / self.owner).unlink(missing_ok=True)

    async def absent(self, owners: Sequence[str]) -> list[str]:
        gone = []
        for owner in set(owners) - {self.owner}:
            with (self._locks / owner).open("a") as lock:
                if _try_lock(lock):
                    (self._locks / owner).unlink(missing_ok=True)
                    gone.append(owner)
        return gone

    @contextlib.asynccontextmanager
    async def _writing(self, *, durable: bool) -> AsyncIterator[SqliteTransaction]:
        # SQLite's own lock does not cover checkpoints, which can race before version 3.51.3.
        async with self._turn:
            while not _try_lock(self._write_lock):
                await asyncio.sleep(LOCK_POLL_SECONDS)
            try:
                if durable != self._durable:
                    self._durable = None
                    await self._writer.execute(f"PRAGMA synchronous = {2 if durable else 1}")
                    self._durable = durable
                yield self._writer
            finally:
                fcntl.flock(self._write_lock, fcntl.LOCK_UN)

    async def _connect(self, opened: contextlib.AsyncExitStack) -> SqliteTransaction:
        connection = await aiosqlite.connect(self._path, isolation_level=None)
        opened.push_async_callback(connection.close)
        connection.row_factory = sqlite3.Row
        await connection.create_function("clock_timestamp", 0, lambda: time.time_ns() // 1000)
        await connection.executescript(
            "PRAGMA cache_size = -65536; PRAGMA journal_size_limit = 67108864"
        )
        return SqliteTransaction(connection)

    async def _migrate(self) -> None:
        async def needed(connection: Transaction) -> list[tuple[int, list[str]]]:
            found = await connection.execute("PRAGMA user_version")
            return migrations_after(found[0]["user_version"])

        # Looking first lets a command start while a large file is being committed.
        if not await needed(self._reader):
            return
        # Twice the default takes a tenth off large inserts. It counts only in a new database.
        await self.execute("PRAGMA page_size = 8192")
        await self.execute("PRAGMA journal_mode = WAL")
        async with self.transaction() as transaction:
            for version, statements in await needed(transaction):
                for statement in statements:
                    await transaction.execute(statement)
                await transaction.execute(f"PRAGMA user_version = {version}")

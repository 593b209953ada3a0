"""SQLite: one writing connection behind an operating-system lock, and one for reading."""

import asyncio
import contextlib
import fcntl
import sqlite3
import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import IO

import aiosqlite

from forebay.errors import UsageError
from forebay.private_folders import make_private
from forebay.store.database import Database, Row, Transaction, migrations_after
from forebay.store.sqlite_transaction import SqliteTransaction

LOCK_POLL_SECONDS = 0.005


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
            make_private(self._locks)
            # SQLite would let everyone read it. Its journals get the same mode.
            with contextlib.suppress(FileExistsError):
                self._path.touch(0o600, exist_ok=False)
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

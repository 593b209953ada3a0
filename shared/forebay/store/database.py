"""What both stores offer. SQL is written once, in PostgreSQL's dialect; SQLite's is derived."""

from __future__ import annotations

import contextlib
import secrets
from abc import ABC, abstractmethod
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Mapping,
    Sequence,
)
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from forebay.errors import UsageError

if TYPE_CHECKING:
    import polars as pl

    from forebay.store.user_tables import UserTables

Row = dict[str, Any]
#: `Database.read`, or `Transaction.execute`.
Read = Callable[..., Awaitable[list[Row]]]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def as_time(stored: Any) -> Any:
    """A time as either store returns it: SQLite holds microseconds since 1970."""
    return EPOCH + stored * MICROSECOND if isinstance(stored, int) else stored


class Transaction(ABC):
    """Any method raises `OutageError` if the database is away, full or in a lock conflict."""

    @abstractmethod
    async def execute(self, sql: str, *values: object) -> list[Row]:
        """Run one statement and return its rows, if any."""

    @abstractmethod
    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    @abstractmethod
    async def insert(self, table: str, rows: pl.DataFrame) -> None:
        """The bulk path. Each column's type must be the table's own."""

    @abstractmethod
    async def insert_new(
        self, table: str, types: Mapping[str, str], rows: Sequence[Sequence[object]], returning: str
    ) -> list[Row]:
        """In order, passing over rows whose key is taken. `types` has each column's SQL type."""

    @abstractmethod
    async def stage(self, table: str, like: str, rows: pl.DataFrame) -> None:
        """Put `rows` in a temporary table, to join with. `like` has columns of the same names."""

    @abstractmethod
    async def frame(
        self, sql: str, columns: Mapping[str, pl.DataType], *values: object
    ) -> pl.DataFrame:
        """The bulk path out."""

    @abstractmethod
    def frames(
        self, sql: str, columns: Mapping[str, pl.DataType], *values: object
    ) -> AsyncGenerator[pl.DataFrame]:
        """As `frame`, a bounded part at a time. Close it before the next statement.

        SQL without `values` is not translated, so it may have users' names in it.
        """

    @abstractmethod
    async def lock(self, *names: str) -> None:
        """Keep out other transactions that lock the same names, until this one ends. In order."""

    async def prefer_indexes(self) -> None:
        """For a few rows at a time. PostgreSQL keeps plans that it made while a table was small."""
        await self.execute("/* SQLite: -- */ SET LOCAL enable_seqscan = off")

    async def savepoint(self) -> None:
        await self.execute("SAVEPOINT part")

    async def back_to_savepoint(self) -> None:
        """Roll back to the latest. If this raises, the whole transaction is lost."""
        await self.execute("ROLLBACK TO part")

    @abstractmethod
    def user_tables(self) -> UserTables: ...


class Database(ABC):
    def __init__(self) -> None:
        #: Names this process on the jobs that it claims.
        self.owner = secrets.token_hex(8)

    @abstractmethod
    async def open(self) -> None:
        """Connect, and bring the schema up to date. May be called again after an outage."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def read(self, sql: str, *values: object) -> list[Row]:
        """A query that never waits for a writer."""

    @abstractmethod
    async def execute(self, sql: str, *values: object) -> list[Row]:
        """One statement that a power cut may lose, for steps that can simply be done again."""

    @abstractmethod
    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        """Durable once the block ends, and rolled back if it raises."""

    @abstractmethod
    def scan(self, user_table: str | None = None) -> AbstractAsyncContextManager[Transaction]:
        """Only reads, and sees the database as its first query did.

        It holds up no writer, but for one that would empty or alter `user_table`.
        """

    @contextlib.asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Read]:
        """The queries of a `scan`."""
        async with self.scan() as transaction:
            yield transaction.execute

    @abstractmethod
    def presence(self) -> AbstractAsyncContextManager[None]:
        """Within this block, `owner` counts as alive."""

    @abstractmethod
    async def absent(self, owners: Sequence[str]) -> list[str]:
        """Those of `owners` whose claims have ended."""

    async def now(self) -> datetime:
        """The database's clock, which is the one clock that all hosts share."""
        moment: datetime = as_time((await self.read("SELECT clock_timestamp() AS now"))[0]["now"])
        return moment


def migrations_after(version: int) -> list[tuple[int, list[str]]]:
    """The number and statements of each migration that a store at `version` still needs."""
    scripts = {
        int(script.name.partition("_")[0]): script
        for script in files("forebay.store").joinpath("migrations").iterdir()
    }
    if version > max(scripts):
        raise UsageError("The database was made by a newer Forebay. Upgrade this one.")
    return [
        (number, scripts[number].read_text(encoding="utf-8").strip().split(";\n"))
        for number in sorted(scripts)
        if number > version
    ]

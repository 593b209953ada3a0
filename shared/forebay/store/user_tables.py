"""The tables that are made from users' files. Their SQL is run as written, never translated."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import TYPE_CHECKING

from forebay.tables.names import quoted

if TYPE_CHECKING:
    import polars as pl

    from forebay.store.database import Row
    from forebay.tables.made import MadeColumn, MadeTable

#: Kept in the database's own catalogue, so a table that only has the name of ours lacks it.
MARK = "Made by Forebay"


class RefusedError(Exception):
    """The database will not do it, however often it is asked. The message says why."""


class ClashError(RefusedError):
    """Rows break a primary key."""


class UserTables(ABC):
    """Works within a transaction. Any method may raise `RefusedError` or `OutageError`."""

    #: The hidden column that tells any two rows apart.
    row_id: str
    #: Where the row `r` lies in its table, as a whole number that sorts as `row_id` does.
    row_place: str

    @abstractmethod
    def row_id_at(self, place: int) -> str:
        """As an SQL literal."""

    @abstractmethod
    async def last_place(self, sql_name: str) -> int:
        """No row lies beyond it. Found without reading the table."""

    @abstractmethod
    async def run(self, sql: str) -> list[Row]: ...

    @abstractmethod
    def sql_name(self, domain: str, name: str) -> str: ...

    @abstractmethod
    def sql_type(self, column: MadeColumn) -> str: ...

    @abstractmethod
    def is_reserved(self, sql_name: str) -> bool:
        """Whether Forebay needs the name for itself."""

    @abstractmethod
    async def exists(self, domain: str, name: str) -> bool:
        """Whether anything has the name, whoever made it."""

    @abstractmethod
    async def is_there(self, table: MadeTable) -> bool:
        """False if it was dropped by hand, even if another table has its name now."""

    @abstractmethod
    async def declared(self, table: MadeTable) -> dict[str, str]:
        """The type of each column that it really has."""

    @abstractmethod
    async def views_on(self, table: MadeTable) -> list[str]: ...

    @abstractmethod
    async def create(self, table: MadeTable) -> None: ...

    @abstractmethod
    async def replace(self, old: MadeTable, new: MadeTable) -> None:
        """Leave it empty, with the new columns. Refused if that would break a view."""

    @abstractmethod
    async def empty(self, table: MadeTable) -> None: ...

    @abstractmethod
    async def rename(self, table: MadeTable, name: str) -> None: ...

    @abstractmethod
    async def retype(
        self, table: MadeTable, changes: Sequence[tuple[MadeColumn, MadeColumn]]
    ) -> None:
        """Give columns, as they were and as they will be, a type that holds their values."""

    @abstractmethod
    async def insert(
        self, table: MadeTable, batches: Iterator[pl.DataFrame], *, page: int | None, is_new: bool
    ) -> None:
        """`batches` have every column. `is_new` if this transaction made or emptied the table."""

    @abstractmethod
    async def add_key(self, table: MadeTable, columns: Sequence[str]) -> None: ...

    @abstractmethod
    async def drop_key(self, table: MadeTable) -> None: ...

    @abstractmethod
    async def drop_index(self, table: MadeTable, name: str) -> None: ...

    @abstractmethod
    async def drop_domain_if_empty(self, domain: str) -> None: ...

    async def drop(self, table: MadeTable) -> None:
        await self.run(f"DROP TABLE {table.sql_name}")

    async def add_column(self, table: MadeTable, column: MadeColumn) -> None:
        await self.run(f"ALTER TABLE {table.sql_name} ADD COLUMN {self._definition(column)}")

    async def rename_column(self, table: MadeTable, old: str, new: str) -> None:
        await self.run(f"ALTER TABLE {table.sql_name} RENAME {quoted(old)} TO {quoted(new)}")

    async def add_index(self, table: MadeTable, name: str, column: str) -> None:
        await self.run(f"CREATE INDEX {quoted(name)} ON {table.sql_name} ({quoted(column)})")

    @contextlib.asynccontextmanager
    async def savepoint(self) -> AsyncIterator[None]:
        """After a refusal within it, the transaction goes on as it was before."""
        await self.run("SAVEPOINT attempt")
        try:
            yield
        except RefusedError:
            await self.run("ROLLBACK TO attempt")
            await self.run("RELEASE attempt")
            raise
        await self.run("RELEASE attempt")

    def _definition(self, column: MadeColumn) -> str:
        return f"{quoted(column.name)} {self.sql_type(column)}"


def key_name(table: MadeTable) -> str:
    """It starts with `_`, as the name of no table does."""
    return quoted(f"_{table.id}_key")


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names))

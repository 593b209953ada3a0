"""Statements on one PostgreSQL connection, with binary COPY as the bulk path."""

from __future__ import annotations

import asyncio
import contextlib
import io
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import asyncpg

from forebay.background import FEW_ROWS, one_ahead
from forebay.errors import OutageError
from forebay.store.database import Row, Transaction

if TYPE_CHECKING:
    import polars as pl

    from forebay.store.user_tables import UserTables

    Connection = asyncpg.pool.PoolConnectionProxy[asyncpg.Record]

LONG_LIST = 1000
FRAME_BYTES = 4 << 20

_PASSING = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
    asyncpg.LockNotAvailableError,
    asyncpg.ReadOnlySQLTransactionError,
)


@contextlib.contextmanager
def outages() -> Iterator[None]:
    try:
        yield
    except _PASSING as problem:
        if isinstance(problem, ValueError):  # asyncpg's verdict on an argument, not on the server
            raise
        raise OutageError(f"PostgreSQL: {str(problem) or type(problem).__name__}") from problem


class PostgresTransaction(Transaction):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        #: For each temporary table, the query that shaped it and how many rows it has ever had.
        self._staged: dict[str, tuple[str, int]] = {}

    async def execute(self, sql: str, *values: object) -> list[Row]:
        # A plan that was kept from short lists may hold each row against each item of a long one.
        if any(isinstance(value, list) and len(value) > LONG_LIST for value in values):
            return await self.execute_uncached(sql, *values)
        with outages():
            return [dict(row) for row in await self._connection.fetch(sql, *values)]

    async def execute_uncached(self, sql: str, *values: object) -> list[Row]:
        """Also for tables whose columns change, which would make a cached statement fail."""
        with outages():
            statement = await self._connection.prepare(sql)
            return [dict(row) for row in await statement.fetch(*values)]

    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with outages():
            await self._connection.executemany(sql, rows)

    async def insert(self, table: str, rows: pl.DataFrame) -> None:
        from forebay.store.binary_copy import encoded

        if rows.height:
            # For a few rows, passing the work to a thread and back costs more than the work.
            parts = encoded([rows.to_arrow()])
            is_small = rows.height <= FEW_ROWS
            source: Any = memoryview(b"".join(parts)) if is_small else one_ahead(parts)
            await self.copy(table, rows.columns, source)

    async def copy(
        self,
        table: str,
        columns: list[str],
        source: Any,
        *,
        schema: str | None = None,
        freeze: bool = False,
    ) -> None:
        with outages():
            await self._connection.copy_to_table(
                table,
                schema_name=schema,
                source=source,
                columns=columns,
                format="binary",
                freeze=freeze,
            )

    async def insert_new(
        self, table: str, types: Mapping[str, str], rows: Sequence[Sequence[object]], returning: str
    ) -> list[Row]:
        arrays = ", ".join(f"${place}::{kind}[]" for place, kind in enumerate(types.values(), 1))
        sql = (
            f"INSERT INTO {table} ({', '.join(types)}) SELECT * FROM unnest({arrays})"
            f" ON CONFLICT DO NOTHING RETURNING {returning}"
        )
        return await self.execute(sql, *zip(*rows, strict=True)) if rows else []

    async def stage(self, table: str, like: str, rows: pl.DataFrame) -> None:
        shape = f"SELECT {', '.join(rows.columns)} FROM {like} LIMIT 0"
        last_shape, used = self._staged.get(table, ("", 0))
        # Making a table costs far more than emptying it, until deleted rows pile up in it.
        if shape == last_shape and used + rows.height <= FEW_ROWS:
            await self.script(f"DELETE FROM pg_temp.{table}")
        else:
            used = 0
            # The planner knows nothing of a new table, and might scan the large one whole.
            await self.script(
                f"DROP TABLE IF EXISTS pg_temp.{table};"
                f"CREATE TEMP TABLE {table} ON COMMIT DROP AS {shape};"
                "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;"
                "SET LOCAL enable_seqscan TO DEFAULT"
            )
        self._staged[table] = (shape, used + rows.height)
        await self.insert(table, rows)

    async def back_to_savepoint(self) -> None:
        self._staged.clear()
        await super().back_to_savepoint()

    async def frame(
        self, sql: str, columns: Mapping[str, pl.DataType], *values: object
    ) -> pl.DataFrame:
        text = io.BytesIO()

        async def collect(part: bytes) -> None:
            text.write(part)

        with outages():
            await self._connection.copy_from_query(sql, *values, output=collect, format="csv")
        return await asyncio.to_thread(_parsed_csv, text.getvalue(), columns)

    async def frames(
        self, sql: str, columns: Mapping[str, pl.DataType], *values: object
    ) -> AsyncGenerator[pl.DataFrame]:
        text = bytearray()
        ready: asyncio.Queue[bytes] = asyncio.Queue(1)

        async def collect(whole_rows: bytes) -> None:
            text.extend(whole_rows)
            if len(text) >= FRAME_BYTES:
                await ready.put(bytes(text))
                text.clear()

        async def copy() -> None:
            with outages():
                await self._connection.copy_from_query(sql, *values, output=collect, format="csv")
            if text:
                await ready.put(bytes(text))

        copying = asyncio.create_task(copy())
        try:
            while not (copying.done() and ready.empty()):
                taking = asyncio.create_task(ready.get())
                try:
                    await asyncio.wait([copying, taking], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    is_taken = not taking.cancel()
                if is_taken:
                    yield await asyncio.to_thread(_parsed_csv, taking.result(), columns)
            await copying
        finally:
            copying.cancel()
            await asyncio.gather(copying, return_exceptions=True)

    async def lock(self, *names: str) -> None:
        sql = "SELECT pg_advisory_xact_lock(hashtextextended(name, 0)) FROM unnest($1::TEXT[]) name"
        await self.execute(sql, names)

    def user_tables(self) -> UserTables:
        from forebay.store.postgres_tables import PostgresTables

        return PostgresTables(self)

    async def script(self, sql: str) -> None:
        with outages():
            await self._connection.execute(sql)


def _parsed_csv(text: bytes, columns: Mapping[str, pl.DataType]) -> pl.DataFrame:
    import polars as pl

    times = [name for name, kind in columns.items() if kind == pl.Datetime]
    blobs = [name for name, kind in columns.items() if kind == pl.Binary]
    schema = {**columns, **dict.fromkeys(times + blobs, pl.String())}
    rows = pl.read_csv(f"{','.join(columns)}\n".encode() + text, schema=schema)
    return rows.with_columns(
        *(_parsed_times(rows[name]) for name in times),
        pl.col(blobs).str.strip_prefix("\\x").str.decode("hex"),
    )


def _parsed_times(texts: pl.Series) -> pl.Expr:
    import polars as pl

    # polars reads a pattern of fixed width eight times as fast.
    fraction = "%.f" if (texts.str.len_bytes() > len("2000-01-01 00:00:00+00")).any() else ""
    pattern = f"%Y-%m-%d %H:%M:%S{fraction}+00"
    times = pl.col(texts.name).str.to_datetime(pattern, time_unit="us", cache=False)
    return times.cast(pl.Datetime("us", "UTC"))

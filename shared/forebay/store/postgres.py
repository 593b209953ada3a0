"""PostgreSQL through asyncpg: the pool of connections, leases and migrations."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence

import asyncpg

from forebay.errors import OutageError, RefusedError, UsageError
from forebay.postgres_tls import check_files, implied_mode, refusal_in
from forebay.store.database import Database, Row, Transaction, migrations_after
from forebay.store.postgres_transaction import PostgresTransaction, outages

# Besides one for each writer, so that leases and the API never wait for a commit.
SPARE_CONNECTIONS = 8
CONNECT_SECONDS = 10

# A server's time limits would make a large file start over for ever.
_BEGIN = (
    "BEGIN; SET LOCAL synchronous_commit TO DEFAULT; SET LOCAL statement_timeout = 0;"
    " SET LOCAL idle_in_transaction_session_timeout = 0"
)


class PostgresDatabase(Database):
    """A claim lasts while its process renews its lease in `owners`."""

    def __init__(self, url: str, lease_seconds: float, workers: int) -> None:
        super().__init__()
        check_files(url)
        self._lease_seconds = lease_seconds
        self._pool = asyncpg.create_pool(
            url,
            ssl=implied_mode(url),
            min_size=0,
            max_size=workers + SPARE_CONNECTIONS,
            timeout=CONNECT_SECONDS,
            init=_prepare,
            reset=_leave_as_it_is,
            server_settings={
                "application_name": f"forebay {self.owner}",
                "search_path": "forebay",
                "timezone": "UTC",
                "datestyle": "ISO",
                "extra_float_digits": "1",
                "jit": "off",
            },
        )

    async def open(self) -> None:
        await self._pool
        try:
            await self._migrate()
        except RefusedError as refusal:
            raise UsageError(str(refusal)) from None
        except ValueError:
            # The message could quote a part of the password.
            raise UsageError("The PostgreSQL URL is not valid. Escape any @ or /.") from None
        except asyncpg.PostgresError as refusal:
            raise UsageError(f"PostgreSQL refused: {refusal}") from None

    async def close(self) -> None:
        self._pool.terminate()

    async def read(self, sql: str, *values: object) -> list[Row]:
        return await self.execute(sql, *values)

    async def execute(self, sql: str, *values: object) -> list[Row]:
        async with self._connection() as connection:
            return await connection.execute(sql, *values)

    @contextlib.asynccontextmanager
    async def transaction(self) -> AsyncIterator[PostgresTransaction]:
        async with self._connection() as connection:
            try:
                await connection.script(_BEGIN)
                yield connection
            except Exception:
                await connection.script("ROLLBACK")
                raise
            await connection.script("COMMIT")

    @contextlib.asynccontextmanager
    async def scan(self, user_table: str | None = None) -> AsyncIterator[Transaction]:
        async with self.transaction() as transaction:
            await transaction.script("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            if user_table:
                # A snapshot does not hide a TRUNCATE, so the lock has to come first.
                await transaction.user_tables().run(f"LOCK {user_table} IN ACCESS SHARE MODE")
            yield transaction

    @contextlib.asynccontextmanager
    async def presence(self) -> AsyncIterator[None]:
        async def renew() -> None:
            with contextlib.suppress(OutageError):
                await self.execute(
                    "INSERT INTO owners VALUES ($1, clock_timestamp() + make_interval(secs => $2))"
                    " ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at",
                    self.owner,
                    self._lease_seconds,
                )

        async def keep_renewing() -> None:
            while True:
                await asyncio.sleep(self._lease_seconds / 4)
                await renew()

        await renew()
        renewing = asyncio.create_task(keep_renewing())
        try:
            yield
        finally:
            renewing.cancel()
            with contextlib.suppress(OutageError, TimeoutError):
                async with asyncio.timeout(1):
                    await self.execute("DELETE FROM owners WHERE id = $1", self.owner)

    async def absent(self, owners: Sequence[str]) -> list[str]:
        async with self.transaction() as transaction:
            # Nobody could renew while the server was down, so a restart extends every lease.
            settled = await transaction.execute(
                "SELECT 1 WHERE pg_postmaster_start_time() + make_interval(secs => $1) < now()",
                self._lease_seconds / 2,
            )
            if not settled:
                return []
            await transaction.execute("DELETE FROM owners WHERE expires_at < clock_timestamp()")
            present = {row["id"] for row in await transaction.execute("SELECT id FROM owners")}
            gone = [owner for owner in owners if owner not in present]
            # A frozen process would otherwise keep its transaction's locks.
            await transaction.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE application_name = ANY($1) AND usename = current_user",
                [f"forebay {owner}" for owner in gone if owner != self.owner],
            )
        return gone

    @contextlib.asynccontextmanager
    async def _connection(self) -> AsyncIterator[PostgresTransaction]:
        with outages():
            try:
                connection = await self._pool.acquire()
            except Exception as problem:
                if refusal := refusal_in(problem):
                    raise RefusedError(refusal) from None
                raise
        try:
            yield PostgresTransaction(connection)
        except (asyncio.CancelledError, GeneratorExit, OutageError):
            # Dropping the connection ends a long COPY at once, and rolls it back.
            with contextlib.suppress(asyncpg.InterfaceError):
                connection.terminate()
            raise
        finally:
            with outages():
                await self._pool.release(connection)

    async def _migrate(self) -> None:
        async with self.transaction() as transaction:
            await transaction.lock("forebay migrations")
            found = await transaction.execute(
                "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'forebay') AS schema,"
                " EXISTS (SELECT FROM pg_tables"
                "   WHERE schemaname = 'forebay' AND tablename = 'migrations') AS migrations"
            )
            # An administrator may have made the schema for a user who could not.
            if not found[0]["schema"]:
                await transaction.script("CREATE SCHEMA forebay")
            if not found[0]["migrations"]:
                await transaction.script("CREATE TABLE migrations (version INTEGER PRIMARY KEY)")
            done = await transaction.execute("SELECT max(version) AS version FROM migrations")
            for version, statements in migrations_after(done[0]["version"] or 0):
                await transaction.script(";\n".join(statements))
                await transaction.execute("INSERT INTO migrations VALUES ($1)", version)


async def _prepare(connection: asyncpg.Connection[asyncpg.Record]) -> None:
    await connection.execute("SET synchronous_commit = off")


async def _leave_as_it_is(connection: asyncpg.Connection[asyncpg.Record]) -> None:
    """All that we set is local to a transaction, so the pool's reset would waste a round trip."""

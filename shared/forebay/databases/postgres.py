"""A PostgreSQL server. It runs its own event loop, so it is for worker processes and threads."""

import asyncio
import contextlib
import itertools
import re
from collections.abc import Coroutine, Iterator
from datetime import datetime
from typing import Any, TypeVar

import asyncpg

from forebay.databases.reader import DatabaseReader, Result, Row, fault, faults
from forebay.postgres_tls import implied_mode, refusal_in

CONNECT_SECONDS = 30
ROWS_AT_ONCE = 5000

Outcome = TypeVar("Outcome")

_FAULTS = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
_QUOTED_OR_PLACE = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\?""", re.DOTALL)


class PostgresReader(DatabaseReader):
    kind = "PostgreSQL"

    def __init__(self, runner: asyncio.Runner, connection: Any) -> None:
        self._runner = runner
        self._connection = connection

    def tables(self) -> list[str]:
        listed = self.query(
            "SELECT DISTINCT table_name::text FROM information_schema.tables"
            " WHERE table_schema = ANY(current_schemas(false)) ORDER BY 1"
        )
        return [name for (name,) in listed]

    def query(self, sql: str, *values: object) -> Result:
        async def start() -> tuple[list[str], Any]:
            statement = await self._connection.prepare(_numbered(sql) if values else sql)
            types = [parameter.name for parameter in statement.get_parameters()]
            bound = [
                value.replace(tzinfo=None)
                if isinstance(value, datetime) and types[place : place + 1] == ["timestamp"]
                else value
                for place, value in enumerate(values)
            ]
            columns = [column.name for column in statement.get_attributes()]
            return columns, await statement.cursor(*bound)

        columns, cursor = self._run(start())
        return Result(columns, self._rows(cursor))

    def _rows(self, cursor: Any) -> Iterator[Row]:
        while records := self._run(cursor.fetch(ROWS_AT_ONCE)):
            yield from map(tuple, records)
            if len(records) < ROWS_AT_ONCE:
                return

    def _run(self, step: Coroutine[Any, Any, Outcome]) -> Outcome:
        with faults(self.kind, *_FAULTS):
            return self._runner.run(step)


def _numbered(sql: str) -> str:
    """A query that has PostgreSQL's own places keeps its `?`, which is also an operator."""
    numbers = itertools.count(1)
    if "$1" in sql:
        return sql
    return _QUOTED_OR_PLACE.sub(lambda at: f"${next(numbers)}" if at[0] == "?" else at[0], sql)


async def _connect(url: str, username: str | None, password: str | None) -> Any:
    try:
        return await asyncpg.connect(
            url, user=username, password=password, ssl=implied_mode(url), timeout=CONNECT_SECONDS
        )
    except OSError as problem:
        if refusal := refusal_in(problem):
            raise fault(refusal) from None
        raise


@contextlib.contextmanager
def opened(url: str, username: str | None, password: str | None) -> Iterator[PostgresReader]:
    with asyncio.Runner() as runner:
        try:
            with faults("PostgreSQL", *_FAULTS):
                connection = runner.run(_connect(url, username, password))
        except ValueError:
            # Its own message quotes a part of the URL, which may be of the password.
            message = "The connection is no valid URL. Give its password apart, as password."
            raise fault(message) from None
        try:
            with faults("PostgreSQL", *_FAULTS):
                runner.run(
                    connection.transaction(isolation="repeatable_read", readonly=True).start()
                )
            yield PostgresReader(runner, connection)
        finally:
            connection.terminate()

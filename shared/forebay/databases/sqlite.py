"""SQLite files."""

import contextlib
import sqlite3
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from forebay.databases.reader import DatabaseReader, Result, Row, faults

BUSY_SECONDS = 30
#: SQLite's message may quote bytes of a damaged schema that are not text.
_DAMAGE = (sqlite3.Error, UnicodeDecodeError)


class SqliteReader(DatabaseReader):
    kind = "SQLite"

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def tables(self) -> list[str]:
        listed = self.query(
            "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
            " AND name NOT GLOB 'sqlite_*' ORDER BY name"
        )
        return [name for (name,) in listed]

    def stored_tables(self) -> list[str]:
        stored = set(self.query("SELECT name FROM sqlite_master WHERE rootpage > 0"))
        return [name for name in self.tables() if (name,) in stored]

    def timed_columns(self, table: str) -> set[str]:
        sql = "SELECT name FROM pragma_table_xinfo(?) WHERE type LIKE '%DATE%' OR type LIKE 'TIME%'"
        return {name for (name,) in self.query(sql, table)}

    def query(self, sql: str, *values: object) -> Result:
        with faults(self.kind, *_DAMAGE):
            cursor = self._connection.execute(sql, [storable(value) for value in values])
        return Result([column[0] for column in cursor.description or ()], self._rows(cursor))

    def _rows(self, cursor: sqlite3.Cursor) -> Iterator[Row]:
        with faults(self.kind, *_DAMAGE):
            # Not `yield from`, which would close the cursor, perhaps after its connection.
            for row in cursor:  # noqa: UP028
                yield row


def storable(value: object) -> object:
    """Times as SQLite's own functions spell them."""
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat(" ")
    if isinstance(value, date):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal) else value


@contextlib.contextmanager
def opened(path: Path, *, live: bool) -> Iterator[SqliteReader]:
    # Read-only alone would still leave -wal and -shm files beside a snapshot.
    uri = f"{path.as_uri()}?mode=ro{'' if live else '&immutable=1'}"
    with faults("SQLite", sqlite3.Error):
        connection = sqlite3.connect(uri, BUSY_SECONDS, uri=True, isolation_level=None)
    with contextlib.closing(connection):
        # So that all queries see one state of a file that is in use.
        connection.execute("BEGIN")
        yield SqliteReader(connection)

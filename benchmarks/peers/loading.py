"""Times the peers as they load plain CSV into a table `raw`, and counts the rows stored."""

import contextlib
import sqlite3
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks import peers
from benchmarks.bench import Bench
from benchmarks.commands import output_of, timed
from benchmarks.rows import Figure, Row, Target, attempt
from benchmarks.stores import check_rows, execute, psql

FLOOR = "the floor: ready-made binary COPY"
TWICE_AS_FAST = Target(0.5)
#: By tool, its name in the table, and the lines of which it is given one in so many.
_SQLITE_PEERS = {
    "pandas": ("pandas `to_sql`", 1),
    "sqlite-utils": ("`sqlite-utils`, ten times its time for a tenth", 10),
}


class Layout(NamedTuple):
    columns: str
    key: str = ""
    is_unique: bool = False

    def statements(self, *, sqlite: bool = False) -> list[str]:
        if self.is_unique:
            clustered = " WITHOUT ROWID" if sqlite else ""
            return [f"CREATE TABLE raw ({self.columns}, PRIMARY KEY ({self.key})){clustered}"]
        index = [f"CREATE INDEX raw_by_key ON raw ({self.key})"] if self.key else []
        return [f"CREATE TABLE raw ({self.columns})", *index]


READINGS = Layout(
    "time timestamptz, location text, variable text, value float8, unit text",
    "location, variable, time",
    is_unique=True,
)
STATES = Layout(
    "sensor_id integer, line integer, time timestamptz, job bigint, latitude float8,"
    " longitude float8, elevation_m float8, heading_deg float8, speed_m_s float8",
    "sensor_id, time",
)
STAYS = Layout(
    "id bigint, admitted date, zip text, state text, diagnosis text, age bigint,"
    " pm25 numeric, ozone numeric, cost numeric, note text"
)


class Raw(NamedTuple):
    """A CSV file with a header, and the table that it goes into."""

    path: Path
    layout: Layout
    rows: int


@contextlib.contextmanager
def checked_database(bench: Bench, table: str, rows: int, *preparations: str) -> Iterator[str]:
    with bench.database() as url:
        execute(url, *preparations, "CHECKPOINT")
        yield url
        check_rows(url, table, rows)


def psql_copy(bench: Bench, raw: Raw) -> float:
    with checked_database(bench, "raw", raw.rows, *raw.layout.statements()) as url:
        return timed(*psql(url, f"\\copy raw FROM '{raw.path}' CSV HEADER"))


def duckdb_sorted(bench: Bench, raw: Raw) -> float:
    with checked_database(bench, "raw", raw.rows, *raw.layout.statements()) as url:
        return float(output_of(*peers.command("duckdb_load.py", raw.path, url, raw.layout.key)))


def floor(bench: Bench, url: str, table: str, rows: int, where: str = "TRUE") -> float:
    """Forebay's own rows, in the order in which they lie, into a table just like theirs."""
    path = bench.path()
    execute(
        url,
        "SET synchronize_seqscans = off",
        f"\\copy (SELECT * FROM {table} WHERE {where}) TO '{path}' BINARY",
        f"CREATE TABLE public.twin (LIKE {table} INCLUDING ALL)",
        "CHECKPOINT",
    )
    seconds = timed(*psql(url, f"\\copy public.twin FROM '{path}' BINARY"))
    check_rows(url, "public.twin", rows)
    return seconds


def beside_sqlite_peers(bench: Bench, work: str, ours: Figure, raw: Raw) -> Iterator[Row]:
    for tool, (name, one_in) in _SQLITE_PEERS.items():
        measure = partial(_into_sqlite, bench, tool, raw, one_in)
        yield Row(work, ours, name, attempt(measure) if bench.is_first else None, TWICE_AS_FAST)


def _into_sqlite(bench: Bench, tool: str, raw: Raw, one_in: int) -> float:
    path, db, rows = bench.path(".csv"), bench.path(".db"), raw.rows // one_in
    with raw.path.open("rb") as file:
        path.write_bytes(b"".join(islice(file, 1 + rows)))
    with contextlib.closing(sqlite3.connect(db)) as connection:
        connection.executescript(";".join(raw.layout.statements(sqlite=True)))
    key = filter(None, [raw.layout.key])
    seconds = float(output_of(*peers.command("sqlite_load.py", tool, path, db, *key)))
    check_rows(str(db), "raw", rows)
    return seconds * one_in

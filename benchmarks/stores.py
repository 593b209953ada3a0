"""Looks into a database from outside, whoever has filled it."""

import contextlib
import sqlite3
from pathlib import Path

from benchmarks.commands import output_of
from benchmarks.rows import BenchError
from deploy.throwaway.postgres import program_directory


def psql(url: str, *statements: str) -> list[str | Path]:
    """The command that runs them, each in a transaction of its own."""
    options = (part for statement in statements for part in ("-c", statement))
    return [program_directory() / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", url, *options]


def execute(url: str, *statements: str) -> str:
    return output_of(*psql(url, *statements))


def is_postgres(db: str) -> bool:
    return db.startswith("postgresql://")


def check_rows(db: str, table: str, expected: int) -> None:
    """`db` is a PostgreSQL URL or a SQLite path."""
    query = f"SELECT count(*) FROM {table}"
    if is_postgres(db):
        found = int(execute(db, "SET search_path = forebay, public", query))
    else:
        with contextlib.closing(sqlite3.connect(db)) as connection:
            [found] = connection.execute(query).fetchone()
    if found != expected:
        raise BenchError(f"{table} has {found:,} rows, not {expected:,}")

"""Loads a CSV file into the table `raw` in one transaction, and prints the seconds after start-up.

Usage: sqlite_load.py pandas|sqlite-utils FILE DATABASE [KEY]. Rows go in sorted by the key.
"""

import csv
import importlib
import sqlite3
import sys
import time
from operator import itemgetter
from pathlib import Path
from typing import Any

ROWS_A_STATEMENT = 200


def with_pandas(pandas: Any) -> None:
    rows = pandas.read_csv(path, dtype={"zip": str})
    rows = rows.sort_values(key) if key else rows
    options = {"method": "multi", "chunksize": ROWS_A_STATEMENT}
    rows.to_sql("raw", connection, if_exists="append", index=False, **options)


def with_sqlite_utils(sqlite_utils: Any) -> None:
    """Its Python interface with rows as lists, which is faster than its command."""
    with Path(path).open(newline="") as file:
        titles, *rows = csv.reader(file)
    if key:
        rows.sort(key=itemgetter(*map(titles.index, key)))
    database = sqlite_utils.Database(connection)
    with database.atomic():
        database["raw"].insert_all([titles, *rows], batch_size=ROWS_A_STATEMENT)


tool, path, target, *rest = sys.argv[1:]
key = rest[0].split(", ") if rest else []
library = importlib.import_module(tool.replace("-", "_"))
connection = sqlite3.connect(target)
connection.execute("PRAGMA cache_size = -262144")
started = time.perf_counter()
{"pandas": with_pandas, "sqlite-utils": with_sqlite_utils}[tool](library)
connection.commit()
print(time.perf_counter() - started)

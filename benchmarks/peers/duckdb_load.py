"""Loads a CSV file through DuckDB's PostgreSQL extension, and prints the seconds after start-up.

Usage: duckdb_load.py FILE URL [KEY]. With a key, the table `raw` exists and gets the rows sorted.
"""

import importlib
import sys
import sysconfig
import time
from pathlib import Path

path, url, *key = sys.argv[1:]
# The wheel only carries the file. DuckDB loads it only if it bears the signature of its makers.
[extension] = Path(sysconfig.get_path("platlib")).glob("duckdb_extension*/*/*/*.duckdb_extension")
config = {"autoinstall_known_extensions": False, "allow_community_extensions": False}
connection = importlib.import_module("duckdb").connect(config=config)
connection.execute(f"LOAD '{extension}'; ATTACH '{url}' AS pg (TYPE postgres)")
started = time.perf_counter()
if key:
    connection.execute(f"INSERT INTO pg.public.raw FROM read_csv('{path}') ORDER BY {key[0]}")
else:
    connection.execute(f"CREATE TABLE pg.public.raw AS FROM read_csv('{path}')")
print(time.perf_counter() - started)

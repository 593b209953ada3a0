"""Table loads, as whole processes. No table has an index, unless its row says so."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import peers
from benchmarks.bench import Bench, Case
from benchmarks.commands import FOREBAY, timed
from benchmarks.inputs import KINDS
from benchmarks.peers import loading
from benchmarks.peers.loading import FLOOR, STAYS, Raw, checked_database
from benchmarks.rows import Row, Target, attempt
from benchmarks.stores import check_rows, is_postgres

FILE, TABLE = "stays.csv", "bench.stays"
_WORK = f"`load` of {KINDS['table'].label}"


def load(path: Path, home: Path, db: str, rows: int, index: str = "explicit") -> float:
    if not (registry := home / "bench.yaml").exists():
        registry.write_text(f"bench:\n  index: {index}\n")
    options = {"domain": "bench", "data": path, "registry": registry, "db": db, "home": home}
    seconds = timed(FOREBAY, "load", *(f"--{key}={one}" for key, one in options.items()))
    check_rows(db, TABLE if is_postgres(db) else TABLE.replace(".", "_"), rows)
    return seconds


def _whole_process(bench: Bench, raw: Raw, script: str, table: str, *arguments: Path) -> float:
    with checked_database(bench, table, raw.rows) as url:
        return timed(*peers.command(script, raw.path, url, *arguments))


def _beside_peers(bench: Bench) -> Iterator[Row]:
    raw = Raw(bench.file("table", name=FILE), STAYS, bench.inputs.lines("table"))
    with checked_database(bench, TABLE, raw.rows) as url:
        ours = load(raw.path, bench.home(), url, raw.rows)
        floor = attempt(partial(loading.floor, bench, url, TABLE, raw.rows))
    copy = attempt(partial(loading.psql_copy, bench, raw))
    yield Row(_WORK, ours, "`psql \\copy`, given the types", copy, Target(1))
    dlt = attempt(partial(_whole_process, bench, raw, "dlt_load.py", "peer.stays", bench.path()))
    yield Row(_WORK, ours, "dlt: Arrow, Parquet, ADBC", dlt, Target(1 / 3))
    duckdb = attempt(partial(_whole_process, bench, raw, "duckdb_load.py", "raw"))
    yield Row(_WORK, ours, "DuckDB", duckdb)
    yield Row(_WORK, ours, FLOOR, floor)
    with bench.database("SQLite") as db:
        into_sqlite = attempt(partial(load, raw.path, bench.home(), db, raw.rows))
    yield from loading.beside_sqlite_peers(bench, f"{_WORK}, into SQLite", into_sqlite, raw)


def _otherwise(bench: Bench) -> Iterator[Row]:
    lines, path, home = bench.inputs.lines("table"), bench.file("table", name=FILE), bench.home()
    with bench.database() as url:
        indexed = load(path, bench.home(), url, lines, "unless excluded")
    with bench.database() as url:
        first = load(path, home, url, lines)
        yield Row(f"{_WORK}, ten indexes", indexed, "none", first)
        more = lines + lines // 100
        grown = load(bench.file("table", more, FILE), home, url, more)
        yield Row(f"{_WORK}, grown by 1%", grown, "the first load", first)


BESIDE_PEERS = Case("table", _beside_peers, ("table",))
OTHERWISE = Case("table-again", _otherwise, ("table",))

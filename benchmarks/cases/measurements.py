"""Large tracks and series, dropped into a running service."""

from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench, Case, check_stored
from benchmarks.commands import FOREBAY, timed
from benchmarks.inputs import KINDS, write_as_series
from benchmarks.peers import loading
from benchmarks.peers.loading import FLOOR, READINGS, STATES, Raw
from benchmarks.rows import Row, Target, attempt
from benchmarks.service import Service
from benchmarks.stores import execute
from deploy.throwaway.kafka import Kafka

_LAST_JOB = "job = (SELECT max(rank) FROM forebay.jobs)"


def _drop(bench: Bench, service: Service, kind: str, name: str = "") -> float:
    rows = bench.inputs.lines(kind) * KINDS[kind].rows_a_line
    return service.drop(bench.file(kind, name=name), rows=rows)


def _load(bench: Bench, db: str, kind: str, *options: str) -> float:
    with bench.service(db, *options) as service:
        seconds = _drop(bench, service, kind)
    check_stored(db, kind, bench.inputs.lines(kind))
    return seconds


def _first_load(bench: Bench, kind: str) -> float:
    if kind not in bench.first_loads:
        with bench.database() as url:
            bench.first_loads[kind] = _load(bench, url, kind)
    return bench.first_loads[kind]


def _into_sqlite(bench: Bench, kind: str, raw: Raw) -> Iterator[Row]:
    with bench.database("SQLite") as db:
        ours = attempt(partial(_load, bench, db, kind))
    return loading.beside_sqlite_peers(bench, f"{KINDS[kind].label}, into SQLite", ours, raw)


def _track(bench: Bench) -> Iterator[Row]:
    work, raw = KINDS["track"].label, Raw(bench.path(), STATES, bench.inputs.lines("track"))
    with bench.database() as url:
        ours = bench.first_loads["track"] = _load(bench, url, "track")
        columns = ", ".join(column.split()[0] for column in STATES.columns.split(","))
        query = f"SELECT {columns} FROM forebay.states_rows WHERE {_LAST_JOB} ORDER BY line"
        execute(url, f"\\copy ({query}) TO '{raw.path}' CSV HEADER")
        floor = attempt(
            partial(loading.floor, bench, url, "forebay.states_rows", raw.rows, _LAST_JOB)
        )
    copy = attempt(partial(loading.psql_copy, bench, raw))
    yield Row(work, ours, "`psql \\copy` of the ready-made rows, same index", copy, Target(0.8))
    yield Row(work, ours, FLOOR, floor)
    yield from _into_sqlite(bench, "track", raw)


def _readings(bench: Bench, kind: str) -> Iterator[Row]:
    work, path = KINDS[kind].label, bench.file(kind)
    path = write_as_series(path, bench.path(".csv")) if kind == "logger" else path
    raw = Raw(path, READINGS, bench.inputs.lines(kind) * KINDS[kind].rows_a_line)
    with bench.database() as url:
        ours = bench.first_loads[kind] = _load(bench, url, kind)
        floor = attempt(
            partial(loading.floor, bench, url, "forebay.readings_rows", raw.rows, _LAST_JOB)
        )
    copy = attempt(partial(loading.psql_copy, bench, raw))
    yield Row(work, ours, "`psql \\copy` of the readings, keyed table", copy, Target(0.55))
    duckdb = attempt(partial(loading.duckdb_sorted, bench, raw))
    yield Row(work, ours, "DuckDB, sorted, keyed table", duckdb, Target(1, inclusive=False))
    yield Row(work, ours, FLOOR, floor)
    yield from _into_sqlite(bench, kind, raw)


def _again(bench: Bench, kind: str) -> Iterator[Row]:
    """The file, then the same file with 1% more, then another that starts 2% later."""
    lines, (_, label, suffix, _, _, rows_a_line) = bench.inputs.lines(kind), KINDS[kind]
    extra, name = lines // 100, f"growing{suffix}"
    with bench.database() as url, bench.service(url) as service:
        first = _drop(bench, service, kind, name)
        path = bench.file(kind, lines + extra, name)
        grown = service.drop(path, rows=(lines + extra) * rows_a_line)
        check_stored(url, kind, lines + extra)
        yield Row(f"{label}, grown by 1%", grown, "the first load", first, Target(0.5))
        later = service.drop(bench.file(kind, skipped=2 * extra), rows=lines * rows_a_line)
        check_stored(url, kind, lines + 2 * extra)
        yield Row(f"{label} that overlap those by 99%", later, "the first load", first, Target(2))


def _through_kafka(bench: Bench) -> Iterator[Row]:
    embedded = {kind: _first_load(bench, kind) for kind in ("track", "series")}
    with (
        Kafka.create() as kafka,
        bench.database() as url,
        bench.service(url, "--kafka", kafka.hosts) as service,
    ):
        for kind, theirs in embedded.items():
            ours = _drop(bench, service, kind)
            check_stored(url, kind, bench.inputs.lines(kind))
            yield Row(f"{KINDS[kind].label}, through Kafka", ours, "embedded", theirs, Target(1.25))


def _other_ways_in(bench: Bench) -> Iterator[Row]:
    for kind, way, plugin, name in (
        ("track", "a line importer", "line_importer.py", "track.trk"),
        ("series", "the content handler", "handler_parser.py", "series.gauges"),
    ):
        with bench.database() as url, bench.service(url, home=bench.home(plugin)) as service:
            ours = _drop(bench, service, kind, name)
        work = f"{KINDS[kind].label}, through {way}"
        yield Row(work, ours, "the built-in importer", _first_load(bench, kind))
    with bench.database() as url:
        ours = timed(FOREBAY, "import", bench.file("track"), "--home", bench.home(), "--db", url)
        check_stored(url, "track", bench.inputs.lines("track"))
    work = f"{KINDS['track'].label}, `import`, whole process"
    yield Row(work, ours, "a running service", _first_load(bench, "track"))


TRACK = Case("track", _track, ("track",))
SERIES = Case("series", partial(_readings, kind="series"), ("series",))
LOGGER = Case("logger", partial(_readings, kind="logger"), ("logger",))
SERIES_AGAIN = Case("series-again", partial(_again, kind="series"), ("series",))
LOGGER_AGAIN = Case("logger-again", partial(_again, kind="logger"), ("logger",))
KAFKA = Case("kafka", _through_kafka, ("track", "series"))
WAYS_IN = Case("ways-in", _other_ways_in, ("track", "series"))

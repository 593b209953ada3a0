"""Fixed costs: many small files, one small file, and starting up."""

import statistics
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.bench import STORES, Bench, Case, check_stored
from benchmarks.commands import FOREBAY, timed
from benchmarks.inputs import SMALL_LINES
from benchmarks.peers.loading import READINGS, checked_database
from benchmarks.rows import Row, Target, attempt
from benchmarks.service import SETTLE_SECONDS, Service
from benchmarks.stores import psql

FILES = 2000
TRIES = 5
REST_SECONDS = 0.1


def _copy_each(bench: Bench, paths: list[Path]) -> float:
    script = bench.path(".sql")
    script.write_text("".join(f"\\copy raw FROM '{path}' CSV HEADER\n" for path in paths))
    # COPY cannot replace a reading that comes again, so its index has to allow two.
    table = READINGS._replace(is_unique=False).statements()
    with checked_database(bench, "raw", len(paths) * SMALL_LINES, *table) as url:
        return timed(*psql(url), "-f", script)


def _many(bench: Bench) -> Iterator[Row]:
    files = bench.inputs.scaled(FILES)
    paths = list(islice(bench.inputs.small_files("series", bench.scratch), files))
    lines = (line for path in paths for line in path.read_text().splitlines()[1:])
    readings = len({tuple(line.split(",")[:3]) for line in lines})
    theirs = attempt(partial(_copy_each, bench, paths))
    with bench.database() as url, bench.service(url) as service:
        ours = service.drop(*paths, rows=files * SMALL_LINES)
        check_stored(url, "series", readings)
    work = f"{FILES:,} files of {SMALL_LINES} `series` lines"
    yield Row(work, ours, "one `psql`, a `\\copy` and commit each", theirs, Target(10))


def seconds_once_settled(bench: Bench, service: Service, kind: str) -> float:
    """The median for a small file, with the time to notice it."""
    seconds = []
    for path in islice(bench.inputs.small_files(kind, bench.scratch), TRIES):
        time.sleep(REST_SECONDS)
        named = path.rename(bench.path(path.suffix))
        seconds.append(service.drop(named, rows=SMALL_LINES) - SETTLE_SECONDS)
    return statistics.median(seconds)


def _one(bench: Bench) -> Iterator[Row]:
    with bench.database() as url, bench.service(url) as service:
        for kind in ("track", "series"):
            ours = seconds_once_settled(bench, service, kind)
            work = f"One file of {SMALL_LINES} `{kind}` lines, from being settled"
            yield Row(work, ours, "the time allowed", 0.25, Target(1))


def _start_up(bench: Bench) -> Iterator[Row]:
    def median_of(*command: str) -> float:
        return statistics.median(timed(*command) for _ in range(TRIES))

    polars = '`python -c "import polars"`', median_of(sys.executable, "-c", "import polars")
    yield Row("`forebay --help`", median_of(FOREBAY, "--help"), *polars, Target(1))
    for store in STORES:
        paths, home = islice(bench.inputs.small_files("track", bench.scratch), TRIES), bench.home()
        with bench.database(store) as db:
            seconds = [timed(FOREBAY, "import", path, "--home", home, "--db", db) for path in paths]
            check_stored(db, "track", TRIES * SMALL_LINES)
        work = f"`import` of {SMALL_LINES} `track` lines, whole process, {store}"
        yield Row(work, statistics.median(seconds), *polars, Target(4))


MANY = Case("small-files", _many, ("series",))
ONE = Case("latency", _one, ("track", "series"))
START_UP = Case("start-up", _start_up, ("track",))

"""The other built-in formats: beside REP, and beside libraries that only parse them."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import peers
from benchmarks.bench import Bench, Case, check_stored
from benchmarks.commands import output_of
from benchmarks.inputs import KINDS, renamed
from benchmarks.peers.loading import TWICE_AS_FAST
from benchmarks.rows import BenchError, Row, Target, attempt
from benchmarks.service import SETTLE_SECONDS, Service
from benchmarks.workloads import agencies, exports, fews, grids, loggers, receivers

MEGABYTES = 15
SAMPLE_ROWS = 2000
REP_TRIES = 3
FIXES = 200_000
BINARY = ("NetCDF", "NetCDF grids", "Nimrod")

Write = Callable[[int, Path, int], int]


def _usual(bench: Bench, kind: str, lines: int, path: Path, seed: int) -> int:
    path.write_bytes(renamed(b"".join(bench.inputs.text(kind, lines)), seed))
    return lines * KINDS[kind].rows_a_line


def _seconds_for_the_size(bench: Bench, service: Service, name: str, write: Write) -> float:
    """Without the settling time, which would make all formats look more alike."""
    size, seed = bench.inputs.scaled(MEGABYTES * 10**6), bench.inputs.seed + hash(name) % 10**6
    # A grid is written whole, however few cells are asked for.
    rows = SAMPLE_ROWS * (25 if name in ("depths.nc", "radar.dat") else 1)
    write(rows, path := bench.scratch / name, seed)
    stored = write(max(rows * size // path.stat().st_size, 1), path, seed)
    written = path.stat().st_size
    return (service.drop(path, rows=stored) - SETTLE_SECONDS) * size / written


def _beside_rep(bench: Bench) -> Iterator[Row]:
    formats = {
        "TOA5": ("logger.dat", partial(_usual, bench, "logger")),
        "a timestamped table": ("series.csv", partial(_usual, bench, "series")),
        **receivers.FORMATS | exports.FORMATS | loggers.FORMATS,
        **agencies.FORMATS | fews.FORMATS | grids.FORMATS,
    }
    with bench.database() as url, bench.service(url) as service:
        measure = partial(_seconds_for_the_size, bench, service)
        track = partial(_usual, bench, "track")
        rep = statistics.median(measure(f"{n}.rep", track) for n in range(REP_TRIES))
        for name, (file, write) in formats.items():
            ours, target = attempt(partial(measure, file, write)), Target(5)
            work, beside = f"{MEGABYTES} MB of {name}", f"{MEGABYTES} MB of REP"
            yield Row(work, ours, beside, rep, None if name in BINARY else target)


def _parse_only(tool: str, path: Path, fixes: int) -> float:
    found, seconds = output_of(*peers.command("parse_only.py", tool, path)).split()
    if int(found) != fixes:
        raise BenchError(f"{tool} found {found} fixes, not {fixes}")
    return float(seconds)


def _beside_parsers(bench: Bench) -> Iterator[Row]:
    fixes, stored = bench.inputs.scaled(FIXES), 0
    with bench.database("SQLite") as db, bench.service(db) as service:
        for name, tool in (("GPX", "gpxpy"), ("NMEA", "pynmea2")):
            file, write = receivers.FORMATS[name]
            stored += write(fixes, path := bench.scratch / file, bench.inputs.seed)
            theirs = attempt(partial(_parse_only, tool, path, fixes)) if bench.is_first else None
            ours = service.drop(path, rows=fixes)
            check_stored(db, "track", stored)
            work = f"{FIXES // 1000}k fixes of {name}, into SQLite"
            yield Row(work, ours, f"{tool}, parsing only", theirs, TWICE_AS_FAST)


BESIDE_REP = Case("beside-rep", _beside_rep, ("track", "series", "logger"))
BESIDE_PARSERS = Case("receivers", _beside_parsers)

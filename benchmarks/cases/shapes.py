"""Files of awkward shapes, each beside one that is a tenth as wide, as varied or as long."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.bench import Bench, Case, check_stored
from benchmarks.cases import tables
from benchmarks.cases.sizes import IN_PROPORTION
from benchmarks.inputs import KINDS, spoilt
from benchmarks.rows import BenchError, Row, attempt
from benchmarks.workloads import times_after_start

COLUMNS, WIDE_LINES = 1000, 2000
SERIES, READINGS_A_SERIES = 100_000, 10

_ISO = "%Y-%m-%dT%H:%M:%SZ"


def _wide_file(bench: Bench, columns: int) -> tuple[Path, int]:
    lines, path = bench.inputs.scaled(WIDE_LINES), bench.scratch / tables.FILE
    values = np.random.default_rng(bench.inputs.seed).uniform(0, 9, (lines, columns))
    frame = pl.from_numpy(values, [f"level_{n} (m)" for n in range(columns)], orient="row")
    times = times_after_start(np.arange(lines) * 60, _ISO).rename("time")
    frame.insert_column(0, times).write_csv(path, float_precision=1)
    return path, lines


def _readings(bench: Bench, path: Path, readings: int) -> float:
    with bench.database() as url, bench.service(url) as service:
        seconds = service.drop(path, rows=readings)
        check_stored(url, "series", readings)
        return seconds


def _wide_readings(bench: Bench, one_in: int) -> float:
    path, lines = _wide_file(bench, COLUMNS // one_in)
    pl.read_csv(path).insert_column(1, pl.lit("weir").alias("location")).write_csv(path)
    return _readings(bench, path, lines * COLUMNS // one_in)


def _wide_table(bench: Bench, one_in: int) -> float:
    path, lines = _wide_file(bench, COLUMNS // one_in)
    with bench.database() as url:
        return tables.load(path, bench.home(), url, lines)


def _many_series(bench: Bench, one_in: int) -> float:
    series, path = bench.inputs.scaled(SERIES // one_in), bench.path(".csv")
    step, gauge = np.divmod(np.arange(series * READINGS_A_SERIES), series)
    pl.select(
        time=times_after_start(step * 300, _ISO),
        location="G" + pl.Series(gauge).cast(pl.String),
        variable=pl.lit("level"),
        value=np.random.default_rng(bench.inputs.seed).uniform(0, 4, len(step)),
        unit=pl.lit("m"),
    ).write_csv(path, float_precision=3)
    return _readings(bench, path, len(step))


def _tenfold(work: str, beside: str, seconds: Callable[[int], float]) -> Row:
    ours, theirs = (attempt(partial(seconds, one_in)) for one_in in (1, 10))
    return Row(work, ours, beside, theirs, IN_PROPORTION)


def _wide(bench: Bench) -> Iterator[Row]:
    shape, beside = f"{WIDE_LINES:,} lines of {COLUMNS:,} columns", f"{COLUMNS // 10} columns"
    yield _tenfold(f"{shape}, as readings", beside, partial(_wide_readings, bench))
    yield _tenfold(f"`load` of {shape}", beside, partial(_wide_table, bench))


def _varied(bench: Bench) -> Iterator[Row]:
    work = f"{SERIES:,} series of {READINGS_A_SERIES} readings"
    yield _tenfold(work, f"{SERIES // 10:,} series", partial(_many_series, bench))


def _all_wrong(bench: Bench) -> Iterator[Row]:
    with bench.database() as url, bench.service(url) as service:

        def rejection(kind: str, one_in: int) -> float:
            lines = bench.inputs.lines(kind) // one_in
            path = bench.file(kind, lines)
            path.write_bytes(spoilt(path.read_bytes()))
            seconds = service.drop(path, rows=0, status="rejected")
            if (errors := service.newest()["error_count"]) != lines:
                raise BenchError(f"{errors:,} errors were counted, not {lines:,}")
            return seconds

        for kind in ("track", "series"):
            work = f"{KINDS[kind].label}, every one wrong"
            yield _tenfold(work, "a tenth of the lines", partial(rejection, kind))


WIDE = Case("wide", _wide)
MANY_SERIES = Case("many-series", _varied)
ALL_WRONG = Case("all-wrong", _all_wrong, ("track", "series"))

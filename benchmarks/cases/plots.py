"""A year's plot with 10M readings stored, beside one with a hundredth of that."""

import asyncio
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from benchmarks.bench import STORES, Bench, Case
from benchmarks.cases.job_list import JOBS
from benchmarks.commands import FOREBAY, timed
from benchmarks.rows import BenchError, Row
from forebay.bus.memory import MemoryBus
from forebay.settings import load_settings
from forebay_api.app import create_app
from forebay_cli.assembly import open_runtime

READINGS = 10_000_000
START, YEAR = datetime(2023, 1, 1, tzinfo=UTC), timedelta(days=365)
PEAK = 99.0

_COPIED = (
    "site, file, size, folder_settings, settings, answers, dry_run, received_by, privacy, status,"
    " reported, received_at, changed_at"
)
MORE_JOBS = f"""
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {{}})
INSERT INTO jobs (rank, id, {_COPIED})
SELECT job.rank + n, 'copy' || n, {_COPIED}
FROM (SELECT * FROM jobs ORDER BY rank DESC LIMIT 1) job CROSS JOIN numbers
"""


def write_year(path: Path, location: str, readings: int, seed: int) -> None:
    """A wandering level, with one reading that stands out."""
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=readings).cumsum() / readings**0.5).round(4)
    values[rng.integers(readings)] = PEAK
    step = pl.duration(seconds=pl.int_range(readings) * (YEAR.total_seconds() // readings))
    pl.select(
        time=(START + step).dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        location=pl.lit(location),
        variable=pl.lit("level"),
        value=values,
        unit=pl.lit("m"),
    ).write_csv(path)


async def _first_plot(home: Path, db: str, more_jobs: int) -> float:
    settings = load_settings({"home": home, "db": db})
    async with MemoryBus() as bus, open_runtime(settings, bus) as runtime:
        await runtime.db.execute(MORE_JOBS.format(more_jobs))
        transport = httpx.ASGITransport(create_app(runtime))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            series = (await client.get("/series")).json()["items"][-1]
            started = time.perf_counter()
            reply = await client.get(f"/series/{series['id']}/points")
            seconds = time.perf_counter() - started
    if max(point["value"] for point in reply.json()["points"]) != PEAK:
        raise BenchError("The plot has lost its peak.")
    return seconds


def _plot(bench: Bench, series: int, store: str, one_in: int) -> float:
    home, readings = bench.home(), bench.inputs.scaled(READINGS // one_in // series)
    (files := home / "files").mkdir()
    for n in range(series):
        write_year(files / f"{n}.csv", f"gauge {n}", readings, bench.inputs.seed + n)
    with bench.database(store) as db:
        timed(FOREBAY, "import", files, "--home", home, "--db", db)
        return asyncio.run(_first_plot(home, db, bench.inputs.scaled(JOBS // one_in)))


def _plots(bench: Bench) -> Iterator[Row]:
    for series, store in product((20, 1), STORES):
        ours, theirs = (_plot(bench, series, store, one_in) for one_in in (1, 100))
        work = f"A year's plot, 10M readings in {series} series and {JOBS:,} jobs, {store}"
        yield Row(work, ours, "a hundredth of each", theirs)


PLOTS = Case("plots", _plots)

"""A year's plot with 10M readings stored, beside one with a hundredth of that."""

import asyncio
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from benchmarks.cases import Bench, Case, Seconds, timed
from benchmarks.job_list_cases import JOBS
from benchmarks.service import FOREBAY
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
_MORE_JOBS = f"""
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
        await runtime.db.execute(_MORE_JOBS.format(more_jobs))
        transport = httpx.ASGITransport(create_app(runtime))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            series = (await client.get("/series")).json()["items"][-1]
            started = time.perf_counter()
            reply = await client.get(f"/series/{series['id']}/points")
            seconds = time.perf_counter() - started
    if max(point["value"] for point in reply.json()["points"]) != PEAK:
        raise SystemExit("The plot has lost its peak.")
    return seconds


def _plot(bench: Bench, *, series: int, on_postgres: bool) -> Seconds:
    def with_one_in(share: int) -> float:
        home = bench.scratch / str(share)
        (files := home / "files").mkdir(parents=True)
        for n in range(series):
            write_year(
                files / f"{n}.csv", f"gauge {n}", READINGS // share // series, bench.seed + n
            )
        with bench.database() as url:
            db = url if on_postgres else str(home / "forebay.db")
            timed(FOREBAY, "import", files, "--home", home, "--db", db)
            return asyncio.run(_first_plot(home, db, JOBS // share - series))

    return with_one_in(1), with_one_in(100)


PLOT_CASES = [
    Case(
        f"A year's plot, {READINGS:,} readings in {series} series and {JOBS:,} jobs, {store}",
        "a hundredth of each",
        partial(_plot, series=series, on_postgres=store == "PostgreSQL"),
    )
    for series in (20, 1)
    for store in ("PostgreSQL", "SQLite")
]

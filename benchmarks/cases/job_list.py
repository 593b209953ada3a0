"""The slowest way to list jobs, in a large ledger and in one of a tenth the size."""

import asyncio
import time
from collections.abc import Iterator

import httpx

from benchmarks.bench import STORES, Bench, Case
from benchmarks.cases.sizes import IN_PROPORTION
from benchmarks.rows import Row
from benchmarks.stores import is_postgres
from forebay.bus.memory import MemoryBus
from forebay.settings import load_settings
from forebay.tokens import digest_of
from forebay_api.app import create_app
from forebay_cli.assembly import open_runtime

JOBS = 100_000
TOKENS = [{"name": one, "sha256": digest_of(one), "privacy": one} for one in ("all", "public")]
#: Searches that find nothing have to look at every job.
ADDRESSES = (
    "/jobs",
    "/jobs?attention_first=true",
    "/jobs?status=rejected&status=failed&folder=folder-3",
    "/jobs?folder=nowhere",
    "/jobs?until=2000-01-01",
    "/jobs?search=nothing&attention_first=true",
    "/jobs?search=abcdef012&attention_first=true",
    "/jobs/summary",
)
_FILL = """
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
INSERT INTO jobs (rank, id, site, origin, folder, file, sha256, size, folder_settings, settings,
    answers, dry_run, received_by, privacy, status, reported, received_at, changed_at, remarks)
SELECT n, 'f' || n, 'site', '/drop/' || n, 'folder-' || (n % 7),
    'stations/north/gauge-' || n || '.csv', n || '{digits}', 1000, '{{}}', '{{}}', '{{}}', FALSE,
    'watcher', CASE n % 3 WHEN 0 THEN 'Public' ELSE 'Private' END,
    CASE n % 50 WHEN 0 THEN 'rejected' ELSE 'committed' END, TRUE, $1, $1, $2
FROM numbers
"""
#: Brings a row to the width of a real one.
_REMARKS = f'{{"warnings": [{{"rule": "note", "message": "{"x" * 500}"}}]}}'


async def _slowest(bench: Bench, db: str, count: int) -> float:
    settings = load_settings({"home": bench.home(), "db": db, "tokens": TOKENS})
    async with MemoryBus() as bus, open_runtime(settings, bus) as runtime:
        sql = _FILL.format(count=count, digits="0" * 58)
        await runtime.db.execute(sql, await runtime.db.now(), _REMARKS)
        if is_postgres(db):
            await runtime.db.execute("ANALYZE jobs")
        transport, seconds = httpx.ASGITransport(create_app(runtime)), []
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            (await client.get("/session")).raise_for_status()
            for token in TOKENS:
                client.headers["Authorization"] = f"Bearer {token['name']}"
                for address in ADDRESSES:
                    started = time.perf_counter()
                    (await client.get(address)).raise_for_status()
                    seconds.append(time.perf_counter() - started)
    return max(seconds)


def _job_list(bench: Bench) -> Iterator[Row]:
    def with_jobs(store: str, count: int) -> float:
        with bench.database(store) as db:
            return asyncio.run(_slowest(bench, db, bench.inputs.scaled(count)))

    for store in STORES:
        work = f"The job list's slowest filter, search or summary, {JOBS:,} jobs, {store}"
        ours, theirs = with_jobs(store, JOBS), with_jobs(store, JOBS // 10)
        yield Row(work, ours, f"{JOBS // 10:,} jobs", theirs, IN_PROPORTION)


JOB_LIST = Case("job-list", _job_list)

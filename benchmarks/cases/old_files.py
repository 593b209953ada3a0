"""A watched folder that holds 100,000 files which were taken long ago."""

import csv
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Case
from benchmarks.cases.plots import MORE_JOBS
from benchmarks.cases.sizes import compared, dropped
from benchmarks.cases.small_files import seconds_once_settled
from benchmarks.inputs import KINDS
from benchmarks.rows import Row, Target
from benchmarks.stores import check_rows, execute
from benchmarks.usage import cost_of, cpu_seconds
from forebay.ledger.entry import as_origin
from forebay_watcher.scan import signature_of

FILES = 100_000
#: Long enough for a scan, and the pause that follows it.
IDLE_SECONDS = 40


def _fill(bench: Bench, url: str, home: Path, files: int) -> None:
    """The ledger is written directly, since taking them all would take many minutes."""
    with bench.service(url, home=home):
        site = execute(url, "SELECT site FROM forebay.jobs LIMIT 1").strip()
    with (seen := bench.path()).open("w", newline="") as file:
        for number in range(1, files + 1):
            (path := home.resolve() / "inbox" / f"old-{number}.csv").write_text("old\n")
            row = site, as_origin(str(path)), signature_of(path.stat()), f"copy{number}"
            csv.writer(file).writerow(row)
    execute(
        url,
        "SET search_path = forebay",
        MORE_JOBS.format(files),
        "SELECT setval(pg_get_serial_sequence('jobs', 'rank'), max(rank)) FROM jobs",
        f"\\copy seen_files (site, origin, signature, job_id) FROM '{seen}' CSV",
        "VACUUM ANALYZE",
    )


def _old_files(bench: Bench) -> Iterator[Row]:
    where, home = f"a folder of {FILES:,} old files", bench.home()
    with bench.database() as url:
        usual = dropped(bench, url, bench.home(), "series", range(1))
    with bench.database() as url:
        _fill(bench, url, home, bench.inputs.scaled(FILES))
        with bench.service(url, home=home) as service:
            check_rows(url, "jobs WHERE file LIKE 'old-%'", 0)
            pids, seconds = (service.pid, bench.postgres_pid), bench.inputs.scaled(IDLE_SECONDS)
            before = sum(map(cpu_seconds, pids))
            time.sleep(seconds)
            share = 100 * (sum(map(cpu_seconds, pids)) - before) / seconds
            under = Target(1, inclusive=False)
            yield Row(f"Idle CPU with {where}", share, "allowed, of one core", 5, under, unit="%")
            small = seconds_once_settled(bench, service, "track")
            work = f"One small file into {where}, from being settled"
            yield Row(work, small, "the time allowed in an empty one", 0.25)
            path, rows = bench.file("series"), bench.inputs.lines("series")
            ours = cost_of(partial(service.drop, path, rows=rows))
    yield from compared(f"{KINDS['series'].label}, into {where}", ours, "an empty folder", usual)


OLD_FILES = Case("old-files", _old_files, ("track", "series"))

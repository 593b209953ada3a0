"""Prints the CPU seconds that each service, PostgreSQL and Kafka spend. It reads Linux's /proc."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import usage
from benchmarks.bench import Bench
from benchmarks.cluster import cluster
from benchmarks.inputs import SMALL_LINES, Inputs
from deploy.throwaway.kafka import Kafka
from deploy.throwaway.postgres import Postgres

ROWS, SMALL_FILES, IDLE_SECONDS = 1_000_000, 200, 5


def cpu_seconds(roots: dict[str, int]) -> dict[str, float]:
    return {name: usage.cpu_seconds(pid) for name, pid in roots.items()}


def rate_and_time(roots: dict[str, int], work: Callable[[], object]) -> tuple[list[float], float]:
    before, started = cpu_seconds(roots), time.monotonic()
    work()
    took = time.monotonic() - started
    return [(after - before[name]) / took for name, after in cpu_seconds(roots).items()], took


def print_costs(bench: Bench, kafka: Kafka) -> None:
    def small(count: int, name: str) -> list[Path]:
        return [bench.new_file("series", SMALL_LINES, f"{name}{n:04d}.csv") for n in range(count)]

    with bench.database() as url, cluster(bench.scratch / "home", url, kafka.hosts) as running:
        assert kafka.pid
        roots = running.pids | {"PostgreSQL": bench.postgres_pid, "Kafka": kafka.pid}
        del roots["api"]  # All that it does here is answer this benchmark.
        drop = running.service.drop
        drop(bench.new_file("track", SMALL_LINES, "a.rep"), *small(20, "warm-up"))
        idle, _ = rate_and_time(roots, partial(time.sleep, IDLE_SECONDS))
        print(f"| CPU seconds | {' | '.join(roots)} | All |\n|---|{'--:|' * (len(roots) + 1)}")
        print_row("Idle, a minute", [60 * rate for rate in idle])
        for name, scale, paths in (
            ("1M REP lines", 1, [bench.new_file("track", ROWS, "track.rep")]),
            ("1M readings in 100 series", 1, [bench.new_file("series", ROWS, "series.csv")]),
            (f"1,000 files of {SMALL_LINES} readings", 1000 / SMALL_FILES, small(SMALL_FILES, "")),
        ):
            rates, took = rate_and_time(roots, partial(drop, *paths))
            beyond_idle = (max(rate - rest, 0) for rate, rest in zip(rates, idle, strict=True))
            print_row(name, [scale * took * rate for rate in beyond_idle])


def print_row(name: str, seconds: list[float]) -> None:
    cells = " | ".join(f"{one:.1f}" for one in (*seconds, sum(seconds)))
    print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    with Postgres.create() as db, Kafka.create() as broker, tempfile.TemporaryDirectory() as folder:
        print_costs(Bench(db, Inputs(Path(folder), seed=0, scale=1), Path(folder)), broker)

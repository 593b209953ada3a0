"""Two parsers of one worker each, beside one, on a plug-in that is bound by the processor."""

import shutil
import sys
from pathlib import Path

from benchmarks.cases import Bench, Case, Seconds
from benchmarks.cluster import cluster
from deploy.throwaway.kafka import Kafka

FILES, LINES = 40, 200
WARM_UP_FILES = 6


def seconds_with(bench: Bench, kafka: str, parsers: int, files: int) -> float:
    home = bench.scratch / f"home-{parsers}"
    (home / "plugins").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("costly_importer.py"), home / "plugins")
    paths = [bench.file("series", LINES, f"{n:03d}.costly") for n in range(WARM_UP_FILES + files)]
    single = {"FOREBAY_WORKERS": "1", "POLARS_MAX_THREADS": "1", "FOREBAY_LOG_LEVEL": "debug"}
    with bench.database() as url, cluster(home, url, kafka, parsers, **single) as running:
        running.service.drop(*paths[:WARM_UP_FILES])
        seconds = running.service.drop(*paths[WARM_UP_FILES:])
    shares = [log.read_text().count("began parsing") for log in sorted(home.glob("parser *.log"))]
    print(f"Files by parser, with those to warm up: {shares}", file=sys.stderr)
    return seconds


def two_parsers(bench: Bench, files: int = FILES) -> Seconds:
    with Kafka.create() as kafka:
        two, one = (seconds_with(bench, kafka.hosts, parsers, files) for parsers in (2, 1))
    return two, one


SCALING_CASES = [Case(f"{FILES} CPU-bound files, two parsers", "one parser", two_parsers)]

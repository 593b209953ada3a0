"""Two parsers of one worker each, beside one, on a plug-in that is bound by the processor."""

import sys
from collections.abc import Iterator

from benchmarks.bench import Bench, Case
from benchmarks.cluster import cluster
from benchmarks.rows import Row
from deploy.throwaway.kafka import Kafka

FILES, LINES = 40, 200
WARM_UP_FILES = 6


def seconds_with(bench: Bench, kafka: str, parsers: int, files: int) -> float:
    home = bench.home("costly_importer.py")
    names = (f"{n:03d}.costly" for n in range(WARM_UP_FILES + files))
    paths = [bench.new_file("series", LINES, name) for name in names]
    single = {"FOREBAY_WORKERS": "1", "POLARS_MAX_THREADS": "1", "FOREBAY_LOG_LEVEL": "debug"}
    with bench.database() as url, cluster(home, url, kafka, parsers, **single) as running:
        running.service.drop(*paths[:WARM_UP_FILES])
        seconds = running.service.drop(*paths[WARM_UP_FILES:])
    shares = [log.read_text().count("began parsing") for log in sorted(home.glob("parser *.log"))]
    print(f"Files by parser, with those to warm up: {shares}", file=sys.stderr)
    return seconds


def _two_parsers(bench: Bench) -> Iterator[Row]:
    files = bench.inputs.scaled(FILES)
    with Kafka.create() as kafka:
        two, one = (seconds_with(bench, kafka.hosts, parsers, files) for parsers in (2, 1))
    yield Row(f"{FILES} CPU-bound files, two parsers", two, "one parser", one)


TWO_PARSERS = Case("parsers", _two_parsers)

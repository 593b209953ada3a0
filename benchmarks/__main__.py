"""Times Forebay beside the database's own tools, in one run."""

import argparse
import os
import platform
import secrets
import statistics
import tempfile
from pathlib import Path

from benchmarks.cases import CASES, Bench
from benchmarks.graph_cases import GRAPH_CASES
from benchmarks.job_list_cases import JOB_LIST_CASES
from benchmarks.output_cases import EXPORT_CASES
from benchmarks.plot_cases import PLOT_CASES
from benchmarks.scaling_cases import SCALING_CASES
from benchmarks.table_cases import TABLE_CASES
from deploy.throwaway.postgres import Postgres


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the cases whose name has one of these words")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, {platform.machine()}; medians of {options.runs} runs\n")
    print("| Work | Forebay, s | Beside | s | Ratio |\n|---|--:|---|--:|--:|")
    with Postgres.create() as postgres:
        for case in [
            *CASES,
            *TABLE_CASES,
            *GRAPH_CASES,
            *JOB_LIST_CASES,
            *PLOT_CASES,
            *EXPORT_CASES,
            *SCALING_CASES,
        ]:
            if options.only and not any(word in case.name for word in options.only):
                continue
            runs = []
            for _ in range(options.runs):
                with tempfile.TemporaryDirectory() as scratch:
                    runs.append(case.run(Bench(postgres, Path(scratch), secrets.randbelow(2**31))))
            ours, theirs = (statistics.median(seconds) for seconds in zip(*runs, strict=True))
            row = f"{case.name} | {ours:.2f} | {case.beside} | {theirs:.2f} | {ours / theirs:.2f}"
            print(f"| {row} |", flush=True)


main()

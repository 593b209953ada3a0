"""Prints a Markdown table of Forebay beside its peers and the database's floor."""

import argparse
import os
import platform
import secrets
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import peers
from benchmarks.bench import Bench, Case
from benchmarks.cases import GROUPS
from benchmarks.inputs import Inputs
from benchmarks.rows import HEADER
from benchmarks.running import rows_of
from deploy.throwaway.postgres import Postgres


def parse_options() -> argparse.Namespace:
    listing = "\n".join(
        f"{group.name} (runs: {group.runs}): {' '.join(case.name for case in group.cases)}"
        for group in GROUPS
    )
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=listing,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", help="the groups and cases to run (default: all)")
    add("--runs", type=int, help="in place of each group's own number")
    add("--scale", type=float, default=1, help="a share of every size, to try the cases quickly")
    add("--limit", type=int, default=300, help="seconds after which a run of a case is given up")
    add("--generator", type=Path, help="a Python script that takes KIND LINES PATH SEED")
    options = parser.parse_args()
    known = {one for group in GROUPS for case in group.cases for one in (group.name, case.name)}
    if unknown := set(options.names) - known:
        parser.error(f"no group or case is called {min(unknown)}. There are:\n{listing}")
    if options.generator and not options.generator.is_file():
        parser.error(f"{options.generator} is not a file")
    if options.scale < 0.01 or options.limit < 1 or (options.runs is not None and options.runs < 1):
        parser.error("--scale must be at least 0.01, and --runs and --limit at least 1")
    return options


def generate_inputs(chosen: list[tuple[Case, int]], benches: list[Bench]) -> None:
    """All at once, since nothing may run beside a measurement."""
    wanted = {(kind, run) for case, runs in chosen for kind in case.kinds for run in range(runs)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda one: benches[one[1]].inputs.generated(one[0]), sorted(wanted)))


def main() -> None:
    options = parse_options()
    chosen = [
        (case, options.runs or group.runs)
        for group in GROUPS
        for case in group.cases
        if not options.names or {group.name, case.name} & set(options.names)
    ]
    # So that the servers are stopped then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    peers.install()
    with Postgres.create() as postgres, tempfile.TemporaryDirectory() as temporary:
        benches = []
        for run in range(max(runs for _, runs in chosen)):
            (folder := Path(temporary, str(run))).mkdir()
            inputs = Inputs(folder, secrets.randbelow(2**31), options.scale, options.generator)
            benches.append(Bench(postgres, inputs, folder / "scratch", is_first=run == 0))
        seeds = ", ".join(str(bench.inputs.seed) for bench in benches)
        sizes = "" if options.scale == 1 else f"; at {options.scale} of the sizes named"
        print(f"{os.cpu_count()} cores, {platform.machine()}; seeds {seeds}{sizes}\n")
        print(HEADER, flush=True)
        generate_inputs(chosen, benches)
        for case, runs in chosen:
            started = time.monotonic()
            print(*rows_of(case, benches[:runs], options.limit), sep="\n", flush=True)
            print(f"({case.name} took {time.monotonic() - started:.0f} s)", file=sys.stderr)


main()

"""Feeds the same files to a calm Forebay and to one that is killed, frozen and cut off."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from deploy.throwaway.kafka import Kafka
from deploy.throwaway.postgres import Postgres
from tests.chaos.checks import differences
from tests.chaos.feed import make_feed
from tests.chaos.run import run

MODES = ("distributed", "embedded")


def listed(counts):
    return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()))


def passes(name, result, calm):
    faults, rows = result.faults, {kind: one.total() for kind, one in result.outcome.items()}
    statuses = Counter(job[2] for job in result.outcome["jobs"].elements())
    print(f"\n{name}: {result.seconds:.0f} seconds, {result.polls:,} polls")
    print(f"  {listed(rows)}\n  {listed(statuses)}")
    print(f"  {faults.struck.total()} faults, of which {faults.hits.total()} hit work in hand")
    for kind, count in sorted(faults.struck.items()):
        print(f"    {kind:26}{count:4}{faults.hits[kind]:4}")
    problems = [*result.problems, *differences(calm.outcome, result.outcome)]
    print(*(f"  FAILED: {problem}" for problem in problems or ()), sep="\n", flush=True)
    return not problems


async def all_pass(options, folder):
    feed = make_feed(options.seed, options.files)
    print(f"Seed {options.seed}, {options.files} files: {listed(feed.stories)}", flush=True)
    calm = await run(folder / "calm", feed)
    verdicts = [passes("calm", calm, calm)]
    storm = {"seed": options.seed, "faults": options.faults}
    for mode in [options.mode] if options.mode else MODES:
        if mode == "embedded":
            result = await run(folder / mode, feed, **storm)
        else:
            with Postgres.create() as postgres, Kafka.create() as kafka:
                result = await run(folder / mode, feed, **storm, postgres=postgres, kafka=kafka)
        verdicts.append(passes(mode, result, calm))
    return all(verdicts)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="fixes the files and the faults")
    parser.add_argument("--files", type=int, default=500)
    parser.add_argument("--faults", type=int, default=100, help="in each mode")
    parser.add_argument("--mode", choices=MODES, help="by default, both")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="forebay-chaos-"))
    print(f"Homes and logs are in {folder}, and stay there if the run fails.")
    if not asyncio.run(all_pass(options, folder)):
        sys.exit(f"Failed. See {folder}")
    shutil.rmtree(folder)
    print("Passed.")


main()

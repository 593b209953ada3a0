"""Runs and times other processes."""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.rows import BenchError

FOREBAY = str(Path(sys.executable).with_name("forebay"))


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise BenchError(done.stderr or done.stdout or f"exit code {done.returncode}")
    return done.stdout


def timed(*command: str | Path) -> float:
    # What earlier steps left unwritten would otherwise be charged to this one.
    os.sync()
    started = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - started

"""A running Forebay, timed from a complete file to its committed job."""

import contextlib
import os
import re
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import Any

import httpx

from benchmarks.commands import FOREBAY
from benchmarks.rows import BenchError
from forebay.settings import Settings

POLL_SECONDS = 0.2
STOP_SECONDS = 20
SETTLE_SECONDS: float = Settings.model_fields["settle_seconds"].default
SETTINGS = """[[folders]]
name = "inbox"
timezone = "UTC"
platform = "BENCH"
year = 2021
month = 3
"""

_ON_ITS_WAY = ["received", "parsing", "validating", "writing"]

Job = dict[str, Any]


@dataclass
class Service:
    home: Path
    client: httpx.Client
    pid: int

    def drop(self, *paths: Path, rows: int | None = None, status: str = "committed") -> float:
        """Seconds from moving the files in to the last commit, the settling time included."""
        os.sync()
        before = self.newest()
        started = time.time()
        for path in paths:
            path.rename(self.home / "inbox" / path.name)
        return self._ending(before, len(paths), rows, status) - started

    def upload(self, path: Path, rows: int) -> float:
        os.sync()
        before = self.newest()
        started = time.time()
        with path.open("rb") as file:
            self.client.post("/files", files={"file": file}).raise_for_status()
        return self._ending(before, 1, rows, "committed") - started

    def get(self, address: str, **wanted: Any) -> Any:
        return self.client.get(address, params=wanted).raise_for_status().json()

    def newest(self) -> Job:
        return next(iter(self.get("/jobs", limit=1)["items"]), {})

    def _jobs_after(self, before: Job, most: int) -> list[Job]:
        jobs: list[Job] = []
        wanted = {"limit": min(most, 1000)}
        while len(jobs) < most:
            page = self.get("/jobs", **wanted)
            new = list(takewhile(lambda job: job["id"] != before.get("id"), page["items"]))
            jobs += new
            if len(new) < len(page["items"]) or not page["next"]:
                break
            wanted["cursor"] = page["next"]
        return jobs

    def _ending(self, before: Job, files: int, rows: int | None, status: str) -> float:
        """Polling is slow, to take no time from the work. The jobs say when they ended."""
        unfinished_at = 0.0
        while True:
            time.sleep(POLL_SECONDS)
            asked_at = time.time()
            if not self.get("/jobs", status=_ON_ITS_WAY, limit=1)["items"]:
                jobs = self._jobs_after(before, files)
                if len(jobs) >= files and all(job["status"] not in _ON_ITS_WAY for job in jobs):
                    break
            else:
                unfinished_at = asked_at
        for job in jobs:
            if job["status"] != status:
                why = (job["errors"] + job["questions"])[:1]
                raise BenchError(f"{job['file']} is {job['status']}: {why}")
        stored = sum(sum(job["counts"].values()) for job in jobs)
        if rows is not None and stored != rows:
            raise BenchError(f"{stored:,} rows were stored, not {rows:,}")
        # A job is stamped before its commit, so a slow commit shows only in the polling.
        stamps = (datetime.fromisoformat(job["ended_at"]).timestamp() for job in jobs)
        return max(unfinished_at, *stamps)


def logged(process: subprocess.Popen[bytes], log: Path, pattern: str) -> str:
    while not (found := re.search(pattern, log.read_text())):
        if process.poll() is not None:
            raise BenchError(log.read_text())
        time.sleep(0.05)
    return found[0]


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(STOP_SECONDS)
    process.kill()


@contextlib.contextmanager
def running(home: Path, db: str, *options: str) -> Iterator[Service]:
    (home / "inbox").mkdir(parents=True, exist_ok=True)
    (home / "forebay.toml").write_text(SETTINGS)
    log = home / "log"
    command = [FOREBAY, "run", "--home", str(home), "--db", db, "--port", "0", *options]
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
        try:
            address = logged(process, log, r"http://\S+")
            with httpx.Client(base_url=address, timeout=600) as client:
                yield Service(home, client, process.pid)
        finally:
            stop(process)

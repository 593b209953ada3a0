"""A running Forebay, timed from a complete file to its committed job."""

import contextlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx

FOREBAY = str(Path(sys.executable).with_name("forebay"))
POLL_SECONDS = 0.25
SETTINGS = """[[folders]]
name = "inbox"
timezone = "UTC"
platform = "BENCH"
year = 2021
month = 3
"""


class Service:
    def __init__(self, home: Path, client: httpx.Client) -> None:
        self._inbox = home / "inbox"
        self._client = client

    def drop(self, *paths: Path, rows: int | None = None) -> float:
        """Seconds from moving the files in to the last commit, the settling time included."""
        # What earlier steps left unwritten would otherwise be charged to this one.
        os.sync()
        before = self._newest()
        started = time.time()
        for path in paths:
            path.rename(self._inbox / path.name)
        return self._seconds_until_committed(started, before, paths[-1].name, rows)

    def upload(self, path: Path, rows: int) -> float:
        os.sync()
        before = self._newest()
        started = time.time()
        with path.open("rb") as file:
            self._client.post("/files", files={"file": file}).raise_for_status()
        return self._seconds_until_committed(started, before, path.name, rows)

    def source(self, line: int) -> float:
        """Seconds to open the newest job's highlighted source at a line."""
        address, started = f"/jobs/{self._newest()['id']}/source", time.perf_counter()
        if "<mark" not in self._client.get(address, params={"line": line}).text:
            raise SystemExit(f"Nothing is highlighted near line {line}.")
        return time.perf_counter() - started

    def _newest(self) -> dict[str, Any]:
        return next(iter(self._jobs(limit=1)), {})

    def _jobs(self, **wanted: Any) -> list[dict[str, Any]]:
        jobs: list[dict[str, Any]] = self._client.get("/jobs", params=wanted).json()["items"]
        return jobs

    def _seconds_until_committed(
        self, started: float, before: dict[str, Any], last_name: str, rows: int | None
    ) -> float:
        # Polling is slow, to take no time from the work. The job says when it ended.
        on_its_way = ["received", "parsing", "validating", "writing"]
        while (
            (job := self._newest()).get("id") == before.get("id")
            or job["file"] != last_name
            or self._jobs(status=on_its_way, limit=1)
        ):
            time.sleep(POLL_SECONDS)
        jobs = self._jobs(limit=1000)
        if any(job["status"] not in ("committed", "superseded") for job in jobs):
            raise SystemExit(f"Not everything was committed: {jobs[0]}")
        if rows is not None and sum(jobs[0]["counts"].values()) != rows:
            raise SystemExit(f"Expected {rows} rows: {jobs[0]}")
        return max(datetime.fromisoformat(job["ended_at"]).timestamp() for job in jobs) - started


def logged(process: subprocess.Popen[bytes], log: Path, pattern: str) -> str:
    while not (found := re.search(pattern, log.read_text())):
        if process.poll() is not None:
            raise SystemExit(log.read_text())
        time.sleep(0.05)
    return found[0]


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
                yield Service(home, client)
        finally:
            process.terminate()

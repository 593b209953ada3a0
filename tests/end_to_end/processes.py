"""The `forebay` command, run as users run it."""

import asyncio
import contextlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx

from forebay.settings import load_settings
from forebay_cli.assembly import open_database
from tests.harness import until

FOREBAY = str(Path(sys.executable).with_name("forebay"))


class Installation:
    """A home and a database, with the processes that a test has started on them."""

    def __init__(self, home, db, **settings):
        self.home, self.db, self.inbox = home, db, home / "inbox"
        self.inbox.mkdir(parents=True)
        settings = {"home": home, "db": db, "port": 0, "lease_seconds": 3, **settings}
        self.variables = {f"FOREBAY_{key.upper()}": str(value) for key, value in settings.items()}
        self.processes = []

    def command(self, *arguments):
        return subprocess.run(
            [FOREBAY, *map(str, arguments)],
            env=os.environ | self.variables,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def jobs_from(self, *arguments):
        return [json.loads(line) for line in self.command(*arguments, "--json").stdout.splitlines()]

    def start(self, *arguments):
        log = self.home / f"{len(self.processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [FOREBAY, *map(str, arguments)],
                env=os.environ | self.variables,
                stdout=output,
                stderr=output,
            )
        process.log = log
        self.processes.append(process)
        return process

    def drop(self, name, content, folder="inbox"):
        draft = self.home / folder / f"{name}.part"
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        return draft.rename(draft.with_name(name))

    async def logged(self, process, pattern):
        async def search():
            assert process.poll() is None, process.log.read_text()
            return re.search(pattern, process.log.read_text())

        return await until(search)

    async def client_of(self, process):
        return httpx.AsyncClient(base_url=(await self.logged(process, r"http://\S+"))[0])

    def database(self):
        return open_database(load_settings({"home": self.home, "db": self.db}))

    def __enter__(self):
        return self

    def kill_all(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def __exit__(self, *_):
        self.kill_all()
        for process in self.processes:
            assert "Traceback" not in (log := process.log.read_text()), log


async def ended_jobs(db, count):
    """(file, status) of all jobs, oldest first, once that many have been reported."""

    async def all_ended():
        jobs = await db.read("SELECT file, status, reported FROM jobs ORDER BY rank")
        done = len(jobs) >= count and all(job["reported"] for job in jobs)
        return done and [(job["file"], job["status"]) for job in jobs]

    return await until(all_ended, seconds=120)


async def state_count(db):
    return (await db.read("SELECT count(*) AS n FROM states"))[0]["n"]


async def reaches(db, status):
    """Until a worker holds a job at `status`, and is well into its work."""

    async def is_held():
        return await db.read("SELECT 1 FROM jobs WHERE status = $1 AND owner IS NOT NULL", status)

    await until(is_held)
    await asyncio.sleep(0.15 if status == "writing" else 0)


@contextlib.asynccontextmanager
async def never_partial(db, whole):
    """Fails if a reader ever sees some of the states but not all."""
    counts = set()

    async def keep_reading():
        while True:
            counts.add(await state_count(db))
            await asyncio.sleep(0.1)

    reading = asyncio.create_task(keep_reading())
    yield
    reading.cancel()
    await asyncio.wait([reading])
    assert counts and counts <= {0, whole}

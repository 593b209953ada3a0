"""One run of a feed through real processes, calm or with faults."""

import asyncio
import contextlib
import secrets
import time
from dataclasses import dataclass, field

import httpx

from forebay.errors import OutageError
from tests.chaos import checks
from tests.chaos.faults import DISTRIBUTED, EMBEDDED, Faults
from tests.chaos.feed import SETTINGS, TABLES
from tests.chaos.victims import LEASE_SECONDS, Server, Service
from tests.end_to_end.processes import Installation

SERVICES = ("watcher", "parser", "parser", "validator", "writer", "writer", "api")
#: With no job moving for this long, the run is stuck.
STUCK_SECONDS = 90
MOST_WAVES_BEHIND, MOST_OPEN_JOBS = 3, 60
TIMINGS = {"lease_seconds": LEASE_SECONDS, "settle_seconds": 0.1, "scan_seconds": 0.5}


@dataclass
class Result:
    faults: Faults
    outcome: dict = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    polls: int = 0
    seconds: float = 0


async def run(home, feed, *, seed=0, faults=0, postgres=None, kafka=None):
    """Embedded on SQLite, unless the two servers are given. They must be throwaway ones."""
    settings = {**TIMINGS, "workers": 2, "log_format": "json", "log_level": "debug"}
    target = str(home / "forebay.db")
    if postgres:
        target = postgres.url_of(postgres.create_database())
        settings |= {"kafka": kafka.hosts, "topic_prefix": f"{secrets.token_hex(4)}."}
    site = Installation(home, target, **settings)
    (home / TABLES).mkdir()
    (home / "forebay.toml").write_text(SETTINGS)
    async with site.database() as db:
        try:
            if postgres:
                services = [Service(site, "service", name) for name in SERVICES]
                servers = [Server("postgres", postgres, services), Server("kafka", kafka, services)]
            else:
                services, servers = [Service(site, "run")], []
            running = _Run(site, db, feed, services)
            menu = DISTRIBUTED if postgres else EMBEDDED
            return await running.under(
                Faults(seed, faults, menu, services + servers, running.intake)
            )
        finally:
            site.kill_all()


class _Run:
    def __init__(self, site, db, feed, services):
        self._site, self._db, self._feed, self._services = site, db, feed, services
        self._is_dropping = False
        self._uploads = self._waves_dropped = 0

    def intake(self, victim):
        return {"watcher": self._is_dropping, "api": self._uploads}.get(victim.name)

    async def under(self, faults):
        result, started = Result(faults), time.monotonic()
        reader = checks.Reader(self._db, self._feed.wholes)
        for service in self._services:
            await service.started()
        try:
            async with asyncio.TaskGroup() as group:
                polling = group.create_task(reader.keep_polling())
                striking = group.create_task(faults.strike_all(self._caught_up))
                await self._drop_all(faults)
                await striking
                await self._until("SELECT count(*) = 0 AS done FROM jobs WHERE NOT reported")
                polling.cancel()
            async with asyncio.timeout(STUCK_SECONDS):
                while checks.batches_of(self._site):
                    await asyncio.sleep(0.1)
        except* TimeoutError:
            result.problems.append("The run got stuck.")
        await reader.poll()
        result.seconds, result.polls = time.monotonic() - started, reader.polls
        result.outcome = await checks.outcome(self._db)
        result.problems += sorted(reader.problems) + reader.files_never_seen()
        result.problems += [one async for one in checks.loose_ends(self._db, self._site)]
        return result

    async def _caught_up(self, share):
        while self._waves_dropped + MOST_WAVES_BEHIND < share * len(self._feed.waves):
            await asyncio.sleep(0.05)
        await self._until(
            f"SELECT count(*) <= {MOST_OPEN_JOBS} AS done FROM jobs WHERE NOT reported", 0.25
        )

    async def _drop_all(self, faults):
        dropped, waves = 0, self._feed.waves
        async with asyncio.TaskGroup() as uploading:
            for number, wave in enumerate(waves):
                # The feed lasts as long as the faults do.
                while faults.share_begun < (number + 1) / len(waves):
                    await asyncio.sleep(0.05)
                for drop in wave:
                    if drop.folder:
                        self._site.drop(drop.name, drop.content, drop.folder)
                        dropped += 1
                    else:
                        uploading.create_task(self._upload(drop))
                self._is_dropping, self._waves_dropped = True, number + 1
                await self._until(
                    f"SELECT count(*) >= {dropped} AS done FROM jobs"
                    " WHERE origin IS NOT NULL AND parent_id IS NULL"
                )
                self._is_dropping = False

    async def _upload(self, drop):
        """Again and again until it is accepted, as a client must."""
        api = self._services[-1]
        async with asyncio.timeout(4 * STUCK_SECONDS), httpx.AsyncClient(trust_env=False) as client:
            while True:
                await api.started()
                self._uploads += 1
                try:
                    with contextlib.suppress(httpx.TransportError):
                        files = {"file": (drop.name, drop.content)}
                        answer = await client.post(f"{api.address}/files", files=files, timeout=30)
                        if answer.status_code == 202:
                            return
                        assert answer.status_code == 503, answer.text
                finally:
                    self._uploads -= 1
                await asyncio.sleep(0.5)

    async def _until(self, sql, pause=0.05):
        last_change = None
        async with asyncio.timeout(STUCK_SECONDS) as patience:
            while True:
                for service in self._services:
                    service.check_alive()
                with contextlib.suppress(OutageError):
                    if (await self._db.read(sql))[0]["done"]:
                        return
                    change = await self._db.read("SELECT count(*) FROM jobs WHERE reported")
                    if change != last_change:
                        last_change = change
                        patience.reschedule(asyncio.get_running_loop().time() + STUCK_SECONDS)
                await asyncio.sleep(pause)

"""Forebay within the test's own event loop, on either store."""

import asyncio
import contextlib
import io
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from forebay.bus.memory import MemoryBus
from forebay.file_settings import check_file_settings
from forebay.jobs import printable
from forebay.ledger import resume, revising
from forebay.ledger.arrival import Arrival
from forebay.ledger.intake import receive
from forebay.ledger.queries import JobFilter, find_entry, list_jobs
from forebay.settings import load_settings
from forebay.sweep import Sweep
from forebay_cli import assembly

START = datetime(2024, 5, 1, tzinfo=UTC)


def instant(stored):
    return datetime.fromisoformat(stored) if isinstance(stored, str) else stored


def minute_of(stored):
    return (instant(stored) - START) // timedelta(minutes=1)


def gauge(*readings, location="weir", unit="m"):
    """A table of (minute, value) readings."""
    return "time,location,variable,value,unit\n" + gauge_lines(
        *readings, location=location, unit=unit
    )


def gauge_lines(*readings, location="weir", unit="m"):
    return "".join(
        f"{START + timedelta(minutes=minute):%Y-%m-%dT%H:%MZ},{location},level,{value},{unit}\n"
        for minute, value in readings
    )


def track(*fixes, platform="HERON"):
    """REP states of a vessel at rest, as (minute, depth)."""
    return "".join(
        f"{START + timedelta(minutes=minute):%y%m%d %H%M%S} {platform} @C"
        f" 50 10 00.00 N 001 20 00.00 W 90.0 0.0 {depth}\n"
        for minute, depth in fixes
    )


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not (result := await condition()):
            await asyncio.sleep(0.01)
    return result


async def idle(forebay):
    async def is_idle():
        return not await forebay.db.read("SELECT 1 FROM jobs WHERE NOT reported LIMIT 1")

    await until(is_idle)


class Forebay:
    def __init__(self, runtime):
        self.runtime = runtime
        self.db = runtime.db
        self.settings = runtime.settings

    async def receive(
        self, name, content, *, folder=None, dry_run=False, companions=None, **settings
    ):
        def snapshot(data):
            data = data.encode() if isinstance(data, str) else data
            return self.runtime.blobs.snapshot(io.BytesIO(data))

        beside = {one: snapshot(data) for one, data in (companions or {}).items()}
        arrival = Arrival(
            name,
            origin=printable(f"/drop/{name}"),
            folder=self.settings.folder(folder) if folder else None,
            settings=check_file_settings(settings),
            dry_run=dry_run,
        )
        entry = await receive(self.runtime, arrival, replace(snapshot(content), companions=beside))
        return entry.id

    async def job(self, job_id):
        return (await find_entry(self.db, job_id)).as_job()

    async def jobs(self):
        """Oldest first."""
        return (await list_jobs(self.db, JobFilter(limit=1000))).items[::-1]

    async def ended(self, job_id):
        async def reported():
            entry = await find_entry(self.db, job_id)
            return entry.reported and not entry.is_busy

        await until(reported)
        return await self.job(job_id)

    async def ingest(self, name, content, **settings):
        return await self.ended(await self.receive(name, content, **settings))

    async def answer(self, job, for_folder=False, **answers):
        await resume.answer(self.runtime, job.id, answers, for_folder=for_folder)
        return await self.ended(job.id)

    async def retry(self, job, **settings):
        return await self.ended(await revising.retry(self.runtime, job.id, settings))

    async def undo(self, job):
        """Waits also for whatever it brings back."""
        undone = await revising.undo(self.runtime, job.id)
        await idle(self)
        return await self.job(undone)

    async def levels(self):
        rows = await self.db.read("SELECT time, value FROM readings ORDER BY time")
        return [(minute_of(row["time"]), row["value"]) for row in rows]

    async def depths(self):
        rows = await self.db.read("SELECT time, elevation_m FROM states ORDER BY time, line")
        return [(minute_of(row["time"]), -row["elevation_m"]) for row in rows]


@contextlib.asynccontextmanager
async def embedded(home, db=None, *, working=True, **options):
    settings = load_settings({"home": home, "db": db, **options})
    async with MemoryBus() as bus, assembly.open_runtime(settings, bus) as runtime:
        services = (
            [*assembly.pipeline(runtime), assembly.pages(runtime, warm=False), Sweep(runtime).run()]
            if working
            else []
        )
        async with assembly.running(*services):
            yield Forebay(runtime)


@contextlib.asynccontextmanager
async def in_background(context):
    """For fixtures, which pytest enters and leaves in different tasks."""
    entered, leave = asyncio.Future(), asyncio.Event()

    async def hold():
        async with context as value:
            entered.set_result(value)
            await leave.wait()

    holding = asyncio.create_task(hold())
    await asyncio.wait([entered, holding], return_when=asyncio.FIRST_COMPLETED)
    try:
        yield entered.result() if entered.done() else holding.result()
    finally:
        leave.set()
        await holding

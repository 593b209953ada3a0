"""Puts the parts together. Embedded and distributed Forebay differ only here."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Coroutine
from functools import partial
from typing import Any

from forebay.blobs import Blobs
from forebay.bus import Bus
from forebay.bus.memory import MemoryBus
from forebay.catalogue.loading import log_notices
from forebay.runtime import Runtime, through_outages
from forebay.settings import Settings
from forebay.store import database_for
from forebay.store.database import Database

Service = Coroutine[Any, Any, None]


@contextlib.asynccontextmanager
async def open_database(settings: Settings, *, patient: bool = False) -> AsyncIterator[Database]:
    """A `patient` caller waits for a database that is not up yet."""
    db = database_for(settings)
    try:
        await (through_outages(db.open) if patient else db.open())
        yield db
    finally:
        await db.close()


async def open_blobs(settings: Settings, *, patient: bool = False) -> Blobs:
    if not isinstance(settings.blobs, str):
        return Blobs(settings.blobs)
    from forebay.bucket.opening import open_bucket

    return await open_bucket(settings.blobs, settings.scratch, patient=patient)


def open_bus(settings: Settings) -> contextlib.AbstractAsyncContextManager[Bus]:
    if not settings.kafka:
        return MemoryBus()
    from forebay.bus.kafka import KafkaBus
    from forebay.bus.kafka_access import access_from

    return KafkaBus(settings.kafka, settings.topic_prefix, access_from(settings))


@contextlib.asynccontextmanager
async def open_runtime(
    settings: Settings, bus: Bus, *, patient: bool = False
) -> AsyncIterator[Runtime]:
    async with open_database(settings, patient=patient) as db, db.presence():
        yield Runtime(settings, db, bus, await open_blobs(settings, patient=patient))


def pipeline(runtime: Runtime, outlet: Bus | None = None) -> list[Service]:
    """The services that take a received job to its end.

    The parser is first, so that its process can work while this one imports polars.
    """
    return [parser(runtime), validator(runtime), writer(runtime), reporter(runtime, outlet)]


# Each imports its service only when it runs, so that a process pays for no other.


async def parser(runtime: Runtime) -> None:
    from forebay_parser.stage import run_parser

    log_notices(runtime.settings.catalogue)
    await run_parser(runtime)


async def pages(runtime: Runtime, *, warm: bool = True) -> None:
    from forebay_parser.pages import serve_pages

    await serve_pages(runtime, warm=warm)


async def validator(runtime: Runtime) -> None:
    from forebay_validator.stage import run_validator

    await run_validator(runtime)


async def writer(runtime: Runtime) -> None:
    from forebay_writer.stage import run_writer

    await run_writer(runtime)


async def flagging(runtime: Runtime) -> None:
    """Ends once stored readings are flagged by today's rules."""
    from forebay_writer.recheck import follow_rules

    await through_outages(partial(follow_rules, runtime))


async def reporter(runtime: Runtime, outlet: Bus | None = None) -> None:
    from forebay_writer.reporter import run_reporter

    await run_reporter(runtime, outlet)


@contextlib.asynccontextmanager
async def running(*services: Service) -> AsyncIterator[None]:
    """Run the services for the length of the block. If one fails, so does the block."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(service) for service in services]
        yield
        for task in tasks:
            task.cancel()

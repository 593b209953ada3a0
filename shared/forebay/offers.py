"""Where a free worker hears of its next job."""

import asyncio
from collections.abc import AsyncGenerator
from functools import partial

from forebay.bus.memory import MemoryBus
from forebay.jobs import Status
from forebay.ledger.claims import first_waiting
from forebay.runtime import Runtime, through_outages, topic_for

IDLE_SECONDS = 0.25


async def offers(runtime: Runtime, waiting: Status) -> AsyncGenerator[str]:
    """Ids of jobs to claim. Asking for the next acknowledges the last.

    Kafka gives each partition to one member, however busy. So a worker that hears nothing looks
    in the ledger, and goes on doing so while it finds work there.
    """
    look = partial(first_waiting, runtime.db, runtime.blobs.site, waiting)
    async with runtime.bus.subscribe(topic_for(waiting)) as events:
        # One queue needs no help, and a command's workers are only for its own files.
        while isinstance(runtime.bus, MemoryBus):
            yield (await events.receive()).job_id
            await events.acknowledge()
        while True:
            receiving = asyncio.create_task(events.receive())
            try:
                while not (await asyncio.wait([receiving], timeout=IDLE_SECONDS))[0]:
                    while not receiving.done() and (job_id := await through_outages(look)):
                        yield job_id
                yield receiving.result().job_id
            finally:
                receiving.cancel()
            await events.acknowledge()

"""Where a free worker hears of its next jobs."""

import asyncio
from collections.abc import AsyncGenerator, Callable

from forebay.bus.memory import MemoryBus
from forebay.jobs import Status
from forebay.ledger.claims import first_waiting
from forebay.runtime import Runtime, through_outages, topic_for

IDLE_SECONDS = 0.25


async def offers(
    runtime: Runtime, waiting: Status, most: Callable[[], int]
) -> AsyncGenerator[list[str]]:
    """Ids of jobs to claim, as many as are there. Asking for the next acknowledges the last.

    Kafka gives each partition to one member, however busy. So a worker that hears nothing looks
    in the ledger, and goes on doing so while it finds work there.
    """

    async def look() -> list[str]:
        return await first_waiting(runtime.db, runtime.blobs.site, waiting, most())

    async def hear() -> list[str]:
        return [event.job_id for event in await events.receive_up_to(most())]

    async with runtime.bus.subscribe(topic_for(waiting)) as events:
        # One queue needs no help, and a command's workers are only for its own files.
        while isinstance(runtime.bus, MemoryBus):
            yield await hear()
            await events.acknowledge()
        while True:
            receiving = asyncio.create_task(hear())
            try:
                while not (await asyncio.wait([receiving], timeout=IDLE_SECONDS))[0]:
                    while not receiving.done() and (job_ids := await through_outages(look)):
                        yield job_ids
                yield receiving.result()
            finally:
                receiving.cancel()
            await events.acknowledge()

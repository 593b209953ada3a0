"""What a service is given to work with. Embedded and distributed differ only in these parts."""

import asyncio
import errno
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from forebay.blobs import Blobs
from forebay.bus import Bus
from forebay.errors import OutageError
from forebay.events import Event, Topic
from forebay.jobs import Status
from forebay.logs import about
from forebay.settings import Settings
from forebay.store.database import Database

log = logging.getLogger("forebay")

Result = TypeVar("Result")

MAX_PAUSE_SECONDS = 2.0
MAX_DELAY_SECONDS = 60
# In multiples of a step that filled the disk, since each try may copy a large file again.
DISK_PAUSE = 10

_TOPICS = {
    Status.RECEIVED: Topic.FILES,
    Status.VALIDATING: Topic.BATCHES,
    Status.WRITING: Topic.ACCEPTED,
}


def topic_for(status: Status) -> Topic:
    """Where a job is announced while it waits at `status`."""
    return _TOPICS.get(status, Topic.ENDED)


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    db: Database
    bus: Bus
    blobs: Blobs
    #: One claim at a time, or two stages could each take a suspect.
    claiming: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def announce(self, job_id: str, status: Status) -> None:
        """Tell the next stage. If the broker is away, the sweep does it later."""
        try:
            await self.bus.publish(topic_for(status), Event(job_id=job_id))
        except OutageError as outage:
            log.debug(
                "Job %s is not announced yet: %s",
                job_id,
                outage,
                extra=about("job_delayed", job_id),
            )

    async def announce_all(self, statuses: Mapping[str, Status]) -> None:
        """All at once, so that the next stage finds them together."""
        await asyncio.gather(*map(self.announce, statuses, statuses.values()))

    async def wake_those_waiting(self, *job_ids: str) -> None:
        """The jobs have ended, so it is the turn of any that came after them."""
        sql = "SELECT id, status FROM jobs WHERE waits_for = ANY($1) AND status = ANY($2)"
        for waiting in await self.db.read(sql, job_ids, (Status.RECEIVED, Status.WRITING)):
            await self.announce(waiting["id"], Status(waiting["status"]))


def is_disk_full(problem: BaseException) -> bool:
    return isinstance(problem, OSError) and problem.errno in (errno.ENOSPC, errno.EDQUOT)


def is_outage(problem: BaseException) -> bool:
    return is_disk_full(problem) or isinstance(problem, OutageError)


async def through_outages(step: Callable[[], Awaitable[Result]]) -> Result:
    """Repeat `step` for as long as the database, broker or disk is unavailable."""
    pause, told = 0.05, False
    while True:
        started = time.monotonic()
        try:
            return await step()
        except Exception as problem:
            if not is_outage(problem):
                raise
            if pause == MAX_PAUSE_SECONDS and not told:
                log.warning("Waiting for an outage to end. %s", problem, extra=about("outage"))
                told = True
            wasted = time.monotonic() - started if is_disk_full(problem) else 0
        await asyncio.sleep(min(pause + DISK_PAUSE * wasted, MAX_DELAY_SECONDS))
        pause = min(2 * pause, MAX_PAUSE_SECONDS)

"""Bounds the work that waits. A job in a worker's hands never counts, however large it is."""

import asyncio
import math
import time
from dataclasses import dataclass

from forebay.jobs import ON_ITS_WAY, Status
from forebay.ledger.entry import Entry
from forebay.logs import about
from forebay.runtime import Runtime, log, through_outages

LOOK_SECONDS = 0.25
#: One parser may be ahead of the writer by this part of the limits.
PARSER_SHARE = 0.1
FULL = "The backlog is at max_backlog_files or max_backlog_bytes, so new files wait."


@dataclass
class Room:
    files: float
    bytes: float

    def __bool__(self) -> bool:
        return self.files > 0 and self.bytes > 0

    def take(self, size: int) -> None:
        self.files -= 1
        self.bytes -= size


async def room_for_files(runtime: Runtime) -> Room:
    """While there is any, a file of any size may come."""
    (waiting,) = await runtime.db.read(
        "SELECT count(*) AS files, COALESCE(sum(size), 0) AS bytes FROM jobs WHERE NOT reported"
        " AND site = $1 AND status = ANY($2) AND owner IS NULL AND archive IS NULL",
        *(runtime.blobs.site, ON_ITS_WAY),
    )
    return Room(
        runtime.settings.max_backlog_files - waiting["files"],
        runtime.settings.max_backlog_bytes - int(waiting["bytes"]),
    )


class Intake:
    """Counts for itself between looks at the ledger, which cost more the longer the queue is."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._room = Room(0, 0)
        self._looked_at = -math.inf

    async def has_room(self, *, all_recorded: bool) -> bool:
        """The ledger can tell only if all that were taken are in it."""
        if all_recorded and (not self._room or time.monotonic() - self._looked_at > LOOK_SECONDS):
            self._room = await room_for_files(self._runtime)
            self._looked_at = time.monotonic()
        return bool(self._room)

    def took(self, size: int) -> None:
        self._room.take(size)


class HeadStart:
    """The jobs that one parser has taken and the writer has not ended, and so their batches.

    Only its own, or a command would wait for the jobs of a service that is not running.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._job_ids: set[str] = set()
        self._room = self._whole_room()
        self._has_told = False

    def took(self, entry: Entry) -> None:
        self._job_ids.add(entry.id)
        self._room.take(entry.size)

    def size_allowed(self, files: int) -> float:
        """For each of so many jobs that are taken at once."""
        whole = self._whole_room()
        return whole.bytes / files if files <= whole.files else -1

    async def wait_for_room(self) -> None:
        while not self._room and not await through_outages(self._look):
            if not self._has_told:
                log.info(
                    "The parser waits for the writer to catch up.", extra=about("backlog_full")
                )
                self._has_told = True
            await asyncio.sleep(LOOK_SECONDS)

    async def _look(self) -> Room:
        jobs = await self._runtime.db.read(
            "SELECT id, size, owner, waits_for FROM jobs"
            " WHERE id = ANY($1) AND status = ANY($2) AND archive IS NULL",
            *(list(self._job_ids), (Status.PARSING, Status.VALIDATING, Status.WRITING)),
        )
        # One that waits its turn may wait for a job that has yet to be parsed.
        jobs = [job for job in jobs if not job["waits_for"]]
        self._job_ids = {job["id"] for job in jobs}
        # Those in hand do not hold up the next job, but they may be waiting by the one after.
        self._room, room_now = self._whole_room(), self._whole_room()
        for job in jobs:
            self._room.take(job["size"])
            if not job["owner"]:
                room_now.take(job["size"])
        return room_now

    def _whole_room(self) -> Room:
        settings = self._runtime.settings
        return Room(
            PARSER_SHARE * settings.max_backlog_files, PARSER_SHARE * settings.max_backlog_bytes
        )

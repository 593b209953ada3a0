"""Finds jobs whose worker died or whose event was lost, and sets them going again."""

import asyncio
import math
import time
from collections.abc import Collection
from datetime import datetime

from forebay.events import Event
from forebay.jobs import Status
from forebay.ledger.claims import SUSPECT_INTERRUPTIONS, one_error, stored
from forebay.ledger.orphans import remove_orphans
from forebay.ledger.parents import conclude
from forebay.logs import about
from forebay.pruning import Pruning, finish_pruning, prune
from forebay.runtime import Runtime, log, through_outages, topic_for
from forebay.store.database import Row, as_time

# Generous, because an operator's restart is no fault of the file.
MAX_INTERRUPTIONS = 10
MAX_SWEEP_SECONDS = 2.0
MAX_REMINDER_SECONDS = 300
# In multiples of a sweep's own work, so that a long queue is not slowed by being swept.
LEAST_PAUSE = 20
PRUNE_SECONDS = 3600


class Sweep:
    """`only` limits the sweep to those jobs and their members, for a command's own files."""

    def __init__(self, runtime: Runtime, only: Collection[str] | None = None) -> None:
        self._runtime = runtime
        self._only = only
        self._last_swept: datetime | None = None
        self._next_pruning = self._next_tidying = -math.inf
        self._strays: set[str] = set()

    async def run(self) -> None:
        while True:
            started = time.thread_time()
            await through_outages(self.once)
            await asyncio.sleep(LEAST_PAUSE * (time.thread_time() - started))
            if time.monotonic() > self._next_tidying:
                self._next_tidying = time.monotonic() + self._runtime.blobs.tidy_seconds
                await through_outages(self._remove_leftovers)
            if self._only is None and time.monotonic() > self._next_pruning:
                self._next_pruning = time.monotonic() + PRUNE_SECONDS
                try:
                    await through_outages(self._prune)
                    await through_outages(self.remove_orphans)
                except OSError as problem:
                    log.error("Pruning cannot remove a file: %s", problem)
            await asyncio.sleep(min(MAX_SWEEP_SECONDS, self._runtime.settings.lease_seconds / 4))

    async def once(self) -> None:
        db, blobs = self._runtime.db, self._runtime.blobs
        now = await db.now()
        sql = (
            "SELECT id, status, owner, changed_at, interruptions, archive IS NOT NULL AS is_opened"
            " FROM jobs WHERE NOT reported AND site = $1"
        )
        if self._only is None:
            jobs = await db.read(f"{sql} ORDER BY rank", blobs.site)
        else:
            sql += (
                " AND (id = ANY($2) OR parent_id = ANY($2) OR attempt_of = ANY($2)) ORDER BY rank"
            )
            jobs = await db.read(sql, blobs.site, list(self._only))
        if owners := {job["owner"] for job in jobs} - {None}:
            for owner in await db.absent(list(owners)):
                await self._take_back(owner)
        for job in jobs:
            # A worker passes over a suspect while it holds another.
            is_suspect = job["interruptions"] >= SUSPECT_INTERRUPTIONS
            if not job["owner"] and (is_suspect or self._is_due(as_time(job["changed_at"]), now)):
                await self._announce(job)
        self._last_swept = now

    async def remove_orphans(self) -> None:
        """Kept files that no job names, and batches that had no job last time either."""
        await remove_orphans(self._runtime)
        blobs = self._runtime.blobs
        job_ids = await asyncio.to_thread(blobs.jobs_with_batches)
        known = await self._runtime.db.read("SELECT id FROM jobs WHERE id = ANY($1)", job_ids)
        strays = set(job_ids) - {job["id"] for job in known}
        for job_id in strays & self._strays:
            await asyncio.to_thread(blobs.remove_batches, job_id)
        self._strays = strays

    def _is_due(self, waiting_since: datetime, now: datetime) -> bool:
        """Reminders thin out, since a job in a long queue looks like one whose event was lost."""
        lease = self._runtime.settings.lease_seconds

        def reminders(until: datetime) -> int:
            waited = max((until - waiting_since).total_seconds(), 0)
            return int(math.log2(1 + waited / lease)) + int(waited / MAX_REMINDER_SECONDS)

        return self._last_swept is None or reminders(now) > reminders(self._last_swept)

    async def _take_back(self, owner: str) -> None:
        message = f"The process that worked on the file stopped {MAX_INTERRUPTIONS} times."
        for job in await self._runtime.db.execute(
            "UPDATE jobs SET owner = NULL, token = NULL, progress = NULL,"
            " changed_at = clock_timestamp(), interruptions = interruptions + 1,"
            " status = CASE WHEN interruptions + 1 >= $2 THEN 'failed'"
            "   WHEN status = 'parsing' THEN 'received' ELSE status END,"
            " remarks = CASE WHEN interruptions + 1 >= $2 THEN $3 ELSE remarks END"
            " WHERE NOT reported AND owner = $1 RETURNING id, file, status",
            owner,
            MAX_INTERRUPTIONS,
            stored(one_error("fault", message)),
        ):
            told = about("job_taken_back", job["id"], file=job["file"])
            log.warning("%s: its worker stopped, so it is taken up again.", job["file"], extra=told)
            await self._announce(job)
            if job["status"] == Status.FAILED:
                await self._runtime.wake_those_waiting(job["id"])

    async def _announce(self, job: Row) -> None:
        status = Status(job["status"])
        if job.get("is_opened") and status == Status.WRITING:
            await conclude(self._runtime, job["id"])
        else:
            await self._runtime.bus.publish(topic_for(status), Event(job_id=job["id"]))

    async def _prune(self) -> None:
        await finish_pruning(self._runtime)
        if (age := self._runtime.settings.prune_after) is not None:
            pruned = await prune(self._runtime, Pruning(older_than=age), "sweep")
            if pruned.job_count:
                log.info("Pruned the files of %d jobs: %d bytes.", pruned.job_count, pruned.bytes)

    async def _remove_leftovers(self) -> None:
        blobs = self._runtime.blobs
        await asyncio.to_thread(blobs.remove_stale)
        if job_ids := await asyncio.to_thread(blobs.jobs_with_batches):
            sql = "SELECT id FROM jobs WHERE id = ANY($1) AND reported"
            for job in await self._runtime.db.read(sql, job_ids):
                # Again, since one may have been answered or retried while others were cleared.
                if await self._runtime.db.read(sql, [job["id"]]):
                    await asyncio.to_thread(blobs.remove_batches, job["id"])

"""The loop that every stage shares: take an event, claim its job, work, hand the job on."""

import asyncio
import contextlib
import secrets
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from functools import partial

from forebay.backlog import HeadStart
from forebay.errors import OutageError, SetupError
from forebay.jobs import ON_ITS_WAY, Remarks, Status
from forebay.ledger.claims import (
    ClaimLostError,
    claim,
    give_back_others,
    hand_on,
    is_held,
    one_error,
)
from forebay.ledger.entry import Entry
from forebay.ledger.parents import conclude
from forebay.logs import about
from forebay.offers import offers
from forebay.runtime import (
    MAX_DELAY_SECONDS,
    MAX_PAUSE_SECONDS,
    Runtime,
    is_disk_full,
    is_outage,
    log,
    through_outages,
)

MAX_FAILURES = 3
RELEASE_SECONDS = 2


class ImporterCrashError(Exception):
    """An importer raised, hung or died. The message says where."""


class Stage(ABC):
    waiting: Status
    working: Status

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        #: By job, the pause after its last attempt, if an outage ended that.
        self.delays: dict[str, float] = {}

    @abstractmethod
    async def work(self, entry: Entry) -> Status | None:
        """Do the stage's work and `hand_on` the job. Returns the status to announce it at."""


async def serve(stage: Stage) -> None:
    """Work until cancelled. Jobs in hand are then given back, to be done again."""
    runtime = stage.runtime
    free_workers = asyncio.Semaphore(runtime.settings.workers)
    head_start = HeadStart(runtime)
    tokens: list[str] = []

    async def work_on(entry: Entry, token: str) -> None:
        told = partial(about, job_id=entry.id, file=entry.file, stage=stage.working)
        log.debug("%s: began %s", entry.file, stage.working, extra=told("stage_began"))
        try:
            status = await _attempt(stage, entry)
        finally:
            tokens.remove(token)
            free_workers.release()
        log.debug("%s: ended %s", entry.file, stage.working, extra=told("stage_ended"))
        if status:
            await runtime.announce(entry.id, status)
        if status and status not in ON_ITS_WAY:
            await through_outages(partial(runtime.wake_those_waiting, entry.id))
            if entry.parent_id:
                await through_outages(partial(conclude, runtime, entry.parent_id))

    async with (
        contextlib.aclosing(offers(runtime, stage.waiting)) as job_ids,
        asyncio.TaskGroup() as working,
    ):
        working.create_task(_give_back_revived(stage, tokens))
        await free_workers.acquire()
        async for job_id in job_ids:
            token = secrets.token_hex(8)
            async with runtime.claiming:
                entry = await through_outages(
                    partial(claim, runtime.db, job_id, token, stage.waiting, stage.working)
                )
            if entry:
                tokens.append(token)
                working.create_task(work_on(entry, token))
                if stage.working == Status.PARSING:
                    head_start.took(entry)
                await free_workers.acquire()
                await head_start.wait_for_room()


async def _give_back_revived(stage: Stage, tokens: list[str]) -> None:
    runtime = stage.runtime
    give_back = partial(give_back_others, runtime.db, tokens, stage.waiting, stage.working)
    while True:
        await asyncio.sleep(runtime.settings.lease_seconds)
        async with runtime.claiming:
            job_ids = await through_outages(give_back)
        for job_id in job_ids:
            await runtime.announce(job_id, stage.waiting)


async def _attempt(stage: Stage, entry: Entry) -> Status | None:
    """The status that the job was left at, or None if it is no longer ours."""
    db, last_delay = stage.runtime.db, stage.delays.pop(entry.id, MAX_PAUSE_SECONDS / 2)
    try:
        return await stage.work(entry)
    except ClaimLostError:
        return None
    except asyncio.CancelledError:
        with contextlib.suppress(ClaimLostError, OutageError, TimeoutError):
            async with asyncio.timeout(RELEASE_SECONDS):
                await hand_on(db, entry, stage.waiting)
        raise
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as problem:  # a panic in native code is no Exception
        # Whoever has taken the job over may have removed what this worker was reading.
        if not await through_outages(partial(is_held, db, entry)):
            return None
        give_back = _after(problem, stage, entry)
        if is_disk_full(problem) and stage.working == Status.PARSING:
            # Or they would take up the room that the next attempt needs.
            drop = partial(asyncio.to_thread, stage.runtime.blobs.remove_batches, entry.id)
            await through_outages(drop)
        if is_outage(problem):
            # Ever longer, since each attempt at a large file may fill the disk again.
            stage.delays[entry.id] = delay = min(2 * last_delay, MAX_DELAY_SECONDS)
            await asyncio.sleep(delay)
    try:
        return await through_outages(give_back)
    except ClaimLostError:
        return None


def _after(problem: BaseException, stage: Stage, entry: Entry) -> Callable[[], Awaitable[Status]]:
    leave_at = partial(hand_on, stage.runtime.db, entry)
    told = partial(about, job_id=entry.id, file=entry.file, stage=stage.working)
    if is_outage(problem):
        log.warning("%s has to wait. %s", entry.file, problem, extra=told("job_delayed"))
        return partial(leave_at, stage.waiting)
    if isinstance(problem, SetupError):
        return partial(leave_at, Status.FAILED, remarks=one_error("setup", str(problem)))
    if isinstance(problem, ImporterCrashError):
        message = str(problem)
    else:
        log.error(
            "%s: fault while %s",
            entry.file,
            stage.working,
            exc_info=problem,
            extra=told("job_fault"),
        )
        message = f"Fault while {stage.working}: {type(problem).__name__}: {problem}"
    if entry.failures + 1 >= MAX_FAILURES:
        return partial(leave_at, Status.FAILED, remarks=one_error("fault", message))
    # From the start, since the batches may be what is broken.
    return partial(leave_at, Status.RECEIVED, failures=entry.failures + 1, remarks=Remarks())

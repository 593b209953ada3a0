"""The loop that every stage shares: take an event, claim its job, work, hand the job on."""

import asyncio
import contextlib
import secrets
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from functools import partial

from forebay.errors import OutageError, SetupError
from forebay.jobs import ON_ITS_WAY, Remarks, Status
from forebay.ledger.claims import ClaimLostError, claim, hand_on, one_error
from forebay.ledger.entry import Entry
from forebay.ledger.parents import conclude
from forebay.logs import about
from forebay.runtime import MAX_PAUSE_SECONDS, Runtime, is_outage, log, through_outages, topic_for

MAX_FAILURES = 3
RELEASE_SECONDS = 2


class ImporterCrashError(Exception):
    """An importer raised, hung or died. The message says where."""


class Stage(ABC):
    waiting: Status
    working: Status

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime

    @abstractmethod
    async def work(self, entry: Entry) -> Status | None:
        """Do the stage's work and `hand_on` the job. Returns the status to announce it at."""


async def serve(stage: Stage) -> None:
    """Work until cancelled. Jobs in hand are then given back, to be done again."""
    runtime = stage.runtime
    free_workers = asyncio.Semaphore(runtime.settings.workers)

    async def work_on(entry: Entry) -> None:
        told = partial(about, job_id=entry.id, file=entry.file, stage=stage.working)
        log.debug("%s: began %s", entry.file, stage.working, extra=told("stage_began"))
        try:
            status = await _attempt(stage, entry)
        finally:
            free_workers.release()
        log.debug("%s: ended %s", entry.file, stage.working, extra=told("stage_ended"))
        if status:
            await runtime.announce(entry.id, status)
        if status and status not in ON_ITS_WAY:
            await through_outages(partial(runtime.wake_those_waiting, entry.id))
            if entry.parent_id:
                await through_outages(partial(conclude, runtime, entry.parent_id))

    async with (
        runtime.bus.subscribe(topic_for(stage.waiting)) as events,
        asyncio.TaskGroup() as working,
    ):
        while True:
            await free_workers.acquire()
            job_id = (await events.receive()).job_id
            token = secrets.token_hex(8)
            entry = await through_outages(
                partial(claim, runtime.db, job_id, token, stage.waiting, stage.working)
            )
            if entry:
                working.create_task(work_on(entry))
            else:
                free_workers.release()
            await events.acknowledge()


async def _attempt(stage: Stage, entry: Entry) -> Status | None:
    """The status that the job was left at, or None if it is no longer ours."""
    db = stage.runtime.db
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
        give_back = _after(problem, stage, entry)
        if is_outage(problem):
            await asyncio.sleep(MAX_PAUSE_SECONDS)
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

"""The loop that every stage shares: take events, claim their jobs, work, hand the jobs on."""

import asyncio
import contextlib
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from functools import partial

from forebay.backlog import HeadStart
from forebay.errors import OutageError, SetupError
from forebay.groups import HOLD_SECONDS, MAX_JOBS, SMALL_BYTES, Group
from forebay.jobs import Remarks, Status
from forebay.ledger.claims import (
    ClaimLostError,
    claim,
    claim_small,
    give_back,
    give_back_others,
    hand_on,
    is_held,
    one_error,
)
from forebay.ledger.entry import Entry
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


class UnreadableError(ImporterCrashError):
    """Native code crashed or outgrew its process, and no plug-in was running."""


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

    async def work_together(self, entries: Sequence[Entry]) -> Mapping[str, Status | None]:
        """As `work`, for any of these small jobs that are quicker done at once, by their ids.

        The rest then go to `work` in the order of their ranks, and so do all if this raises.
        """
        return {}


async def serve(stage: Stage) -> None:
    """Work until cancelled. Jobs in hand are then given back, to be done again."""
    runtime = stage.runtime
    free_workers = asyncio.Semaphore(runtime.settings.workers)
    head_start = HeadStart(runtime)
    tokens: list[str] = []
    most = MAX_JOBS

    async def claims_of(job_ids: list[str]) -> AsyncIterator[list[Entry]]:
        """The small jobs as one group, and then each of the others."""
        if len(job_ids) > 1:
            limit = int(min(SMALL_BYTES, head_start.size_allowed(len(job_ids))))
            how = (secrets.token_hex(8), stage.waiting, stage.working)
            async with runtime.claiming:
                small = await through_outages(
                    partial(claim_small, runtime.db, job_ids, *how, limit)
                )
            if small:
                yield small
            claimed = {entry.id for entry in small}
            job_ids = [job_id for job_id in job_ids if job_id not in claimed]
        for job_id in job_ids:
            how = (secrets.token_hex(8), stage.waiting, stage.working)
            async with runtime.claiming:
                entry = await through_outages(partial(claim, runtime.db, job_id, *how))
            if entry:
                yield [entry]

    async def work_on(entries: list[Entry], token: str) -> None:
        nonlocal most
        group = Group(runtime, entries, stage.waiting)
        try:
            await _work_through(stage, group)
        except asyncio.CancelledError:
            with contextlib.suppress(OutageError, TimeoutError):
                async with asyncio.timeout(RELEASE_SECONDS):
                    await give_back(runtime.db, entries, stage.waiting)
            raise
        finally:
            most = group.jobs_next_time
            tokens.remove(token)
            free_workers.release()
        await group.let_go()

    async with (
        contextlib.aclosing(offers(runtime, stage.waiting, lambda: most)) as offered,
        asyncio.TaskGroup() as working,
    ):
        working.create_task(_give_back_revived(stage, tokens))
        await free_workers.acquire()
        async for job_ids in offered:
            async for entries in claims_of(job_ids):
                token = entries[0].token
                assert token
                tokens.append(token)
                working.create_task(work_on(entries, token))
                for entry in entries if stage.working == Status.PARSING else ():
                    head_start.took(entry)
                await free_workers.acquire()
                await head_start.wait_for_room()


async def _work_through(stage: Stage, group: Group) -> None:
    async def one_by_one() -> None:
        while group.not_begun:
            entry, started = group.not_begun.popleft(), time.monotonic()
            group.left_at({entry.id: await _attempt(stage, entry)})
            group.seconds_alone += time.monotonic() - started

    if len(group.not_begun) == 1:
        await one_by_one()
        return
    try:
        group.left_at(await stage.work_together(list(group.not_begun)))
    except (asyncio.CancelledError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as problem:
        # Whichever job is the cause will show it again, and be the only one to pay for it.
        log.debug("A group's jobs are done one by one: %r", problem)
    async with asyncio.TaskGroup() as tasks:
        if (await asyncio.wait([tasks.create_task(one_by_one())], timeout=HOLD_SECONDS))[1]:
            await group.let_go()


async def _give_back_revived(stage: Stage, tokens: list[str]) -> None:
    runtime = stage.runtime
    release = partial(give_back_others, runtime.db, tokens, stage.waiting, stage.working)
    while True:
        await asyncio.sleep(runtime.settings.lease_seconds)
        async with runtime.claiming:
            job_ids = await through_outages(release)
        for job_id in job_ids:
            await runtime.announce(job_id, stage.waiting)


async def _attempt(stage: Stage, entry: Entry) -> Status | None:
    """The status that the job was left at, or None if it is no longer ours."""
    db, last_delay = stage.runtime.db, stage.delays.pop(entry.id, MAX_PAUSE_SECONDS / 2)
    try:
        return await stage.work(entry)
    except ClaimLostError:
        return None
    except (asyncio.CancelledError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as problem:  # a panic in native code is no Exception
        # Whoever has taken the job over may have removed what this worker was reading.
        if not await through_outages(partial(is_held, db, entry)):
            return None
        leave = _after(problem, stage, entry)
        if is_disk_full(problem) and stage.working == Status.PARSING:
            # Or they would take up the room that the next attempt needs.
            drop = partial(asyncio.to_thread, stage.runtime.blobs.remove_batches, entry.id)
            await through_outages(drop)
        if is_outage(problem):
            # Ever longer, since each attempt at a large file may fill the disk again.
            stage.delays[entry.id] = delay = min(2 * last_delay, MAX_DELAY_SECONDS)
            await asyncio.sleep(delay)
    try:
        return await through_outages(leave)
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

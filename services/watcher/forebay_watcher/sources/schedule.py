"""Fetches each source when it is due or asked for, in one process at a time."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from forebay.backlog import room_for_files
from forebay.fetching.model import Source
from forebay.fetching.state import PassedOverFiles, SourceState, SourceStates
from forebay.jobs import printable
from forebay.logs import about
from forebay.runtime import Runtime, log, through_outages
from forebay_watcher.sources.fetching import fetch_source
from forebay_watcher.sources.order import Order, Outcome

BUSY_SECONDS = 0.2
MAX_ERROR_CHARACTERS = 2000


def _log(source: Source, outcome: Outcome) -> None:
    if outcome.error:
        told = about("fetch_failed", source=source.name)
        log.warning(
            "The source %s could not be fetched. %s", source.name, outcome.error, extra=told
        )


class Schedule:
    def __init__(
        self, runtime: Runtime, on_outcome: Callable[[Source, Outcome], None] = _log
    ) -> None:
        self._runtime = runtime
        self._on_outcome = on_outcome
        self._states = SourceStates(runtime.db, runtime.blobs.site)
        self._workers = asyncio.Semaphore(runtime.settings.workers)

    async def run(self, *, once: bool = False) -> None:
        """`once` ends when those that are due now have been fetched."""
        async with asyncio.TaskGroup() as group:
            for source in self._runtime.settings.sources:
                if source.every:
                    group.create_task(self._keep_fetching(source, once))

    async def fetch_now(
        self, source: Source, *, force: bool = False, limit: int | None = None
    ) -> Outcome:
        """If another process is fetching it, this waits for its turn."""
        async with self._workers:
            while not (claim := await through_outages(partial(self._claim, source))):
                await asyncio.sleep(BUSY_SECONDS)
            return await self._fetch(source, claim, force, limit)

    async def _keep_fetching(self, source: Source, once: bool) -> None:
        while True:
            while not await through_outages(partial(room_for_files, self._runtime)):
                await asyncio.sleep(self._runtime.settings.scan_seconds)
            async with self._workers:
                if claim := await through_outages(partial(self._claim, source, only_due=True)):
                    await self._fetch(source, claim)
            if once:
                return
            await asyncio.sleep(self._runtime.settings.scan_seconds)

    async def _claim(self, source: Source, *, only_due: bool = False) -> SourceState | None:
        state = await self._states.of(source.name)
        if only_due and not (
            source.every and state.is_due(source.every, await self._runtime.db.now())
        ):
            return None
        return await self._states.claim(state)

    async def _fetch(
        self, source: Source, claim: SourceState, force: bool = False, limit: int | None = None
    ) -> Outcome:
        assert claim.last_attempt
        order = Order(
            source, source.wanted_period(claim.last_attempt, claim.last_success), force, limit
        )
        outcome = await fetch_source(self._runtime, order)
        if (passed_over := PassedOverFiles.of(outcome.passed_over)) != claim.passed_over:
            await through_outages(partial(self._states.passed_over, source.name, passed_over))
        if outcome.error is None:
            whole = limit is None
            await through_outages(
                partial(self._states.succeeded, claim, outcome.job_id, whole=whole)
            )
        else:
            error = printable(outcome.error)[:MAX_ERROR_CHARACTERS] or "It gave no reason."
            outcome = replace(outcome, error=error)
            await through_outages(partial(self._states.failed, claim, error))
        self._on_outcome(source, outcome)
        return outcome

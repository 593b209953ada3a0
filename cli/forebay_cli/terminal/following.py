"""Follows a command's jobs to their ends, showing progress and then each result."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

import click

from forebay.jobs import SUCCEEDED, Job, Status
from forebay.ledger.entry import Entry
from forebay.report import summary
from forebay.runtime import Runtime, through_outages
from forebay.tables.stored import READ_AGAIN, rereadings
from forebay_cli.terminal.asking import ask_about, is_interactive
from forebay_cli.terminal.output import ProgressLine, print_job, print_totals

POLL_SECONDS = 0.02
JOBS_PER_POLL = 20
# With the broker away, a job's report may be long in coming. The services then publish it.
REPORT_SECONDS = 3


class Follower:
    def __init__(self, runtime: Runtime, as_json: bool, *, asks: bool = True) -> None:
        self._asks = asks and not as_json and is_interactive()
        self._runtime = runtime
        self._as_json = as_json
        self._totals: Counter[Status] = Counter()
        self._progress = ProgressLine()
        self._unreported_since: float | None = None
        self._has_notes = self._has_failure = False
        #: The statuses that are no failure.
        self.wanted: tuple[Status, ...] = SUCCEEDED
        #: How a job is shown.
        self.job_of: Callable[[Entry], Job] = Entry.as_job
        #: A set that keeps the order of adding.
        self.open_jobs: dict[str, None] = {}
        #: The jobs that were shown, members of archives too.
        self.ended: list[Entry] = []
        self._shown: set[str] = set()
        #: For each archive, the rank of the last member that was shown.
        self._shown_up_to: dict[str, int] = {}
        #: Archives and attempts that are only seen to their ends, for another job's sake.
        self._unshown: set[str] = set()

    def add(self, job_id: str) -> None:
        self.open_jobs[job_id] = None
        self._unshown.discard(job_id)

    def forget_ended(self) -> None:
        """For a command that goes through any number of jobs."""
        self.ended.clear()
        if not self.open_jobs:
            self._shown.clear()

    def note(self, text: str, *, failed: bool = False) -> None:
        """For what the command did that made no job."""
        self._progress.clear()
        click.echo(text, err=True)
        self._has_notes = True
        self._has_failure |= failed

    async def follow(
        self, adding: Coroutine[Any, Any, None] | None = None, expected: int = 0
    ) -> int:
        """Until `adding` has returned and every job has ended. Returns the exit code."""
        try:
            async with asyncio.TaskGroup() as group:
                more = group.create_task(adding or asyncio.sleep(0))
                while self.open_jobs or not more.done():
                    await asyncio.sleep(POLL_SECONDS)
                    await through_outages(partial(self._look, expected))
        finally:
            self._progress.clear()
        if not self._as_json and (self._totals or not self._has_notes):
            print_totals(self._totals)
        return int(self._has_failure)

    async def _look(self, expected: int) -> None:
        oldest = list(itertools.islice(self.open_jobs, JOBS_PER_POLL))
        rows = await self._runtime.db.read("SELECT * FROM jobs WHERE id = ANY($1)", oldest)
        entries = {row["id"]: Entry(**row) for row in rows}
        for job_id in oldest:
            if not (entry := entries.get(job_id)):
                del self.open_jobs[job_id]  # an attempt that has succeeded
                continue
            if entry.attempt_of and entry.id not in self._unshown:
                del self.open_jobs[job_id]
                self.add(entry.attempt_of)
                continue
            if entry.id in self._unshown:
                if not self._is_done(entry):
                    return
            elif not (await self._show_members(entry) and await self._show(entry, expected)):
                return
            del self.open_jobs[entry.id]
            for other in (entry.parent_id, entry.attempt.id if entry.attempt else None):
                self._see_through(other)

    def _see_through(self, job_id: str | None) -> None:
        if job_id and job_id not in self.open_jobs:
            self.add(job_id)
            self._unshown.add(job_id)

    async def _show_members(self, archive: Entry) -> bool:
        """Whether all were shown before `archive` was read, so that it tells of their ends."""
        is_being_undone = archive.attempt and archive.attempt.is_pending
        is_opened = archive.archive and archive.status not in (Status.RECEIVED, Status.PARSING)
        if is_being_undone or not is_opened:
            return True
        rows = await self._runtime.db.read(
            "SELECT * FROM jobs WHERE parent_id = $1 AND rank > $2"
            f" ORDER BY rank LIMIT {JOBS_PER_POLL}",
            *(archive.id, self._shown_up_to.get(archive.id, 0)),
        )
        for member in (Entry(**row) for row in rows):
            if member.id not in self._shown and not await self._show(member, expected=0):
                break
            self._shown_up_to[archive.id] = member.rank
        return not rows

    async def _show(self, entry: Entry, expected: int) -> bool:
        """Its result if it has ended, and otherwise its progress. Returns whether it has."""
        job = self.job_of(entry)
        if not self._is_done(entry):
            done = self._totals.total()
            total = max(expected, done + len(self.open_jobs))
            place = f"[{done + 1}]" if job.parent_id else f"[{done + 1}/{total}]"
            self._progress.show(f"{place} {job.file}: {job.status} {summary(job)}")
            return False
        self._progress.clear()
        may_ask = self._asks and job.questions and not job.archive
        if may_ask and await ask_about(self._runtime, entry):
            return False
        if any(warning.rule == READ_AGAIN for warning in job.warnings):
            for attempt in await rereadings(self._runtime.db, entry.id):
                self._see_through(attempt)
        print_job(job, as_json=self._as_json, details=True)
        self._has_failure |= job.status not in self.wanted or bool(job.attempt)
        if not (job.archive and job.archive.statuses):
            self._totals[job.status] += 1
        self.ended.append(entry)
        self._shown.add(entry.id)
        return True

    def _is_done(self, entry: Entry) -> bool:
        if entry.is_busy:
            return False
        if entry.reported:
            self._unreported_since = None
            return True
        self._unreported_since = self._unreported_since or time.monotonic()
        return time.monotonic() - self._unreported_since > REPORT_SECONDS

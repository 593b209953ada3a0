"""Fetches the files of a source without a parser, and makes a job of each that has changed."""

import asyncio
import concurrent.futures
import contextlib
import secrets
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from pydantic import BaseModel, Field

from forebay.archives.names import is_archive
from forebay.blobs import Snapshot
from forebay.companions import companion_rules
from forebay.errors import UsageError
from forebay.fetching.secrets import SECRET_NAME
from forebay.folders import folder_for
from forebay.ledger.arrival import Arrival
from forebay.ledger.intake import receive
from forebay.runtime import Runtime, through_outages
from forebay_watcher.remotes.download import open_remote
from forebay_watcher.remotes.remote import (
    FetchError,
    FileFetchError,
    PassingError,
    RemoteFile,
    UnfinishedError,
)
from forebay_watcher.remotes.transfer import Seen, Transfer, too_long
from forebay_watcher.sources.digest import digest_of
from forebay_watcher.sources.order import Order, Outcome
from forebay_watcher.sources.remote_choice import Group, choose, origin_of

Result = TypeVar("Result")

ERRORS_SHOWN = 5
#: After so many files in a row, the fault is the server's and not theirs.
MAX_BREAKS = 3


class Taken(BaseModel):
    """The signature of a remote file. It is recorded in its job's transaction."""

    #: A digest of all that the job depends on besides the bytes.
    settings: str = ""
    files: dict[str, Seen] = Field(default_factory=dict)
    #: So that a forced fetch is news.
    job: str = ""


async def fetch_remote(runtime: Runtime, order: Order) -> Outcome:
    poll = _Poll(runtime, order)
    try:
        await poll.run()
    except Exception as problem:
        # One server's oddities must not end the service that fetches from all.
        is_worded = isinstance(problem, FetchError | UsageError)
        poll.errors.insert(0, str(problem) if is_worded else f"{type(problem).__name__}: {problem}")
    error = " ".join(poll.errors[:ERRORS_SHOWN])
    if (more := len(poll.errors) - ERRORS_SHOWN) > 0:
        error += f" And {more:,} more."
    return Outcome(
        job_id=poll.jobs[-1] if poll.jobs else None,
        error=f"{order.source.address}: {error}" if poll.errors else None,
        earlier_jobs=tuple(poll.jobs[:-1]),
        passed_over=tuple(poll.passed_over),
        unchanged=tuple(poll.unchanged),
    )


class _Poll:
    _transfer: Transfer

    def __init__(self, runtime: Runtime, order: Order) -> None:
        self._runtime = runtime
        self._order = order
        self._source = order.source
        # Two sources of one URL must each get it, with their own settings.
        self._prefix = f"source:{order.source.name}/"
        self.jobs: list[str] = []
        self.errors: list[str] = []
        self.passed_over: list[str] = []
        self.unchanged: list[str] = []

    async def run(self) -> None:
        settings, source = self._runtime.settings, self._source
        rules = await asyncio.to_thread(companion_rules, settings.plugin_folders)
        remote = await self._blocking(partial(open_remote, source, settings.patience_seconds))
        self._transfer = transfer = Transfer(source, remote, settings.max_file_bytes)
        try:
            choice = await self._blocking(
                partial(transfer.retried, partial(choose, source, remote, rules))
            )
            self.errors += choice.errors
            self.passed_over += choice.documentation
            await self._take_all(choice.groups)
        finally:
            transfer.stopped.set()
            _in_thread(remote.close)

    async def _take_all(self, groups: list[Group]) -> None:
        keys = [self._prefix + origin_of(self._source, group[0]) for group in groups]
        sql = "SELECT origin, signature FROM seen_files WHERE site = $1 AND origin = ANY($2)"
        read = partial(self._runtime.db.read, sql, self._runtime.blobs.site, keys)
        signatures = {row["origin"]: row["signature"] for row in await through_outages(read)}
        breaks = 0
        for key, group in zip(keys, groups, strict=True):
            if len(self.jobs) == self._order.limit or breaks == MAX_BREAKS:
                return
            before = Taken.model_validate_json(signatures.get(key, "{}"))
            if self._order.force or before.settings != self._settings_of(group[0]):
                before = Taken()
            try:
                await through_outages(partial(self._take, key, group, before))
                breaks = 0
            except UnfinishedError:
                self.passed_over.append(group[0].path)
            except (FileFetchError, PassingError) as problem:
                breaks += isinstance(problem, PassingError)
                name = "" if self._source.is_address else f"{group[0].path}: "
                self.errors.append(f"{name}{problem}")

    def _settings_of(self, file: RemoteFile) -> str:
        source = self._source
        patterns = [source.include, source.exclude] if is_archive(file.path) else []
        headers = {key: text for key, text in source.headers.items() if not SECRET_NAME.search(key)}
        return digest_of([source.settings, patterns, headers])

    async def _take(self, key: str, group: Group, before: Taken) -> None:
        now: dict[str, Seen] = {}
        snapshots: dict[str, Snapshot] = {}
        try:
            for file in group:
                now[file.shown] = await self._download(
                    file, before.files.get(file.shown), snapshots
                )
            # A companion that has gone makes no new version: the job still has it.
            known = {(path, seen.sha256) for path, seen in before.files.items()}
            if all((path, seen.sha256) in known for path, seen in now.items()):
                await self._restamp(key, before, now)
                self.unchanged.append(key)
                return
            for file in group:
                if file.path not in snapshots:
                    now[file.shown] = await self._download(file, None, snapshots)
            await self._receive(group, now, snapshots)
        finally:
            for snapshot in snapshots.values():
                self._runtime.blobs.discard(snapshot)

    async def _download(
        self, file: RemoteFile, before: Seen | None, snapshots: dict[str, Snapshot]
    ) -> Seen:
        if before and before.stamp and before.stamp == file.stamp:
            return before
        name, stamp = secrets.token_hex(8), before.stamp if before else None
        path = self._runtime.blobs.incoming(name)
        try:
            now = await self._blocking(partial(self._transfer.download, file, stamp, path))
        except FetchError as problem:
            if file.path in self._source.companions:
                raise FetchError(f"its companion {file.path}: {problem}") from None
            raise
        if now:
            snapshots[file.path] = Snapshot(name, now.sha256, now.size)
        seen = now or before
        assert seen
        return seen

    async def _restamp(self, key: str, before: Taken, now: dict[str, Seen]) -> None:
        """The content is what a job already has, so only the stamps are new."""
        if (after := before.model_copy(update={"files": before.files | now})) != before:
            sql = "UPDATE seen_files SET signature = $3 WHERE site = $1 AND origin = $2"
            site = self._runtime.blobs.site
            await self._runtime.db.execute(sql, site, key, after.model_dump_json())

    async def _receive(
        self, group: Group, now: dict[str, Seen], snapshots: dict[str, Snapshot]
    ) -> None:
        source, (own, *companions) = self._source, group
        beside = {one.path.rpartition("/")[2]: snapshots[one.path] for one in companions}
        snapshot = replace(snapshots[own.path], companions=beside)

        def signature(files: Group) -> str:
            seen = {one.shown: now[one.shown] for one in files}
            taken = Taken(settings=self._settings_of(files[0]), files=seen, job=snapshot.name)
            return taken.model_dump_json()

        offered = now[own.shown].name
        arrival = Arrival(
            source.secrets().hidden(offered) if offered else own.path,
            origin_of(source, own),
            folder_for(source),
            who="watcher",
            signature=signature(group),
            companions={origin_of(source, one): signature([one]) for one in companions},
            seen_prefix=self._prefix,
        )
        if entry := await through_outages(partial(receive, self._runtime, arrival, snapshot)):
            self.jobs.append(entry.id)

    async def _blocking(self, step: Callable[[], Result]) -> Result:
        limit = self._source.time_limit
        future = asyncio.wrap_future(_in_thread(step))
        try:
            await asyncio.wait([future], timeout=limit.total_seconds())
            if not future.done():
                raise too_long(limit)
            return future.result()
        finally:
            future.cancel()


def _in_thread(step: Callable[[], Result]) -> "concurrent.futures.Future[Result]":
    """A daemon, so that a silent server does not keep the program from ending."""
    future: concurrent.futures.Future[Result] = concurrent.futures.Future()

    def run() -> None:
        with contextlib.suppress(concurrent.futures.InvalidStateError):
            try:
                future.set_result(step())
            except Exception as problem:
                future.set_exception(problem)

    threading.Thread(target=run, daemon=True).start()
    return future

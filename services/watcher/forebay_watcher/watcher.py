"""The watcher: takes each state of each file once, when it has been still for a moment."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

from forebay.backlog import FULL, LOOK_SECONDS, Intake
from forebay.blobs import Snapshot
from forebay.jobs import printable
from forebay.ledger.entry import Entry
from forebay.ledger.intake import receive_all
from forebay.ledger.resume import resume_answered
from forebay.logs import about
from forebay.private_folders import make_private
from forebay.runtime import Runtime, is_outage, log, through_outages
from forebay.settings_file import INBOX
from forebay_watcher.folder_health import FolderHealth
from forebay_watcher.lookout import Lookout
from forebay_watcher.mover import Mover
from forebay_watcher.pending import Pending
from forebay_watcher.scan import Found, signature_of
from forebay_watcher.take import as_it_is_now, in_groups, is_unchanged, seconds_to_wait, take
from forebay_watcher.wake import wake_on_changes

TICK_SECONDS = 0.025
RESTLESS_SECONDS = 300
EARLY_COPY_BYTES = 4 << 20


class Watcher:
    def __init__(self, runtime: Runtime, on_job: Callable[[str], None] = lambda job: None) -> None:
        self._runtime = runtime
        self._settings = runtime.settings
        self._on_job = on_job
        self._seen: dict[str, str] = {}
        self._pending: dict[str, Pending] = {}
        self._lookout = Lookout(self._settings, self._complain)
        self._complaints: set[str] = set()
        self._mover = Mover(runtime, self._complain)
        self._health = FolderHealth(runtime)
        self._intake = Intake(runtime)
        self._has_moves = False

    async def run(self, *, once: bool = False) -> None:
        """With `once`, return when all that is there has been taken, and moved if it is to be."""
        await through_outages(self._start)
        folders = [] if once else self._settings.folders
        changes = self._lookout.changes
        waking = [asyncio.create_task(wake_on_changes(one.path, changes)) for one in folders]
        try:
            while True:
                await through_outages(self._step)
                if once and not self._pending and not self._has_moves:
                    return
                await self._rest()
        finally:
            for task in waking:
                task.cancel()
            for pending in self._pending.values():
                self._drop_copy(pending)
            await asyncio.gather(*waking, return_exceptions=True)

    async def _start(self) -> None:
        make_private(self._settings.home)
        self._settings.folder(INBOX).path.mkdir(parents=True, exist_ok=True)
        sql = "SELECT origin, signature FROM seen_files WHERE site = $1"
        rows = await self._runtime.db.read(sql, self._runtime.blobs.site)
        self._seen = {row["origin"]: row["signature"] for row in rows}
        for folder in self._settings.job_folders:
            for job_id in await resume_answered(self._runtime, folder):
                self._on_job(job_id)

    async def _rest(self) -> None:
        if self._pending or self._lookout.changes.is_set():
            settled = time.monotonic() - self._settings.settle_seconds
            left = (pending.still_since - settled for pending in self._pending.values())
            await asyncio.sleep(min([TICK_SECONDS, *(seconds for seconds in left if seconds > 0)]))
        else:
            await self._lookout.wait()

    async def _step(self) -> None:
        if look := await self._lookout.look(self._seen):
            self._add(look.new, time.monotonic())
            if look.is_whole:
                self._health.scanned(look.scans, {found.origin for found in look.new})
                self._has_moves = await self._mover.move_ended(look.taken, look.new, look.rules)
        # One reading of the clock, so that files found together are ranked together.
        now = time.monotonic()
        waiting: set[str] = set()
        oldest_first = sorted(self._pending.values(), key=lambda one: one.found.order)
        for group in in_groups(oldest_first, lambda one: one.found):
            if not await self._go_through(group, now, waiting):
                self._say_once(FULL)
                await asyncio.sleep(LOOK_SECONDS)
                break
        await self._health.record()

    async def _go_through(self, group: list[Pending], now: float, waiting: set[str]) -> bool:
        """Take those that are ready, and add to the `waiting` folders. False if room ran out."""
        group = [one for one in group if one.found.folder.name not in waiting]
        settled = now - self._settings.settle_seconds
        if unjudged := [one for one in group if one.wait is None and one.still_since <= settled]:
            await asyncio.to_thread(self._judge_waits, unjudged)
        ready: list[Pending] = []
        has_room = True
        for pending in group:
            found = pending.found
            if found.folder.name in waiting:
                continue
            if not (has_room := await self._intake.has_room(all_recorded=not ready)):
                break
            with self._unless_stuck(pending):
                # Newer files wait too, or an older one would outrank its own correction.
                if await self._must_wait(pending, now - pending.still_since):
                    waiting.update([found.folder.name] if found.status.st_size else [])
                elif pending.wait is not None and self._is_still(pending):
                    ready.append(pending)
                    self._intake.took(found.status.st_size)
        if len(ready) > 1:
            # Whichever file is the cause of a problem will show it again by itself.
            with contextlib.suppress(Exception):
                await self._receive(ready)
                return has_room
        for pending in ready:
            with self._unless_stuck(pending):
                await self._receive([pending])
        return has_room

    @contextlib.contextmanager
    def _unless_stuck(self, pending: Pending) -> Iterator[None]:
        try:
            yield
        except Exception as problem:
            if is_outage(problem):
                raise
            found = pending.found
            why = f"{found.origin} cannot be taken: {problem}."
            self._say_once(f"{why} Forebay keeps trying.")
            self._health.stuck(found.origin, found.folder.name, why)
            self._drop_copy(self._pending.pop(found.origin, pending))

    def _judge_waits(self, settled: list[Pending]) -> None:
        for pending in settled:
            pending.wait = seconds_to_wait(pending.found, self._settings)

    def _add(self, new: list[Found], now: float) -> None:
        for found in new:
            pending = self._pending.setdefault(found.origin, Pending(found, now, now))
            self._note(pending, found, now)
        attached = {origin for found in new for origin in found.companion_signatures}
        for origin in (attached & self._pending.keys()) - {found.origin for found in new}:
            self._drop_copy(self._pending.pop(origin))

    def _note(self, pending: Pending, found: Found, now: float) -> None:
        if found.signature == pending.found.signature:
            return
        self._drop_copy(pending)
        pending.found, pending.still_since, pending.wait = found, now, None
        if now - pending.first_seen > RESTLESS_SECONDS:
            self._say_once(f"{found.origin} keeps changing. It is taken once it is still.")

    async def _must_wait(self, pending: Pending, still_for: float) -> bool:
        found = pending.found
        large = found.status.st_size >= EARLY_COPY_BYTES
        if large and pending.may_copy_early and self._is_still(pending):
            pending.may_copy_early = False
            await asyncio.to_thread(self._copy, [pending])
        if pending.wait is None:
            return True
        if still_for < self._settings.patience_seconds and self._is_half_replaced(found):
            return self._is_still(pending)
        # A file that arrives with an old time was finished elsewhere.
        written = max(one.status.st_mtime for one in (found, *found.companions))
        return max(still_for, time.time() - written) < pending.wait and self._is_still(pending)

    def _is_half_replaced(self, found: Found) -> bool:
        """Tomorrow's values must not be read under today's header, which may be about to go."""
        own, *companions = self._seen.get(found.origin, "").split("/")
        return own == signature_of(found.status) and len(companions) >= len(found.companions)

    async def _receive(self, ready: list[Pending]) -> None:
        still_at = time.monotonic()
        ready = await asyncio.to_thread(self._copy, ready)
        entries = await through_outages(partial(self._record, ready, still_at))
        for found in (pending.found for pending in ready):
            self._seen |= {found.origin: found.signature, **found.companion_signatures}
            del self._pending[found.origin]
            self._health.taken(found.origin)
            self._has_moves |= bool(found.folder.backup or found.folder.failed)
        for entry in entries:
            self._on_job(entry.id)

    def _copy(self, files: list[Pending]) -> list[Pending]:
        """Returns those that have not changed meanwhile."""
        blobs, limit = self._runtime.blobs, self._settings.max_file_bytes
        for pending in files:
            pending.copy = pending.copy or take(pending.found, blobs, limit)
        return [pending for pending in files if is_unchanged(pending.found)]

    async def _record(self, ready: list[Pending], still_at: float) -> list[Entry]:
        files = [
            (one.arrival, one.copy)
            for one in ready
            if one.copy and not await self._is_outdone(one.found, still_at)
        ]
        return await receive_all(self._runtime, files) if files else []

    async def _is_outdone(self, found: Found, still_at: float) -> bool:
        """After an outage, another watcher may have taken a newer state, which has to stand."""
        if is_unchanged(found):
            return False
        db = self._runtime.db
        since = await db.now() - timedelta(seconds=time.monotonic() - still_at)
        sql = "SELECT 1 FROM jobs WHERE origin = $1 AND site = $2 AND received_at > $3"
        return bool(await db.read(sql, found.origin, self._runtime.blobs.site, since))

    def _is_still(self, pending: Pending) -> bool:
        found = pending.found
        if (now := as_it_is_now(found)) is None:
            self._drop_copy(pending)
            self._pending.pop(found.origin, None)
            return False
        self._note(pending, now, time.monotonic())
        return now.signature == found.signature

    def _drop_copy(self, pending: Pending) -> None:
        if isinstance(pending.copy, Snapshot):
            self._runtime.blobs.discard(pending.copy)
        pending.copy = None

    def _complain(self, problem: OSError) -> None:
        self._say_once(f"{problem.filename}: {problem.strerror}. Forebay keeps trying.")

    def _say_once(self, message: str) -> None:
        if message not in self._complaints:
            self._complaints.add(message)
            log.warning("%s", printable(message), extra=about("folder_problem"))

"""When to look at the folders, and what is new in them."""

import asyncio
import contextlib
import math
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

from forebay.companions import CompanionRules, companion_rules
from forebay.settings import Settings
from forebay_watcher.folder_health import Scanned
from forebay_watcher.glance import Glance
from forebay_watcher.scan import Found, Listed, own_paths, scan
from forebay_watcher.wake import Changes

# The pause after a scan, in multiples of its duration: idle, and when changes are reported.
IDLE_PAUSE, BUSY_PAUSE = 30, 4
#: Where a whole scan takes longer, a change is only glanced at.
QUICK_SCAN_SECONDS = 0.02


@dataclass
class Look:
    rules: CompanionRules
    #: A glance is not, and says nothing of the files that it did not meet.
    is_whole: bool
    #: Files that are new or changed, and those that were taken as they are now.
    new: list[Found] = field(default_factory=list)
    taken: list[Found] = field(default_factory=list)
    scans: dict[str, Scanned] = field(default_factory=dict)


class Lookout:
    def __init__(self, settings: Settings, on_error: Callable[[OSError], None]) -> None:
        self.changes = Changes()
        self._settings = settings
        self._on_error = on_error
        self._skipped = own_paths(settings) | {str(folder.path) for folder in settings.folders}
        self._scanned_at = self._next_glance = -math.inf
        self._scan_took = 0.0

    async def look(self, seen: Mapping[str, str]) -> Look | None:
        """None if it is not yet time. `seen` has the signature of each file as it was taken."""
        is_whole = self._seconds_to_scan() <= 0
        if not (is_whole or (self._may_glance() and time.monotonic() >= self._next_glance)):
            return None
        changed = self.changes.take()
        rules = await asyncio.to_thread(companion_rules, self._settings.plugin_folders)
        look, started = Look(rules, is_whole), time.monotonic()
        listing = os.scandir if is_whole else Glance(changed, rules)
        await asyncio.to_thread(self._list, look, seen, listing)
        now = time.monotonic()
        if is_whole:
            self._scanned_at, self._scan_took = now, now - started
        else:
            self._next_glance = now + BUSY_PAUSE * (now - started)
        return look

    async def wait(self) -> None:
        """Until something changes, or the next scan is due."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._seconds_to_scan()):
                await self.changes.wait()

    def _seconds_to_scan(self) -> float:
        idle = max(self._settings.scan_seconds, IDLE_PAUSE * self._scan_took)
        is_busy = self.changes.is_set() and not self._may_glance()
        pause = BUSY_PAUSE * self._scan_took if is_busy else idle
        return self._scanned_at + pause - time.monotonic()

    def _may_glance(self) -> bool:
        return self.changes.are_known and self._scan_took > QUICK_SCAN_SECONDS

    def _list(
        self, look: Look, seen: Mapping[str, str], listing: Callable[[str], Iterable[Listed]]
    ) -> None:
        for folder in self._settings.folders:
            scanned = look.scans[folder.name] = Scanned()
            on_error, passed = partial(self._unreadable, scanned), scanned.passed_over.append
            for found in scan(
                folder,
                self._skipped,
                on_error,
                look.rules,
                on_documentation=passed,
                listing=listing,
            ):
                was_taken = found.was_taken_as(seen.get(found.origin, ""))
                (look.taken if was_taken else look.new).append(found)

    def _unreadable(self, scanned: Scanned, problem: OSError) -> None:
        scanned.errors.append(f"{problem.filename}: {problem.strerror}.")
        self._on_error(problem)

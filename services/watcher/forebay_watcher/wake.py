"""Turns change events into a hint that a scan is worth doing, and where."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

import watchfiles

from forebay.runtime import log

RESTART_SECONDS = 30
QUIET_MILLISECONDS = 10
LONGEST_HOLD_MILLISECONDS = 50
#: In a larger flood some events may have been lost.
MAX_PATHS = 200


class Changes(asyncio.Event):
    """Set when there are any."""

    def __init__(self) -> None:
        super().__init__()
        self._paths: set[str] = set()

    @property
    def are_known(self) -> bool:
        return 0 < len(self._paths) <= MAX_PATHS

    def add(self, paths: Iterable[str]) -> None:
        if len(self._paths) <= MAX_PATHS:
            self._paths.update(paths)
        self.set()

    def take(self) -> set[str]:
        paths, self._paths = self._paths, set()
        self.clear()
        return paths


async def wake_on_changes(folder: Path, changes: Changes) -> None:
    """Events get lost and the watch can die, so nothing but speed depends on this."""
    while True:
        try:
            async for events in watchfiles.awatch(
                folder,
                watch_filter=None,
                step=QUIET_MILLISECONDS,
                debounce=LONGEST_HOLD_MILLISECONDS,
                ignore_permission_denied=True,
            ):
                changes.add(path for _, path in events)
        except Exception as problem:
            log.debug("No change events for %s: %r", folder, problem)
        await asyncio.sleep(RESTART_SECONDS)

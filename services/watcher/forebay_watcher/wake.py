"""Turns change events into a hint that a scan is worth doing."""

import asyncio
from pathlib import Path

import watchfiles

from forebay.runtime import log

RESTART_SECONDS = 30
QUIET_MILLISECONDS = 10
LONGEST_HOLD_MILLISECONDS = 50


async def wake_on_changes(folder: Path, changed: asyncio.Event) -> None:
    """Events get lost and the watch can die, so nothing but speed depends on this."""
    while True:
        try:
            async for _ in watchfiles.awatch(
                folder,
                watch_filter=None,
                step=QUIET_MILLISECONDS,
                debounce=LONGEST_HOLD_MILLISECONDS,
                ignore_permission_denied=True,
            ):
                changed.set()
        except Exception as problem:
            log.debug("No change events for %s: %r", folder, problem)
        await asyncio.sleep(RESTART_SECONDS)

"""A large file is worked on in threads. For a small one that would cost more than the work."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from typing import TypeVar

from forebay.background import one_ahead
from forebay.manifest import Manifest

SMALL_ROWS = 5000

Result = TypeVar("Result")


def is_small(manifest: Manifest) -> bool:
    """One grid is a single row, however many cells it has."""
    rows = sum(batch.rows for batch in manifest.batches)
    return rows <= SMALL_ROWS and all(batch.kind != "grids" for batch in manifest.batches)


async def worked_out(manifest: Manifest, work: Callable[[], Result]) -> Result:
    return work() if is_small(manifest) else await asyncio.to_thread(work)


def each_of(manifest: Manifest, items: Iterator[Result]) -> AsyncIterator[Result]:
    async def when_asked_for() -> AsyncIterator[Result]:
        for item in items:
            yield item

    return when_asked_for() if is_small(manifest) else one_ahead(items)

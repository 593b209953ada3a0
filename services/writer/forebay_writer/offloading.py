"""Many rows are worked on in threads. For a few, that would cost more than the work."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterator
from typing import TypeVar

from forebay.background import FEW_ROWS, one_ahead
from forebay.manifest import Manifest

Result = TypeVar("Result")


def rows_in(manifest: Manifest) -> float:
    """A grid may have any number of cells."""
    return sum(math.inf if batch.kind == "grids" else batch.rows for batch in manifest.batches)


async def worked_out(rows: float, work: Callable[..., Result], *arguments: object) -> Result:
    return work(*arguments) if rows <= FEW_ROWS else await asyncio.to_thread(work, *arguments)


def each_of(rows: float, items: Iterator[Result]) -> AsyncIterator[Result]:
    async def when_asked_for() -> AsyncIterator[Result]:
        for item in items:
            yield item

    return when_asked_for() if rows <= FEW_ROWS else one_ahead(items)

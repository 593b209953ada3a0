"""Runs blocking work beside the event loop."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import TypeVar

Item = TypeVar("Item")


async def one_ahead(items: Iterator[Item]) -> AsyncIterator[Item]:
    """Make each item in a thread while the caller is busy with the one before."""

    def make() -> "asyncio.Future[Item | None]":
        return asyncio.get_running_loop().run_in_executor(None, next, items, None)

    coming = make()
    try:
        while (item := await coming) is not None:
            coming = make()
            yield item
    finally:
        coming.cancel()

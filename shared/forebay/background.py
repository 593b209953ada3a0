"""Runs blocking work beside the event loop, or beside other such work."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

Item = TypeVar("Item")

#: Work on less takes no longer than starting a thread for it.
THREAD_BYTES = 100_000
#: Likewise in rows.
FEW_ROWS = 5000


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


def made_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """As `one_ahead`, for a caller that has no event loop."""
    with ThreadPoolExecutor(1) as background:
        coming = background.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = background.submit(next, items, None)
            yield item


class OneBehind:
    """Does steps in order, each in a thread while the caller prepares the next.

    A step's exception is raised by the next call, or at the end of the `with` block.
    """

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._step: Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        self._thread.shutdown()
        if not raised:
            self.wait()

    def do(self, step: Callable[[], None], size: float) -> None:
        """`size` is that of the data that the step works on, in bytes."""
        self.wait()
        if size > THREAD_BYTES:
            self._step = self._thread.submit(step)
        else:
            step()

    def wait(self) -> None:
        step, self._step = self._step, None
        if step:
            step.result()

"""How calls to aiokafka fail and are ended, for the producer and the consumers alike."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from aiokafka.errors import KafkaError

log = logging.getLogger(__name__)

LEAVE_SECONDS = 1.0
RETRY_SECONDS = 0.5

FAILURES = (KafkaError, OSError)
_unfinished: set[asyncio.Task[None]] = set()


async def give_a_moment(call: Coroutine[Any, Any, None], seconds: float = LEAVE_SECONDS) -> None:
    """Then let it finish in the background. Its failure does no harm."""
    task = asyncio.create_task(call)
    _unfinished.add(task)
    task.add_done_callback(_forget)
    await asyncio.wait([task], timeout=seconds)


def _forget(task: asyncio.Task[None]) -> None:
    _unfinished.remove(task)
    if not task.cancelled() and (error := task.exception()):
        log.debug("A Kafka client could not acknowledge or leave: %r", error)


async def cancel(task: asyncio.Task[Any]) -> None:
    # aiokafka swallows a cancellation that arrives while it closes a client.
    while not task.done():
        task.cancel()
        await asyncio.wait([task], timeout=0.1)


def reason_of(error: BaseException) -> str:
    return str(error) or "no answer in time"

"""Keeps events that cannot be read, with where they came from and why, for someone to look at."""

import logging
import math
import time
from collections.abc import Awaitable, Callable

from aiokafka import ConsumerRecord
from pydantic import ValidationError

from forebay.logs import about

log = logging.getLogger(__name__)

MAX_VALUE_BYTES = 64 * 2**10
MAX_KEY_BYTES = 2**10
MAX_REASON_LENGTH = 200
QUIET_SECONDS = 60


class DeadLetters:
    def __init__(self, topic: str, send: Callable[..., Awaitable[None]]) -> None:
        self._topic = topic
        self._send = send
        self._count = 0
        self._told_at = -math.inf

    async def keep(self, record: ConsumerRecord, fault: ValidationError) -> None:
        """Raises `OutageError` if the broker is not known to have taken it."""
        value, key = record.value or b"", record.key and record.key[:MAX_KEY_BYTES]
        first = fault.errors(include_input=False)[0]
        reason = ": ".join([*map(str, first["loc"]), first["msg"]]) if value else "It is empty"
        origin = {
            "topic": record.topic,
            "partition": record.partition,
            "offset": record.offset,
            "bytes": len(value),
            "reason": reason[:MAX_REASON_LENGTH],
        }
        headers = [(name, str(fact).encode(errors="replace")) for name, fact in origin.items()]
        await self._send(self._topic, value[:MAX_VALUE_BYTES], key, headers)
        self._count += 1
        if time.monotonic() - self._told_at >= QUIET_SECONDS:
            self._told_at = time.monotonic()
            place = f"{record.topic}, partition {record.partition}, offset {record.offset}"
            message = "An unreadable event (%s) went to %s, which makes %d from this process: %r"
            facts = (place, self._topic, self._count, origin["reason"])
            log.warning(message, *facts, extra=about("event_skipped"))

"""The bus of embedded mode: queues within one event loop. The ledger makes them durable."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

from forebay.bus import Bus, Subscription
from forebay.events import OUTWARD_TOPICS, Event, Topic

# Nothing in Forebay drains the outward topics, so without a subscriber only the newest are kept.
MAX_UNREAD = 100


class _Queue:
    """First in, first out. An event equal to one that is waiting takes no second place."""

    def __init__(self) -> None:
        self.subscribers = 0
        self._waiting: OrderedDict[str, Event] = OrderedDict()
        self._arrival = asyncio.Event()

    def put(self, event: Event) -> None:
        self._waiting.setdefault(event.model_dump_json(), event)
        self._arrival.set()

    def __len__(self) -> int:
        return len(self._waiting)

    async def get(self) -> Event:
        while not self._waiting:
            self._arrival.clear()
            await self._arrival.wait()
        return self._waiting.popitem(last=False)[1]

    def keep_newest(self, count: int) -> None:
        while len(self._waiting) > count:
            self._waiting.popitem(last=False)


class _MemorySubscription(Subscription):
    def __init__(self, queue: _Queue) -> None:
        self.unacknowledged: list[Event] = []
        self._queue = queue

    async def receive(self) -> Event:
        event = await self._queue.get()
        self.unacknowledged.append(event)
        return event

    async def receive_if_there(self) -> Event | None:
        return await self.receive() if self._queue else None

    async def acknowledge(self) -> None:
        self.unacknowledged.clear()


class MemoryBus(Bus):
    def __init__(self) -> None:
        self._queues = {topic: _Queue() for topic in Topic}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    async def publish(self, topic: Topic, event: Event) -> None:
        queue = self._queues[topic]
        queue.put(event)
        if topic in OUTWARD_TOPICS and not queue.subscribers:
            queue.keep_newest(MAX_UNREAD)

    @asynccontextmanager
    async def subscribe(self, topic: Topic) -> AsyncIterator[Subscription]:
        queue = self._queues[topic]
        subscription = _MemorySubscription(queue)
        queue.subscribers += 1
        try:
            yield subscription
        finally:
            queue.subscribers -= 1
            for event in subscription.unacknowledged:
                queue.put(event)

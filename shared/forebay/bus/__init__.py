"""Delivers events at least once. The ledger, not the bus, decides who works on a job."""

from abc import ABC, abstractmethod
from contextlib import AbstractAsyncContextManager

from forebay.events import Event, Topic


class Subscription(ABC):
    @abstractmethod
    async def receive(self) -> Event:
        """Wait for the next event, through any outage. Safe to cancel, and to call rarely."""

    @abstractmethod
    async def receive_if_there(self) -> Event | None:
        """The next event, if it has come already."""

    async def receive_up_to(self, most: int) -> list[Event]:
        """Waits only for the first."""
        events = [await self.receive()]
        while len(events) < most and (event := await self.receive_if_there()):
            events.append(event)
        return events

    @abstractmethod
    async def acknowledge(self) -> None:
        """Let go of the events received so far. If that fails, they may come again."""


class Bus(ABC):
    #: Whether the broker answered when it was last tried.
    is_available = True

    @abstractmethod
    async def publish(self, topic: Topic, event: Event) -> None:
        """Raises `OutageError` if the event is not known to have been taken."""

    @abstractmethod
    def subscribe(self, topic: Topic) -> AbstractAsyncContextManager[Subscription]:
        """Subscribers to a topic share its events: each event goes to one of them."""

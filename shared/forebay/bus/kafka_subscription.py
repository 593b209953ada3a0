"""One member of a topic's consumer group. It joins again after any failure."""

import asyncio
import logging

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from pydantic import ValidationError

from forebay.bus import Subscription
from forebay.bus.dead_letters import DeadLetters
from forebay.bus.kafka_access import Access
from forebay.bus.kafka_calls import FAILURES, RETRY_SECONDS, cancel, give_a_moment, reason_of
from forebay.errors import OutageError
from forebay.events import Event
from forebay.logs import about

log = logging.getLogger(__name__)

ACKNOWLEDGE_SECONDS = 2.0
FETCH_MILLISECONDS = 1000

CONSUMER_SETTINGS = {
    "enable_auto_commit": False,
    "auto_offset_reset": "earliest",
    # The least that a broker allows by default. A dead member's partitions wait this long.
    "session_timeout_ms": 6_000,
    "heartbeat_interval_ms": 500,
    # aiokafka beats and rebalances in the background, so only this limit, which the client
    # itself enforces, would put a busy subscriber out of its group. Leases catch stuck workers.
    "max_poll_interval_ms": 2**31 - 1,
    # A partition whose backlog was just drained sits out the fetch that is under way.
    "fetch_max_wait_ms": 200,
    "max_partition_fetch_bytes": 64 * 2**10,
    "metadata_max_age_ms": 30_000,
}


class KafkaSubscription(Subscription):
    def __init__(
        self, client: Access, topic: str, connected: asyncio.Event, dead_letters: DeadLetters
    ) -> None:
        self._client = client
        self._dead_letters = dead_letters
        # Fetched, but neither handed over nor kept as a dead letter. It outlasts a cancellation.
        self._in_hand: ConsumerRecord | None = None
        self._topic = topic
        self._connected = connected
        self._consumer: AIOKafkaConsumer | None = None
        self._received: dict[TopicPartition, int] = {}
        self._last_complaint = ""
        # A task of its own, so that a cancelled `receive` does not undo a half-made join.
        self._joining = asyncio.create_task(self._join())

    async def receive(self) -> Event:
        while not (event := await self._next(FETCH_MILLISECONDS)):
            pass
        return event

    async def receive_if_there(self) -> Event | None:
        return await self._next(0) if self._joining.done() else None

    async def _next(self, milliseconds: int) -> Event | None:
        record = self._in_hand = self._in_hand or await self._fetch(milliseconds)
        if not record:
            return None
        event = None
        try:
            event = Event.model_validate_json(record.value or b"")
        except ValidationError as fault:
            try:
                await self._dead_letters.keep(record, fault)
            except OutageError as outage:
                self._complain(outage)
                await asyncio.sleep(RETRY_SECONDS)
                return None
        self._in_hand, self._last_complaint = None, ""
        all_acknowledged = not self._received
        self._received[TopicPartition(record.topic, record.partition)] = record.offset + 1
        if not event and all_acknowledged:
            await self.acknowledge()
        return event

    async def _fetch(self, milliseconds: int) -> ConsumerRecord | None:
        consumer = await asyncio.shield(self._joining)
        try:
            fetched = await consumer.getmany(timeout_ms=milliseconds, max_records=1)
        except FAILURES as error:
            # Some failures end the consumer's background tasks for good, so start afresh.
            if self._joining.done():
                self._joining = asyncio.create_task(self._join(after=error))
            return None
        return next((record for [record] in fetched.values()), None)

    async def acknowledge(self) -> None:
        received, self._received = self._received, {}
        if not self._consumer:
            return
        assigned = self._consumer.assignment()
        offsets = {partition: received[partition] for partition in received.keys() & assigned}
        if offsets:
            # If it fails, the events come again. If it were cancelled, aiokafka would leave the
            # request's error to asyncio, which logs it with a traceback.
            await give_a_moment(self._consumer.commit(offsets), ACKNOWLEDGE_SECONDS)

    async def aclose(self) -> None:
        await cancel(self._joining)
        await self._leave()

    async def _join(self, after: Exception | None = None) -> AIOKafkaConsumer:
        while True:
            if after:
                self._complain(after)
                await self._leave()
                await asyncio.sleep(RETRY_SECONDS)
            await self._connected.wait()
            self._consumer = AIOKafkaConsumer(
                self._topic,
                group_id=f"forebay-{self._topic}",
                **self._client,
                **CONSUMER_SETTINGS,
            )
            try:
                await self._consumer.start()
            except FAILURES as error:
                after = error
            else:
                return self._consumer

    async def _leave(self) -> None:
        consumer, self._consumer = self._consumer, None
        if consumer:
            await give_a_moment(_stop_consumer(consumer))

    def _complain(self, error: Exception) -> None:
        if (why := reason_of(error)) != self._last_complaint:
            message = "Cannot read %s, and will keep trying: %s"
            log.warning(message, self._topic, why, extra=about("outage"))
        self._last_complaint = why


async def _stop_consumer(consumer: AIOKafkaConsumer) -> None:
    try:
        await consumer.stop()
    finally:
        # With the broker down, `stop` can raise before it has closed its connections.
        await consumer._client.close()

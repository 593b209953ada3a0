"""The bus of distributed mode: a Kafka topic and a consumer group for each `Topic`."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any, Self

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaConnectionError, KafkaError
from pydantic import ValidationError

from forebay.bus import Bus, Subscription
from forebay.bus.dead_letters import DeadLetters
from forebay.bus.kafka_access import Access, explain_failure
from forebay.bus.kafka_topics import DEAD_LETTERS, MAX_EVENT_BYTES, create_topics
from forebay.errors import OutageError, RefusedError, UsageError
from forebay.events import Event, Topic
from forebay.logs import about

log = logging.getLogger(__name__)

REQUEST_SECONDS = 5.0
ACKNOWLEDGE_SECONDS = 2.0
LEAVE_SECONDS = 1.0
RETRY_SECONDS = 0.5
PROBE_SECONDS = 5.0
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

_FAILURES = (KafkaError, OSError)
_unfinished: set[asyncio.Task[None]] = set()


class KafkaBus(Bus):
    """The bus connects whenever a broker is there. Entering waits only to try a secure one once."""

    def __init__(self, hosts: str, topic_prefix: str = "", access: Access | None = None) -> None:
        self._hosts = hosts
        self._prefix = topic_prefix
        self._access = access or {}
        self._client = {"bootstrap_servers": hosts, "client_id": "forebay", **self._access}
        self._dead_letters = DeadLetters(topic_prefix + DEAD_LETTERS, self._send)
        self._refusal: RefusedError | None = None
        self._connected = asyncio.Event()
        self.is_available = False
        self._topics_in_doubt = True
        self._producer: AIOKafkaProducer | None = None

    async def __aenter__(self) -> Self:
        # aiokafka logs every failed retry, many times a second. `_watch` tells of an outage once.
        if (client_log := logging.getLogger("aiokafka")).level == logging.NOTSET:
            client_log.setLevel(logging.CRITICAL)
        if self._access.get("security_protocol", "PLAINTEXT") != "PLAINTEXT":
            try:
                with suppress(*_FAILURES):
                    async with asyncio.timeout(REQUEST_SECONDS):
                        await explain_failure(self._hosts, self._access)
            except RefusedError as refusal:
                raise UsageError(f"Kafka at {self._hosts}: {refusal}") from None
        self._watching = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        await _cancel(self._watching)
        if self._producer:
            await _give_a_moment(self._producer.stop())

    async def publish(self, topic: Topic, event: Event) -> None:
        # Results keep their order by job. Work has no key, so that a job announced again can
        # reach another subscriber than the busy one in whose partition it waits.
        key = event.job_id.encode() if event.job else None
        await self._send(self._prefix + topic, event.model_dump_json().encode(), key)

    async def _send(
        self,
        topic: str,
        value: bytes,
        key: bytes | None,
        headers: list[tuple[str, bytes]] | None = None,
    ) -> None:
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                await self._connected.wait()
                assert self._producer
                await self._producer.send_and_wait(topic, value, key, headers=headers)
        except _FAILURES as error:
            self._topics_in_doubt = True
            raise OutageError(
                f"Kafka at {self._hosts} did not take an event: {_reason(self._refusal or error)}"
            ) from error

    @asynccontextmanager
    async def subscribe(self, topic: Topic) -> AsyncIterator[Subscription]:
        subscription = _KafkaSubscription(
            self._client, self._prefix + topic, self._connected, self._dead_letters
        )
        async with aclosing(subscription):
            yield subscription

    async def _watch(self) -> None:
        """Log when the broker goes and comes, and see to the topics after any trouble."""
        told: set[type[Exception]] = set()
        while True:
            try:
                async with asyncio.timeout(2 * REQUEST_SECONDS):
                    await self._reach_broker()
            except (*_FAILURES, RefusedError) as error:
                self._topics_in_doubt = True
                self._refusal = error if isinstance(error, RefusedError) else None
                # A broker that comes back, and then turns us away, is news.
                is_news = type(error) in (RefusedError, ConnectionError) and type(error) not in told
                if is_news or not told:
                    message = "Waiting for Kafka at %s: %s"
                    log.warning(message, self._hosts, _reason(error), extra=about("outage"))
                told.add(type(error))
            else:
                self._connected.set()
                self._refusal = None
                if told:
                    log.info("Kafka at %s is available.", self._hosts, extra=about("outage_ended"))
                told.clear()
            self.is_available = not told
            await asyncio.sleep(RETRY_SECONDS if told and not self._refusal else PROBE_SECONDS)

    async def _reach_broker(self) -> None:
        admin = AIOKafkaAdminClient(**self._client)
        try:
            await admin.start()
            if self._topics_in_doubt:
                await create_topics(admin, self._prefix)
                self._topics_in_doubt = False
        except KafkaConnectionError:
            await explain_failure(self._hosts, self._access)
            raise
        finally:
            await admin.close()
        self._producer = self._producer or await _start_producer(self._client)


class _KafkaSubscription(Subscription):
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
        except _FAILURES as error:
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
            await _give_a_moment(self._consumer.commit(offsets), ACKNOWLEDGE_SECONDS)

    async def aclose(self) -> None:
        await _cancel(self._joining)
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
            except _FAILURES as error:
                after = error
            else:
                return self._consumer

    async def _leave(self) -> None:
        consumer, self._consumer = self._consumer, None
        if consumer:
            await _give_a_moment(_stop_consumer(consumer))

    def _complain(self, error: Exception) -> None:
        if (reason := _reason(error)) != self._last_complaint:
            message = "Cannot read %s, and will keep trying: %s"
            log.warning(message, self._topic, reason, extra=about("outage"))
        self._last_complaint = reason


async def _start_producer(client: Access) -> AIOKafkaProducer:
    # Not idempotent: such a producer never gives up on an event, and duplicates are harmless.
    producer = AIOKafkaProducer(
        **client,
        acks="all",
        request_timeout_ms=int(REQUEST_SECONDS * 1000),
        max_request_size=MAX_EVENT_BYTES,
    )
    try:
        await producer.start()
    except BaseException:
        await _give_a_moment(producer.stop())
        raise
    return producer


async def _stop_consumer(consumer: AIOKafkaConsumer) -> None:
    try:
        await consumer.stop()
    finally:
        # With the broker down, `stop` can raise before it has closed its connections.
        await consumer._client.close()


async def _give_a_moment(call: Coroutine[Any, Any, None], seconds: float = LEAVE_SECONDS) -> None:
    """Then let it finish in the background. Its failure does no harm."""
    task = asyncio.create_task(call)
    _unfinished.add(task)
    task.add_done_callback(_forget)
    await asyncio.wait([task], timeout=seconds)


def _forget(task: asyncio.Task[None]) -> None:
    _unfinished.remove(task)
    if not task.cancelled() and (error := task.exception()):
        log.debug("A Kafka client could not acknowledge or leave: %r", error)


async def _cancel(task: asyncio.Task[Any]) -> None:
    # aiokafka swallows a cancellation that arrives while it closes a client.
    while not task.done():
        task.cancel()
        await asyncio.wait([task], timeout=0.1)


def _reason(error: BaseException) -> str:
    return str(error) or "no answer in time"

"""The bus of distributed mode: a Kafka topic and a consumer group for each `Topic`."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import aclosing, asynccontextmanager
from typing import Any, Self

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from pydantic import ValidationError

from forebay.bus import Bus, Subscription
from forebay.errors import OutageError
from forebay.events import Event, Topic
from forebay.logs import about

log = logging.getLogger(__name__)

PARTITIONS = 12
# A report with all the findings that it may list is larger than Kafka's default of 1 MiB.
MAX_EVENT_BYTES = 16 * 2**20

REQUEST_SECONDS = 5.0
ACKNOWLEDGE_SECONDS = 2.0
LEAVE_SECONDS = 1.0
RETRY_SECONDS = 0.5
PROBE_SECONDS = 5.0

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
_stopping: set[asyncio.Task[None]] = set()


class KafkaBus(Bus):
    """Entering never waits for the broker: the bus connects whenever one is there."""

    def __init__(self, hosts: str, topic_prefix: str = "") -> None:
        self._hosts = hosts
        self._names = {topic: f"{topic_prefix}{topic}" for topic in Topic}
        self._connected = asyncio.Event()
        self.is_available = False
        self._topics_in_doubt = True
        self._producer: AIOKafkaProducer | None = None

    async def __aenter__(self) -> Self:
        # aiokafka logs every failed retry, many times a second. `_watch` tells of an outage once.
        if (client_log := logging.getLogger("aiokafka")).level == logging.NOTSET:
            client_log.setLevel(logging.CRITICAL)
        self._watching = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        await _cancel(self._watching)
        if self._producer:
            await _stop(self._producer.stop())

    async def publish(self, topic: Topic, event: Event) -> None:
        # Results keep their order by job. Work has no key, so that a job announced again can
        # reach another subscriber than the busy one in whose partition it waits.
        key = event.job_id.encode() if event.job else None
        value = event.model_dump_json().encode()
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                await self._connected.wait()
                assert self._producer
                await self._producer.send_and_wait(self._names[topic], value, key)
        except _FAILURES as error:
            self._topics_in_doubt = True
            raise OutageError(
                f"Kafka at {self._hosts} did not take an event: {_reason(error)}"
            ) from error

    @asynccontextmanager
    async def subscribe(self, topic: Topic) -> AsyncIterator[Subscription]:
        subscription = _KafkaSubscription(self._hosts, self._names[topic], self._connected)
        async with aclosing(subscription):
            yield subscription

    async def _watch(self) -> None:
        """Log when the broker goes and comes, and see to the topics after any trouble."""
        in_outage = False
        while True:
            try:
                async with asyncio.timeout(2 * REQUEST_SECONDS):
                    await self._reach_broker()
            except _FAILURES as error:
                self._topics_in_doubt = True
                if not in_outage:
                    message = "Waiting for Kafka at %s: %s"
                    log.warning(message, self._hosts, _reason(error), extra=about("outage"))
                in_outage = True
            else:
                self._connected.set()
                if in_outage:
                    log.info("Kafka at %s is available.", self._hosts, extra=about("outage_ended"))
                in_outage = False
            self.is_available = not in_outage
            await asyncio.sleep(RETRY_SECONDS if in_outage else PROBE_SECONDS)

    async def _reach_broker(self) -> None:
        admin = AIOKafkaAdminClient(bootstrap_servers=self._hosts, client_id="forebay")
        try:
            await admin.start()
            if self._topics_in_doubt:
                await _create_topics(admin, set(self._names.values()))
                self._topics_in_doubt = False
        finally:
            await admin.close()
        self._producer = self._producer or await _start_producer(self._hosts)


class _KafkaSubscription(Subscription):
    def __init__(self, hosts: str, topic: str, connected: asyncio.Event) -> None:
        self._hosts = hosts
        self._topic = topic
        self._connected = connected
        self._consumer: AIOKafkaConsumer | None = None
        self._received: dict[TopicPartition, int] = {}
        self._last_complaint = ""
        # A task of its own, so that a cancelled `receive` does not undo a half-made join.
        self._joining = asyncio.create_task(self._join())

    async def receive(self) -> Event:
        while True:
            consumer = await asyncio.shield(self._joining)
            try:
                fetched = await consumer.getmany(timeout_ms=1000, max_records=1)
            except _FAILURES as error:
                # Some failures end the consumer's background tasks for good, so start afresh.
                if self._joining.done():
                    self._joining = asyncio.create_task(self._join(after=error))
                continue
            for partition, [record] in fetched.items():
                self._last_complaint = ""
                all_acknowledged = not self._received
                self._received[partition] = record.offset + 1
                try:
                    return Event.model_validate_json(record.value or b"")
                except ValidationError as error:
                    place = f"{self._topic}, partition {record.partition}, offset {record.offset}"
                    reason = error.errors()[0]["msg"]
                    message = "Passing over an unreadable event (%s): %s"
                    log.warning(message, place, reason, extra=about("event_skipped"))
                if all_acknowledged:
                    await self.acknowledge()

    async def acknowledge(self) -> None:
        received, self._received = self._received, {}
        if not self._consumer:
            return
        assigned = self._consumer.assignment()
        offsets = {partition: received[partition] for partition in received.keys() & assigned}
        try:
            if offsets:
                async with asyncio.timeout(ACKNOWLEDGE_SECONDS):
                    await self._consumer.commit(offsets)
        except _FAILURES as error:
            log.debug("Events of %s may come again: %s", self._topic, _reason(error))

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
                bootstrap_servers=self._hosts,
                client_id="forebay",
                group_id=f"forebay-{self._topic}",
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
            await _stop(_stop_consumer(consumer))

    def _complain(self, error: Exception) -> None:
        if (reason := _reason(error)) != self._last_complaint:
            message = "Cannot read %s, and will keep trying: %s"
            log.warning(message, self._topic, reason, extra=about("outage"))
        self._last_complaint = reason


async def _create_topics(admin: AIOKafkaAdminClient, names: set[str]) -> None:
    missing = sorted(names - set(await admin.list_topics()))
    if not missing:
        return
    settings = {"max.message.bytes": str(MAX_EVENT_BYTES)}
    # -1 asks for the broker's replication. aiokafka allows it only beside (empty) assignments.
    topics = [
        NewTopic(name, PARTITIONS, -1, replica_assignments={}, topic_configs=settings)
        for name in missing
    ]
    response = await admin.create_topics(topics)
    for name, code, message in response.topic_errors:
        # Another service may have won the race.
        if code not in (0, TopicAlreadyExistsError.errno):
            raise for_code(code)(f"cannot create the topic {name}: {message}")


async def _start_producer(hosts: str) -> AIOKafkaProducer:
    # Not idempotent: such a producer never gives up on an event, and duplicates are harmless.
    producer = AIOKafkaProducer(
        bootstrap_servers=hosts,
        client_id="forebay",
        acks="all",
        request_timeout_ms=int(REQUEST_SECONDS * 1000),
        max_request_size=MAX_EVENT_BYTES,
    )
    try:
        await producer.start()
    except BaseException:
        await _stop(producer.stop())
        raise
    return producer


async def _stop_consumer(consumer: AIOKafkaConsumer) -> None:
    try:
        await consumer.stop()
    finally:
        # With the broker down, `stop` can raise before it has closed its connections.
        await consumer._client.close()


async def _stop(stopping: Coroutine[Any, Any, None]) -> None:
    """Give a client a moment to take its leave, then let it finish in the background."""
    task = asyncio.create_task(stopping)
    _stopping.add(task)
    task.add_done_callback(_forget)
    await asyncio.wait([task], timeout=LEAVE_SECONDS)


def _forget(task: asyncio.Task[None]) -> None:
    _stopping.remove(task)
    if not task.cancelled() and (error := task.exception()):
        log.debug("A Kafka client did not stop cleanly: %r", error)


async def _cancel(task: asyncio.Task[Any]) -> None:
    # aiokafka swallows a cancellation that arrives while it closes a client.
    while not task.done():
        task.cancel()
        await asyncio.wait([task], timeout=0.1)


def _reason(error: BaseException) -> str:
    return str(error) or "no answer in time"

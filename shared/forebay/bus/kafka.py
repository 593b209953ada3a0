"""The bus of distributed mode: a Kafka topic and a consumer group for each `Topic`."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Self

from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaConnectionError

from forebay.bus import Bus, Subscription
from forebay.bus.dead_letters import DeadLetters
from forebay.bus.kafka_access import Access, explain_failure
from forebay.bus.kafka_calls import FAILURES, RETRY_SECONDS, cancel, give_a_moment, reason_of
from forebay.bus.kafka_subscription import KafkaSubscription
from forebay.bus.kafka_topics import DEAD_LETTERS, MAX_EVENT_BYTES, create_topics
from forebay.errors import OutageError, RefusedError, UsageError
from forebay.events import Event, Topic
from forebay.logs import about

log = logging.getLogger(__name__)

REQUEST_SECONDS = 5.0
PROBE_SECONDS = 5.0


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
                with suppress(*FAILURES):
                    async with asyncio.timeout(REQUEST_SECONDS):
                        await explain_failure(self._hosts, self._access)
            except RefusedError as refusal:
                raise UsageError(f"Kafka at {self._hosts}: {refusal}") from None
        self._watching = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        await cancel(self._watching)
        if self._producer:
            await give_a_moment(self._producer.stop())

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
        except FAILURES as error:
            self._topics_in_doubt = True
            raise OutageError(
                f"Kafka at {self._hosts} did not take an event: {reason_of(self._refusal or error)}"
            ) from error

    @asynccontextmanager
    async def subscribe(self, topic: Topic) -> AsyncIterator[Subscription]:
        subscription = KafkaSubscription(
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
            except (*FAILURES, RefusedError) as error:
                self._topics_in_doubt = True
                self._refusal = error if isinstance(error, RefusedError) else None
                # A broker that comes back, and then turns us away, is news.
                is_news = type(error) in (RefusedError, ConnectionError) and type(error) not in told
                if is_news or not told:
                    message = "Waiting for Kafka at %s: %s"
                    log.warning(message, self._hosts, reason_of(error), extra=about("outage"))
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
        await give_a_moment(producer.stop())
        raise
    return producer

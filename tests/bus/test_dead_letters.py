import asyncio
from contextlib import suppress

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from forebay.bus.dead_letters import MAX_VALUE_BYTES, DeadLetters
from forebay.bus.kafka import KafkaBus
from forebay.errors import OutageError
from forebay.events import Event, Topic

UNREADABLE = [b"\xff not JSON", b'{"version": 2, "job_id": "newer"}', None, b"x" * 500_000]


@pytest.fixture
async def send(kafka_server, prefix):
    async with KafkaBus(kafka_server.hosts, prefix) as bus:
        await bus.publish(Topic.ENDED, Event(job_id="the topics now exist"))

    async def send(*values):
        async with AIOKafkaProducer(bootstrap_servers=kafka_server.hosts) as other:
            for value in values:
                await other.send_and_wait(f"{prefix}files", value, b"key", partition=3)

    return send


async def dead_letters(server, prefix):
    partition = TopicPartition(f"{prefix}dead-letters", 0)
    async with AIOKafkaConsumer(
        bootstrap_servers=server.hosts, auto_offset_reset="earliest", fetch_max_wait_ms=50
    ) as reader:
        reader.assign([partition])
        count = (await reader.end_offsets([partition]))[partition]
        return [await reader.getone() for _ in range(count)]


async def test_unreadable_events_are_kept_with_origin_and_reason(
    kafka_server, prefix, send, take, caplog
):
    await send(*UNREADABLE, b'{"job_id": "a"}', b"?", b'{"job_id": "b"}')
    async with KafkaBus(kafka_server.hosts, prefix) as bus:
        async with bus.subscribe(Topic.FILES) as subscription:
            assert [(await subscription.receive()).job_id for _ in range(2)] == ["a", "b"]
        # Keeping "?" must not have acknowledged "a", which came before it.
        async with bus.subscribe(Topic.FILES) as subscription:
            assert await take(subscription, 2) == ["a", "b"]

    letters = await dead_letters(kafka_server, prefix)
    headers = [{name: fact.decode() for name, fact in letter.headers} for letter in letters]
    assert [each["offset"] for each in headers] == ["0", "1", "2", "3", "5", "5"]
    assert {(each["topic"], each["partition"]) for each in headers} == {(f"{prefix}files", "3")}
    for each, reason in zip(headers, ("Invalid JSON", "version", "empty"), strict=False):
        assert reason in each["reason"]
    assert [letter.value for letter in letters[:3]] == [*UNREADABLE[:2], b""]
    assert (len(letters[3].value), headers[3]["bytes"]) == (MAX_VALUE_BYTES, "500000")
    assert caplog.text.count("unreadable event") == 1


async def test_an_event_is_not_passed_until_its_dead_letter_is_kept(
    kafka_server, prefix, send, take, monkeypatch
):
    await send(b"?", b'{"job_id": "a"}')
    tried = asyncio.Event()

    async def fail(*_):
        tried.set()
        raise OutageError("not now")

    async with KafkaBus(kafka_server.hosts, prefix) as bus, bus.subscribe(Topic.FILES) as events:
        with monkeypatch.context() as patch, suppress(asyncio.CancelledError):
            patch.setattr(DeadLetters, "keep", fail)
            receiving = asyncio.create_task(events.receive())
            await tried.wait()
            assert receiving.cancel()
            await receiving
        assert await take(events, 1) == ["a"]
    assert [letter.value for letter in await dead_letters(kafka_server, prefix)] == [b"?"]

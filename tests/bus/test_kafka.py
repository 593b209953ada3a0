"""What only a real broker can show."""

import asyncio
import logging
import os
import signal
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from forebay.bus import kafka, kafka_subscription
from forebay.bus.kafka import KafkaBus
from forebay.bus.kafka_topics import PARTITIONS
from forebay.errors import OutageError
from forebay.events import Event, Topic

STUCK_SUBSCRIBER = """
import asyncio, sys
from forebay.bus.kafka import KafkaBus
from forebay.events import Topic

async def main():
    async with KafkaBus(*sys.argv[1:]) as bus, bus.subscribe(Topic.FILES) as subscription:
        print((await subscription.receive()).job_id, flush=True)
        await asyncio.sleep(120)

asyncio.run(main())
"""


@pytest.fixture
def new_bus(kafka_server, prefix):
    yield lambda: KafkaBus(kafka_server.hosts, prefix)
    kafka_server.start()


@asynccontextmanager
async def administrator(server):
    admin = AIOKafkaAdminClient(bootstrap_servers=server.hosts)
    await admin.start()
    try:
        yield admin
    finally:
        await admin.close()


async def members(server, prefix):
    """Waits out a rebalance, since an event received before its end comes again."""
    async with administrator(server) as admin:
        while True:
            [response] = await admin.describe_consumer_groups([f"forebay-{prefix}files"])
            [group] = response.to_object()["groups"]
            if group["state"] == "Stable":
                return {member["member_id"] for member in group["members"]}
            await asyncio.sleep(0.1)


async def publish_patiently(bus, job_id):
    while True:
        try:
            return await bus.publish(Topic.FILES, Event(job_id=job_id))
        except OutageError:
            await asyncio.sleep(0.1)


def complaints(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


async def test_services_that_start_together_create_each_topic(
    kafka_server, prefix, new_bus, caplog
):
    async with AsyncExitStack() as stack:
        buses = [await stack.enter_async_context(new_bus()) for _ in range(5)]
        await asyncio.gather(*(bus.publish(Topic.FILES, Event(job_id="a")) for bus in buses))
    async with administrator(kafka_server) as admin:
        topics = await admin.describe_topics([f"{prefix}{topic}" for topic in Topic])
        kept = ConfigResource(ConfigResourceType.TOPIC, f"{prefix}results", {"retention.ms": None})
        [described] = await admin.describe_configs([kept])
    [retention] = described.to_object()["resources"][0]["config_entries"]
    assert int(retention["config_value"]) == 30 * 24 * 3600 * 1000
    assert [len(topic["partitions"]) for topic in topics] == [PARTITIONS] * len(Topic)
    assert complaints(caplog) == []


async def test_a_busy_member_stays_and_a_killed_one_hands_over(kafka_server, prefix, new_bus, take):
    job_ids = {str(number) for number in range(60)}
    async with new_bus() as bus, bus.subscribe(Topic.FILES) as busy:
        await bus.publish(Topic.FILES, Event(job_id="first"))
        await take(busy, 1)
        survivor = await members(kafka_server, prefix)
        for job_id in job_ids:
            await bus.publish(Topic.FILES, Event(job_id=job_id))

        # `busy` does not call `receive` through two rebalances and a whole session timeout.
        command = [sys.executable, "-c", STUCK_SUBSCRIBER, kafka_server.hosts, prefix]
        doomed = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        try:
            assert (await doomed.stdout.readline()).decode().strip() in job_ids
            assert survivor < await members(kafka_server, prefix)
        finally:
            doomed.kill()
            await doomed.wait()
        while len(remaining := await members(kafka_server, prefix)) > 1:
            await asyncio.sleep(0.2)

        assert remaining == survivor
        assert sorted(await take(busy, len(job_ids))) == sorted(job_ids)


async def test_an_outage_is_waited_out_quietly(kafka_server, new_bus, caplog, monkeypatch):
    async with AsyncExitStack() as stack:
        running = await stack.enter_async_context(new_bus())
        early = await stack.enter_async_context(running.subscribe(Topic.FILES))
        async with new_bus() as leaving, leaving.subscribe(Topic.BATCHES) as abandoned:
            await leaving.publish(Topic.BATCHES, Event(job_id="before"))
            await abandoned.receive()
            await asyncio.to_thread(kafka_server.stop)
            await abandoned.acknowledge()
        caplog.clear()

        started_early = await stack.enter_async_context(new_bus())
        late = await stack.enter_async_context(started_early.subscribe(Topic.BATCHES))
        receiving = [asyncio.create_task(each.receive()) for each in (early, late)]
        with monkeypatch.context() as patch:
            patch.setattr(kafka, "REQUEST_SECONDS", 0.3)
            for bus in (running, started_early):
                with pytest.raises(OutageError, match=kafka_server.hosts):
                    await bus.publish(Topic.ENDED, Event(job_id="during"))

        await asyncio.to_thread(kafka_server.start)
        await publish_patiently(running, "after")
        await publish_patiently(started_early, "after")
        assert [(await each).job_id for each in receiving] == ["after", "before"]
    # Each bus may also tell once of a broker that hangs up while it starts.
    assert 1 <= len(complaints(caplog)) <= 5


async def test_a_broker_that_never_answers_holds_up_nobody(kafka_server, new_bus, monkeypatch):
    pid = kafka_server.pid
    try:
        async with new_bus() as bus, bus.subscribe(Topic.FILES) as subscription:
            await bus.publish(Topic.FILES, Event(job_id="before"))
            await subscription.receive()
            os.kill(pid, signal.SIGSTOP)
            monkeypatch.setattr(kafka, "REQUEST_SECONDS", 0.2)
            monkeypatch.setattr(kafka_subscription, "ACKNOWLEDGE_SECONDS", 0.2)
            await subscription.acknowledge()
            with pytest.raises(OutageError, match="no answer in time"):
                await bus.publish(Topic.FILES, Event(job_id="during"))
    finally:
        os.kill(pid, signal.SIGCONT)

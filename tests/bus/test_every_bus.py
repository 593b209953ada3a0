"""What holds for both implementations."""

import asyncio
import contextlib
from datetime import UTC, datetime

import pytest

from forebay.bus.kafka import KafkaBus
from forebay.bus.memory import MemoryBus
from forebay.events import Event, Topic
from forebay.jobs import MAX_FINDINGS, MAX_MESSAGE_LENGTH, Finding, Job, Status


@pytest.fixture(params=["memory", "kafka"])
def unopened_bus(request, prefix):
    if request.param == "memory":
        return MemoryBus()
    return KafkaBus(request.getfixturevalue("kafka_server").hosts, prefix)


@pytest.fixture
async def bus(unopened_bus):
    async with unopened_bus as bus:
        yield bus


async def announce(bus, job_ids, topic=Topic.FILES):
    for job_id in job_ids:
        await bus.publish(topic, Event(job_id=job_id))


async def test_events_wait_for_the_first_subscriber_of_their_own_topic(bus, take):
    for topic in Topic:
        await announce(bus, [f"for {topic}"], topic)
    for topic in Topic:
        async with bus.subscribe(topic) as subscription:
            assert await take(subscription, 1) == [f"for {topic}"]


async def test_the_longest_report_arrives_whole(bus):
    findings = [
        Finding(line=line, rule="number", message="é" * MAX_MESSAGE_LENGTH)
        for line in range(MAX_FINDINGS)
    ]
    job = Job.model_validate(
        {name: None for name, field in Job.model_fields.items() if field.is_required()}
        | {"id": "a", "file": "a.rep", "size": 1, "status": Status.REJECTED, "dry_run": False}
        | {"errors": findings, "error_count": MAX_FINDINGS, "warnings": findings, "questions": []}
        | {"importers": ["REP"], "counts": {}, "tables": {}, "settings": {}}
        | {"received_at": datetime(2024, 1, 1, tzinfo=UTC), "received_by": "watcher"}
        | {"validation_skipped": False, "unmapped": [], "companions": [], "values": {}}
    )
    event = Event(job_id=job.id, job=job)
    async with bus.subscribe(Topic.REPORTS) as subscription:
        await bus.publish(Topic.REPORTS, event)
        assert await subscription.receive() == event


async def test_only_unacknowledged_events_come_again(bus, take):
    job_ids = {str(number) for number in range(40)}
    await announce(bus, job_ids)
    async with bus.subscribe(Topic.FILES) as first:
        acknowledged = set(await take(first, 15))
        await first.receive()
    async with bus.subscribe(Topic.FILES) as second:
        assert sorted(await take(second, 25)) == sorted(job_ids - acknowledged)


async def test_waiting_events_come_several_at_once_and_a_lone_one_by_itself(bus):
    await announce(bus, job_ids := [str(number) for number in range(40)])
    async with bus.subscribe(Topic.FILES) as subscription:
        groups = []
        while sum(map(len, groups)) < len(job_ids):
            groups.append([event.job_id for event in await subscription.receive_up_to(8)])
        assert {job_id for group in groups for job_id in group} == set(job_ids)
        assert 1 < max(map(len, groups)) <= 8
        await announce(bus, ["lone"])
        assert await subscription.receive_up_to(8) == [Event(job_id="lone")]


async def test_cancelling_receive_loses_nothing(bus):
    job_ids = [str(number) for number in range(50)]
    received = []

    async def announce_slowly():
        for job_id in job_ids:
            await announce(bus, [job_id])
            await asyncio.sleep(0.002)

    async with bus.subscribe(Topic.FILES) as subscription, asyncio.TaskGroup() as tasks:
        tasks.create_task(announce_slowly())
        while len(received) < len(job_ids):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0.001):
                    received.append((await subscription.receive()).job_id)
    assert sorted(received) == sorted(job_ids)


async def test_subscribers_share_the_events(bus):
    shares = ([], [])

    async def work(share):
        async with bus.subscribe(Topic.FILES) as subscription:
            while True:
                share.append((await subscription.receive()).job_id)
                await subscription.acknowledge()
                await asyncio.sleep(0.005)

    async with asyncio.TaskGroup() as tasks:
        workers = [tasks.create_task(work(share)) for share in shares]
        # Events may come twice while the group is forming.
        while not all(shares):
            await announce(bus, ["early", "also early"])
            await asyncio.sleep(0.05)
        job_ids = [f"job {number}" for number in range(60)]
        await announce(bus, job_ids)
        while not {*job_ids} <= {*shares[0], *shares[1]}:
            await asyncio.sleep(0.01)
        for worker in workers:
            worker.cancel()

    first, second = ([job_id for job_id in share if job_id in job_ids] for share in shares)
    assert first
    assert second
    assert sorted(first + second) == sorted(job_ids)

import asyncio
import gc
import secrets

from aiokafka.consumer.group_coordinator import GroupCoordinator
from aiokafka.errors import IllegalGenerationError

from forebay.bus import kafka, kafka_subscription
from forebay.events import Event, Topic


async def test_a_refusal_that_comes_late_logs_no_traceback(kafka_server, monkeypatch, caplog):
    """As it does for a member that was frozen while it acknowledged."""
    refused = asyncio.Event()

    async def refuse_late(*_):
        await asyncio.sleep(0.1)
        refused.set()
        raise IllegalGenerationError

    monkeypatch.setattr(kafka_subscription, "ACKNOWLEDGE_SECONDS", 0.01)
    monkeypatch.setattr(GroupCoordinator, "_do_commit_offsets", refuse_late)
    bus = kafka.KafkaBus(kafka_server.hosts, f"{secrets.token_hex(4)}.")
    async with bus, bus.subscribe(Topic.FILES) as events:
        await bus.publish(Topic.FILES, Event(job_id="a"))
        await events.receive()
        await events.acknowledge()
        await refused.wait()
    gc.collect()
    assert "never retrieved" not in caplog.text

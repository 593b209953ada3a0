from forebay.bus.memory import MAX_UNREAD, MemoryBus
from forebay.events import Event, Topic

MANY = [str(number) for number in range(3 * MAX_UNREAD)]


async def announce(bus, topic, job_ids):
    for job_id in job_ids:
        await bus.publish(topic, Event(job_id=job_id))


async def test_an_event_is_queued_again_only_once_it_has_been_taken(take):
    async with MemoryBus() as bus, bus.subscribe(Topic.FILES) as subscription:
        await announce(bus, Topic.FILES, "abac")
        assert await take(subscription, 3) == ["a", "b", "c"]
        await announce(bus, Topic.FILES, "a")
        assert await take(subscription, 1) == ["a"]


async def test_unread_results_keep_only_the_newest_but_work_is_never_dropped(take):
    async with MemoryBus() as bus:
        for topic, kept in {Topic.RESULTS: MANY[-MAX_UNREAD:], Topic.FILES: MANY}.items():
            await announce(bus, topic, MANY)
            async with bus.subscribe(topic) as subscription:
                assert await take(subscription, len(kept)) == kept


async def test_a_slow_subscriber_misses_no_result(take):
    async with MemoryBus() as bus, bus.subscribe(Topic.RESULTS) as subscription:
        await announce(bus, Topic.RESULTS, MANY)
        assert await take(subscription, len(MANY)) == MANY

"""`make chaos` in short: one fault of each main kind."""

import asyncio

import pytest

from tests.chaos.checks import differences
from tests.chaos.feed import make_feed
from tests.chaos.run import run

SEED = 1
FEED = make_feed(SEED, files=30)


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    result = asyncio.run(run(tmp_path_factory.mktemp("calm"), FEED))
    assert not result.problems
    statuses = {job[2] for job in result.outcome["jobs"]}
    assert statuses == {"committed", "superseded", "duplicate", "rejected"}
    return result.outcome


async def test_services_store_the_same_through_faults(
    tmp_path, calm, postgres_server, kafka_server
):
    servers = {"postgres": postgres_server, "kafka": kafka_server}
    try:
        result = await run(tmp_path, FEED, seed=SEED, faults=9, **servers)
    finally:
        for server in servers.values():
            server.start()
    assert [*result.problems, *differences(calm, result.outcome)] == []
    assert result.faults.hits.total()


async def test_embedded_forebay_stores_the_same_through_faults(tmp_path, calm):
    result = await run(tmp_path, FEED, seed=SEED, faults=3)
    assert [*result.problems, *differences(calm, result.outcome)] == []
    assert result.faults.hits.total()

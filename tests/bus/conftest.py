import asyncio
import secrets

import pytest


@pytest.fixture
def prefix():
    """Gives each test topics and consumer groups of its own."""
    return f"test-{secrets.token_hex(4)}."


@pytest.fixture
def take():
    """Receive and acknowledge events until `count` different jobs have been named."""

    async def take(subscription, count):
        job_ids = []
        async with asyncio.timeout(60):
            while len(set(job_ids)) < count:
                job_ids.append((await subscription.receive()).job_id)
        await subscription.acknowledge()
        return job_ids

    return take

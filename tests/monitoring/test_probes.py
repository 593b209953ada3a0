import asyncio
import json
import socket

import httpx

from tests.end_to_end.processes import Installation
from tests.harness import until


def unused_port():
    """Ours, and refuses connections while it is open."""
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))
    return reserved


async def test_services_live_through_outages_and_say_what_they_wait_for(
    tmp_path, postgres_url, postgres_server
):
    with unused_port() as broker, unused_port() as api:
        kafka, port = f"127.0.0.1:{broker.getsockname()[1]}", api.getsockname()[1]
        api.close()
        await asyncio.to_thread(postgres_server.stop)
        options = {"kafka": kafka, "port": port, "log_format": "json"}
        with Installation(tmp_path, postgres_url, **options) as site:
            processes = [site.start("service", name) for name in ("watcher", "watcher", "api")]
            addresses = [(await site.logged(one, r"http://[\d.:]+"))[0] for one in processes[:2]]
            await site.logged(processes[2], "Waiting for Kafka")
            addresses.append(f"http://127.0.0.1:{port}")
            await all_wait_for(addresses, ["database"])

            await asyncio.to_thread(postgres_server.start)
            await all_wait_for(addresses, ["broker"])
            assert httpx.get(f"{addresses[2]}/jobs").status_code == 200

            await asyncio.to_thread(postgres_server.stop)
            await all_wait_for(addresses, ["database", "broker"])
            for process in processes:
                process.terminate()
            assert [process.wait(20) for process in processes] == [0, 0, 0]
    assert addresses[0].startswith("http://127.0.0.1:")
    for process in processes:
        actions = {json.loads(line)["action"] for line in process.log.read_text().splitlines()}
        assert actions >= {"outage", "started"}


async def all_wait_for(addresses, causes):
    async def have_noticed():
        replies = [await client.get(f"{address}/readyz") for address in addresses]
        assert {reply.status_code for reply in replies} == {503}
        return all(reply.json()["waits_for"] == causes for reply in replies)

    async with httpx.AsyncClient(timeout=30) as client:
        await until(have_noticed)
        for address in addresses:
            assert (await client.get(f"{address}/livez")).status_code == 200
            healthy = await client.get(f"{address}/healthz")
            assert healthy.status_code == (503 if "database" in causes else 200)

"""The compose file's own commands, variables and health checks, on real servers."""

import asyncio
import contextlib
import subprocess
from pathlib import Path

import asyncpg
import httpx
import pytest
import yaml
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from deploy.throwaway.postgres import Postgres, program_directory
from tests.conftest import created
from tests.deployment.rendering import REPOSITORY, compose, kubernetes
from tests.deployment.stack import Stack, install_wheel

EXAMPLE = (REPOSITORY / "cli" / "forebay_cli" / "examples" / "exercise.rep").read_text()


async def eventually(condition):
    async with asyncio.timeout(90):
        while not (result := await condition()):
            await asyncio.sleep(0.2)
    return result


async def healthy(*containers):
    for container in containers:
        await eventually(lambda one=container: asyncio.to_thread(one.is_healthy))


@pytest.fixture
async def stack(tmp_path, kafka_server):
    """Set up. The server is its own, since it gets the generated password."""
    compose()
    with created(Postgres) as postgres:
        servers = {"postgres:5432": f"127.0.0.1:{postgres.port}", "kafka:9092": kafka_server.hosts}
        with Stack(tmp_path, install_wheel(tmp_path), servers) as stack:
            assert stack.start("setup").process.wait() == 0
            await initialise_as_the_image_does(postgres, stack)
            yield stack


async def initialise_as_the_image_does(postgres, stack):
    variables = stack.services["postgres"]["environment"]
    file = Path(variables["POSTGRES_PASSWORD_FILE"])
    password = Path(stack.mounts("postgres")[str(file.parent)], file.name).read_text().strip()
    connection = await asyncpg.connect(postgres.url)
    await connection.execute(f"CREATE ROLE postgres SUPERUSER LOGIN PASSWORD '{password}'")
    await connection.close()
    server = f"{password}@127.0.0.1:{postgres.port}"
    [script] = yaml.safe_load((REPOSITORY / "docker-compose.yml").read_text())["configs"].values()
    subprocess.run(
        [program_directory() / "psql", "-vON_ERROR_STOP=1", f"postgresql://postgres:{server}"],
        input=f"ALTER ROLE forebay RENAME TO throwaway;\n{script['content']}".encode(),
        env={"POSTGRES_PASSWORD": password},
        check=True,
    )
    with pytest.raises(asyncpg.InvalidPasswordError):
        await asyncpg.connect(f"postgresql://postgres:{server}")
    connection = await asyncpg.connect(f"postgresql://forebay:{server}")
    assert await connection.fetchval("SHOW is_superuser") == "off"
    await connection.close()


class Scaler:
    """Sees the parsers' group as KEDA does, by the names in its manifest."""

    def __init__(self, stack):
        [self.spec] = [each["spec"] for each in kubernetes("ScaledObject")]
        names = self.spec["triggers"][0]["metadata"]
        self.topic = stack.topic_prefix + names["topic"]
        self.group = names["consumerGroup"].replace(names["topic"], self.topic)
        self.admin = AIOKafkaAdminClient(bootstrap_servers=stack.servers["kafka:9092"])
        self.consumer = AIOKafkaConsumer(bootstrap_servers=stack.servers["kafka:9092"])

    async def __aenter__(self):
        await self.admin.start()
        await self.consumer.start()
        [topic] = await self.admin.describe_topics([self.topic])
        self.partitions = [TopicPartition(self.topic, n) for n in range(len(topic["partitions"]))]
        return self

    async def __aexit__(self, *_):
        await self.consumer.stop()
        await self.admin.close()

    async def has_lag(self, expected):
        ends = await self.consumer.end_offsets(self.partitions)
        done = await self.admin.list_consumer_group_offsets(self.group)
        return expected(sum(ends.values()) - sum(max(one.offset, 0) for one in done.values()))

    async def has_members(self, count):
        [described] = await self.admin.describe_consumer_groups([self.group])
        [(_, _, state, _, _, members, *_)] = described.groups
        return (state, len(members)) == ("Stable", count)


async def test_the_stack_commits_files_scales_and_stops(stack):
    watcher, validator, writer, api = map(stack.start, ["watcher", "validator", "writer", "api"])
    await healthy(watcher, validator, writer, api)
    where = "import forebay, forebay_cli; print(forebay.__file__, forebay_cli.__file__)"
    paths = api.execute("python", "-c", where)[1].split()
    assert [Path(path).is_relative_to(stack.programs.parent) for path in paths] == [True, True]

    async with contextlib.AsyncExitStack() as opened:
        client = await opened.enter_async_context(
            httpx.AsyncClient(base_url=f"http://127.0.0.1:{api.port}", timeout=60)
        )
        assert (await client.get("/jobs")).status_code == 401
        token = api.execute("cat", "/run/secrets/api/token")[1].strip()
        assert (await client.post("/session", json={"token": token})).is_success
        assert "<script" in (await client.get("/")).text

        async def job(file, status):
            async def found():
                jobs = (await client.get("/jobs")).raise_for_status().json()["items"]
                return [each for each in jobs if (each["file"], each["status"]) == (file, status)]

            return (await eventually(found))[0]

        # Files that wait are lag, and the lag goes with them.
        scaler = await opened.enter_async_context(Scaler(stack))
        assert scaler.spec["maxReplicaCount"] == len(scaler.partitions)
        (stack.home / "inbox" / "first.rep").write_text(EXAMPLE)
        (stack.home / "inbox" / "levels.txt").write_text("Nobody knows this format.\n")
        await eventually(lambda: scaler.has_lag(lambda lag: lag >= 2))
        first = stack.start("parser")
        assert (await job("first.rep", "committed"))["counts"]["states"] > 0
        await job("levels.txt", "unmatched")
        await eventually(lambda: scaler.has_lag(lambda lag: lag == 0))

        second = stack.start("parser")
        await healthy(first, second)
        await eventually(lambda: scaler.has_members(2))
        first.process.terminate()
        assert first.process.wait(30) == 0
        upload = {"file": ("second.rep", EXAMPLE.replace("\n", "\n\n", 1))}
        assert (await client.post("/files", files=upload)).status_code == 202
        await job("second.rep", "committed")

    assert any((stack.home / "reports").iterdir())
    assert not (stack.home / "blobs").exists()
    lasting = [watcher, second, validator, writer, api]
    for container in lasting:
        container.process.terminate()
    assert [container.process.wait(30) for container in lasting] == [0] * 5
    for container in stack.containers:
        log = container.log.read_text()
        assert "Traceback" not in log and token not in log

"""Services that start before their servers. A port that opens late stands for a late server."""

import asyncio
import contextlib
import socket

from aiokafka import AIOKafkaProducer

from deploy.throwaway.server import HOST
from forebay.settings import load_settings
from forebay.sweep import Sweep
from forebay_cli import assembly
from tests.harness import Forebay, gauge, until


class LatePort:
    def __init__(self, stack, server):
        self._stack, self._server = stack, server
        self._socket = stack.enter_context(socket.socket())
        self._socket.bind((HOST, 0))
        self.port = self._socket.getsockname()[1]

    async def open(self):
        self._stack.callback((await asyncio.start_server(self._relay, sock=self._socket)).close)

    async def _relay(self, reader, writer):
        async def pump(source, sink):
            with contextlib.closing(sink), contextlib.suppress(OSError):
                while data := await source.read(65536):
                    sink.write(data)

        far_reader, far_writer = await asyncio.open_connection(HOST, self._server.port)
        await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer))


async def test_five_early_services_migrate_once_and_outlast_a_garbled_event(
    postgres_server, postgres_url, kafka_server, tmp_path, caplog
):
    runtimes = asyncio.Queue()

    async def service(*parts):
        async with (
            assembly.open_bus(settings) as bus,
            assembly.open_runtime(settings, bus, patient=True) as runtime,
            assembly.running(*(part(runtime) for part in parts)),
        ):
            runtimes.put_nowait(runtime)
            await asyncio.Future()

    async def garble(topic, event):
        async with AIOKafkaProducer(bootstrap_servers=kafka_server.hosts) as producer:
            await producer.send_and_wait(f"early.{topic}", event.model_dump_json().encode()[:-1])

    async def are_waiting():
        return caplog.text.count("Waiting for Kafka") == 5

    async def has_broker():
        return last.bus.is_available

    async def has_complained():
        return "early.dead-letters" in caplog.text

    with contextlib.ExitStack() as stack:
        database, broker = LatePort(stack, postgres_server), LatePort(stack, kafka_server)
        url = postgres_url.replace(f":{postgres_server.port}/", f":{database.port}/")
        options = {"db": url, "kafka": f"{HOST}:{broker.port}", "topic_prefix": "early."}
        settings = load_settings({"home": tmp_path, "workers": 1, "lease_seconds": 2, **options})
        async with assembly.running(
            service(assembly.parser),
            service(assembly.validator),
            service(assembly.writer, assembly.reporter),
            service(lambda runtime: Sweep(runtime).run()),
            service(),
        ):
            await until(are_waiting)
            assert runtimes.empty()
            await database.open()
            *_, last = [await runtimes.get() for _ in range(5)]
            assert await last.db.read("SELECT version FROM migrations") == [{"version": 1}]
            await broker.open()
            await until(has_broker)

            forebay = Forebay(last)
            last.bus.publish = garble
            job_id = await forebay.receive("a.csv", gauge((0, 1.5)))
            del last.bus.publish
            assert (await forebay.ended(job_id)).status == "committed"
            assert await forebay.levels() == [(0, 1.5)]
            await until(has_complained)

"""`run` and `service`."""

import asyncio
import contextlib
import socket
from functools import partial

from forebay.errors import UsageError
from forebay.events import Topic
from forebay.jobs import Status
from forebay.logs import about
from forebay.runtime import Runtime, log
from forebay.settings import Settings
from forebay.settings_file import INBOX
from forebay.store import is_postgres
from forebay.sweep import Sweep
from forebay_cli import assembly
from forebay_cli.terminal.following import Follower
from forebay_cli.terminal.output import print_job
from forebay_cli.work.embedded import check_formats


async def run_all(settings: Settings, as_json: bool, listener: socket.socket | None = None) -> None:
    from forebay_api.server import listen, run_api
    from forebay_cli.work.probes import api_runtime

    if as_json and settings.kafka:
        raise UsageError("With Kafka, read the jobs from the topic 'results' instead of --json.")
    _check_folders(settings)
    with listener or listen(settings) as listening:
        async with (
            assembly.open_bus(settings) as bus,
            api_runtime(settings, bus, listening) as runtime,
            assembly.running(
                *assembly.pipeline(runtime),
                Sweep(runtime).run(),
                assembly.flagging(runtime),
                assembly.pages(runtime),
                _watch(runtime),
                run_api(runtime, listening),
            ),
        ):
            await (_print_results(runtime) if as_json else asyncio.Future())


async def run_once(settings: Settings, as_json: bool) -> int:
    _check_folders(settings)
    for folder in settings.folders:
        if folder.name != INBOX and not folder.path.is_dir():
            raise UsageError(f"The folder {folder.name!r} is not there: {folder.path}")
    async with assembly.open_bus(settings) as bus, assembly.open_runtime(settings, bus) as runtime:
        follower = Follower(runtime, as_json, asks=False)
        follower.wanted += (Status.UNDONE,)
        sql = "SELECT id FROM jobs WHERE NOT reported AND site = $1 ORDER BY rank"
        for left_over in await runtime.db.read(sql, runtime.blobs.site):
            follower.add(left_over["id"])
        async with assembly.running(*assembly.pipeline(runtime), Sweep(runtime).run()):
            return await follower.follow(_look_once(runtime, follower))


def _check_folders(settings: Settings) -> None:
    check_formats(folder.settings for folder in settings.job_folders)
    for folder in settings.job_folders:
        folder.registry_settings("")


async def _look_once(runtime: Runtime, follower: Follower) -> None:
    from forebay_cli.work.fetch import tell
    from forebay_watcher.sources.schedule import Schedule
    from forebay_watcher.watcher import Watcher

    async with asyncio.TaskGroup() as group:
        group.create_task(assembly.flagging(runtime))
        group.create_task(Watcher(runtime, follower.add).run(once=True))
        group.create_task(Schedule(runtime, partial(tell, follower)).run(once=True))


async def run_one(settings: Settings, name: str) -> None:
    from forebay_cli.work.probes import api_runtime, probed_runtime

    if not settings.kafka or not is_postgres(settings):
        raise UsageError("A service needs --kafka and a PostgreSQL --db. Or use 'forebay run'.")
    async with assembly.open_bus(settings) as bus, contextlib.AsyncExitStack() as opened:
        if name == "api":
            from forebay_api.server import listen, run_api

            listener = opened.enter_context(listen(settings))
            runtime = await opened.enter_async_context(api_runtime(settings, bus, listener))
            parts = [run_api(runtime, listener)]
        else:
            runtime = await opened.enter_async_context(probed_runtime(settings, bus))
            parts = _parts_of(name, runtime)
        async with assembly.running(*parts):
            log.info("The %s is running.", name, extra=about("started", service=name))
            await asyncio.Future()


def _parts_of(name: str, runtime: Runtime) -> list[assembly.Service]:
    match name:
        case "watcher":
            return [_watch(runtime)]
        case "parser":
            check_formats(folder.settings for folder in runtime.settings.folders)
            return [assembly.parser(runtime), assembly.pages(runtime)]
        case "validator":
            return [assembly.validator(runtime)]
        case "writer":
            writing = [assembly.writer(runtime), assembly.flagging(runtime)]
            return [*writing, assembly.reporter(runtime), Sweep(runtime).run()]
    raise UsageError(f"There is no service {name!r}.")


async def _watch(runtime: Runtime) -> None:
    from forebay_watcher.sources.schedule import Schedule
    from forebay_watcher.watcher import Watcher

    for folder in runtime.settings.folders:
        log.info("Watching %s", folder.path, extra=about("watching", folder=folder.name))
    for source in runtime.settings.sources:
        if source.every:
            told = about("watching", source=source.name)
            log.info("Fetching %s every %s", source.name, source.every, extra=told)
    async with assembly.running(Schedule(runtime).run()):
        await Watcher(runtime).run()


async def _print_results(runtime: Runtime) -> None:
    async with runtime.bus.subscribe(Topic.RESULTS) as results:
        while True:
            job = (await results.receive()).job
            assert job
            print_job(job, as_json=True)
            await results.acknowledge()

"""For commands that run the stages themselves, on their own jobs."""

import contextlib
from collections.abc import AsyncIterator, Iterable, Mapping

from forebay.bus.memory import MemoryBus
from forebay.runtime import Runtime
from forebay.settings import Settings
from forebay.sweep import Sweep
from forebay_cli import assembly
from forebay_cli.terminal.following import Follower


def check_formats(all_settings: Iterable[Mapping[str, str]]) -> None:
    for name in {settings["format"] for settings in all_settings if "format" in settings}:
        from forebay.file_settings import plugin_folders
        from forebay_parser.matching import check_format

        check_format(name, plugin_folders)


@contextlib.asynccontextmanager
async def embedded(settings: Settings, as_json: bool) -> AsyncIterator[tuple[Runtime, Follower]]:
    """No service need be running. Where Kafka is set up, it still gets the results."""
    async with (
        MemoryBus() as bus,
        assembly.open_bus(settings) as outlet,
        assembly.open_runtime(settings, bus) as runtime,
    ):
        follower = Follower(runtime, as_json)
        sweep = Sweep(runtime, only=follower.open_jobs)
        async with assembly.running(*assembly.pipeline(runtime, outlet), sweep.run()):
            yield runtime, follower

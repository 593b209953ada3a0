"""`import`, `answer` and `retry`: commands that run the stages themselves, for their own jobs."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from forebay.bus.memory import MemoryBus
from forebay.errors import UsageError
from forebay.file_settings import check_file_settings
from forebay.ledger import resume
from forebay.ledger.intake import Arrival, receive
from forebay.runtime import Runtime, through_outages
from forebay.settings import Folder, Settings
from forebay.sweep import Sweep
from forebay_cli import assembly
from forebay_cli.following import Follower
from forebay_watcher.scan import Found, own_paths, scan
from forebay_watcher.take import take


async def import_paths(
    settings: Settings, paths: list[Path], given: dict[str, str], dry_run: bool, as_json: bool
) -> int:
    given = check_file_settings(given)
    check_formats([given])
    files = list({found.path: found for path in paths for found in _files(path, settings)}.values())
    if not files:
        raise UsageError(f"There are no files in {', '.join(map(str, paths))}.")

    async def receive_all(runtime: Runtime, follower: Follower) -> None:
        for found in files:
            copy = partial(asyncio.to_thread, take, found, runtime.blobs, settings.max_file_bytes)
            taken = await through_outages(copy)
            folder = settings.folder_of(Path(found.path))
            name = str(Path(found.path).relative_to(folder.path)) if folder else found.relative
            arrival = Arrival(name, found.origin, folder, given, dry_run)
            if entry := await through_outages(partial(receive, runtime, arrival, taken)):
                follower.add(entry.id)

    async with _embedded(settings, as_json) as (runtime, follower):
        return await follower.follow(receive_all(runtime, follower), expected=len(files))


async def answer_job(
    settings: Settings, job_id: str, answers: dict[str, str], for_folder: bool, as_json: bool
) -> int:
    check_formats([answers])
    async with _embedded(settings, as_json) as (runtime, follower):
        for resumed in await resume.answer(runtime, job_id, answers, for_folder=for_folder):
            follower.add(resumed)
        return await follower.follow()


async def retry_job(settings: Settings, job_id: str, given: dict[str, str], as_json: bool) -> int:
    check_formats([given])
    async with _embedded(settings, as_json) as (runtime, follower):
        await resume.retry(runtime, job_id, given)
        follower.add(job_id)
        return await follower.follow()


def check_formats(all_settings: Iterable[Mapping[str, str]]) -> None:
    for name in {settings["format"] for settings in all_settings if "format" in settings}:
        from forebay.file_settings import plugin_folders
        from forebay_parser.matching import check_format

        check_format(name, plugin_folders)


@contextlib.asynccontextmanager
async def _embedded(settings: Settings, as_json: bool) -> AsyncIterator[tuple[Runtime, Follower]]:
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


def _files(path: Path, settings: Settings) -> Iterator[Found]:
    def refuse(problem: OSError) -> None:
        raise UsageError(f"{problem.filename} cannot be read: {problem.strerror}.")

    if path.is_dir():
        listed = scan(Folder(name="import", path=path.resolve()), own_paths(settings), refuse)
        yield from sorted(listed, key=lambda found: found.order)
    else:
        real = path.resolve()
        yield Found(str(real), path.name, Folder(name="import", path=real.parent), path.stat())

"""`import` and `answer`."""

import asyncio
import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

from forebay.blobs import Snapshot
from forebay.companions import CompanionRules, companion_rules
from forebay.errors import UsageError
from forebay.file_settings import check_file_settings
from forebay.folders import Folder
from forebay.ledger import resume
from forebay.ledger.arrival import Arrival, Refusal
from forebay.ledger.changes import local_user
from forebay.ledger.companion_jobs import supply
from forebay.ledger.held import waiting_for
from forebay.ledger.intake import receive_all
from forebay.runtime import Runtime, through_outages
from forebay.settings import Settings
from forebay_cli.terminal.following import Follower
from forebay_cli.work.embedded import check_formats, embedded
from forebay_watcher.scan import Found, named_files, own_paths, scan
from forebay_watcher.take import in_groups, take


async def import_paths(
    settings: Settings, paths: list[Path], given: dict[str, str], dry_run: bool, as_json: bool
) -> int:
    given = check_file_settings(given)
    check_formats([given])

    def arrival_of(found: Found) -> Arrival:
        folder = settings.folder_of(Path(found.path))
        name = str(Path(found.path).relative_to(folder.path)) if folder else found.relative
        companions = found.companion_signatures
        return Arrival(name, found.origin, folder, given, dry_run, companions=companions)

    async def receive_groups(runtime: Runtime, follower: Follower) -> None:
        for group in in_groups(files, lambda found: found):
            own = []
            for found in group:
                is_companion = rules.owners_of(found.name)
                if not (is_companion and await _supplied(runtime, follower, found, dry_run)):
                    own.append((found, arrival_of(found)))
            await receive_files(runtime, follower, own)

    async with embedded(settings, as_json) as (runtime, follower):
        # Only now, so that the plug-ins load for this and for the parser at the same time.
        rules = await asyncio.to_thread(companion_rules, settings.plugin_folders)
        if not (files := await asyncio.to_thread(files_in, paths, settings, rules)):
            raise UsageError(f"There are no files in {', '.join(map(str, paths))}.")
        return await follower.follow(receive_groups(runtime, follower), expected=len(files))


async def receive_files(
    runtime: Runtime, follower: Follower, files: list[tuple[Found, Arrival]]
) -> None:
    """In one transaction. They are followed in the order given."""
    taken = [(arrival, await _taken(runtime, found)) for found, arrival in files]
    entries = await through_outages(partial(receive_all, runtime, taken)) if taken else []
    origins = [arrival.origin for _, arrival in files]
    for entry in sorted(entries, key=lambda one: origins.index(one.origin)):
        follower.add(entry.id)


async def _taken(runtime: Runtime, found: Found) -> Snapshot | Refusal:
    limit = runtime.settings.max_file_bytes
    return await through_outages(partial(asyncio.to_thread, take, found, runtime.blobs, limit))


async def _supplied(runtime: Runtime, follower: Follower, found: Found, dry_run: bool) -> bool:
    """Whether the file went to jobs that an earlier command left waiting for it."""
    waiting = await waiting_for(runtime, found.origin, dry_run=dry_run)
    for held in waiting:
        if isinstance(taken := await _taken(runtime, found), Refusal):
            return False
        await supply(runtime, held, {found.name: taken}, local_user())
        follower.add(held.id)
    return bool(waiting)


async def answer_job(
    settings: Settings, job_id: str, answers: dict[str, str], for_folder: bool, as_json: bool
) -> int:
    check_formats([answers])
    async with embedded(settings, as_json) as (runtime, follower):
        for resumed in await resume.answer(runtime, job_id, answers, for_folder=for_folder):
            follower.add(resumed)
        follower.add(job_id)
        return await follower.follow()


def files_in(
    paths: list[Path],
    settings: Settings,
    rules: CompanionRules,
    on_ignored: Callable[[str], None] = lambda relative: None,
) -> list[Found]:
    def refuse(problem: OSError) -> None:
        raise UsageError(f"{problem.filename} cannot be read: {problem.strerror}.")

    files: list[Found] = []
    for are_folders, some in itertools.groupby(paths, Path.is_dir):
        if not are_folders:
            try:
                files += named_files(some, rules)
            except OSError as problem:
                refuse(problem)
            continue
        for path in some:
            folder = Folder(name="import", path=path.resolve())
            listed = scan(folder, own_paths(settings), refuse, rules, on_ignored)
            files += sorted(listed, key=lambda found: found.order)
    attached = {one.path for found in files for one in found.companions}
    distinct = {found.path: found for found in files}.values()
    return [found for found in distinct if found.companions or found.path not in attached]

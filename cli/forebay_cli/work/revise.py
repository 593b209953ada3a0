"""`retry` and `undo`, which run the stages themselves and see their jobs through."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from forebay.clearance import UNLIMITED
from forebay.errors import WrongStateError
from forebay.file_settings import check_file_settings, did_you_mean
from forebay.jobs import SUCCEEDED, Status
from forebay.ledger import revising
from forebay.ledger.claims import stored
from forebay.ledger.queries import JobFilter, find_entry
from forebay.settings import Settings
from forebay.settings_file import validated
from forebay_cli.terminal.following import POLL_SECONDS, Follower
from forebay_cli.work.embedded import check_formats, embedded

#: More would only keep their batches waiting on the disk.
JOBS_ON_THEIR_WAY = 20


async def retry_jobs(
    settings: Settings,
    job_ids: Sequence[str],
    filters: dict[str, Any],
    given: dict[str, str],
    as_json: bool,
) -> int:
    check_formats([check_file_settings(given)])
    wanted = validated(JobFilter, filters, "Filter")

    async def chosen() -> AsyncIterator[str]:
        for job_id in job_ids:
            yield job_id
        if not job_ids:
            async for job_id in revising.matching(runtime.db, wanted, UNLIMITED):
                yield job_id

    async def retry_all() -> None:
        count = 0
        async for job_id in chosen():
            count += 1
            await _start(follower, partial(revising.retry, runtime, job_id, given), job_ids)
            await _until_open(follower, JOBS_ON_THEIR_WAY)
        if not count:
            follower.note(_no_match(settings, wanted.folder))

    async with embedded(settings, as_json) as (runtime, follower):
        for job_id in job_ids:
            await find_entry(runtime.db, job_id)
        return await follower.follow(retry_all())


def _no_match(settings: Settings, folder: str | None) -> str:
    names = [one.name for one in settings.job_folders]
    if folder is None or folder in names:
        return "No job matches."
    return f"No job matches, and no folder has the name {folder!r}. {did_you_mean(folder, names)}"


async def undo_jobs(settings: Settings, job_ids: Sequence[str], as_json: bool) -> int:
    async def undo_all() -> None:
        # One after another, since each may bring back the next.
        for job_id in job_ids:
            (last,) = await runtime.db.read("SELECT COALESCE(max(id), 0) AS id FROM changes")
            undone = await _start(follower, partial(revising.undo, runtime, job_id))
            await _until_open(follower, 0)
            for row in await runtime.db.read(
                "SELECT job_id FROM changes WHERE id > $1 AND details = $2 AND job_id <> $3"
                " AND job_id NOT IN (SELECT id FROM jobs WHERE parent_id = $3) ORDER BY id",
                *(last["id"], stored({"undoing": undone}), undone),
            ):
                follower.add(row["job_id"])
            await _until_open(follower, 0)

    async with embedded(settings, as_json) as (runtime, follower):
        follower.wanted = (*SUCCEEDED, Status.UNDONE)
        for job_id in job_ids:
            await find_entry(runtime.db, job_id)
        return await follower.follow(undo_all())


async def _start(
    follower: Follower, start: Callable[[], Awaitable[str]], named: Sequence[str] = ()
) -> str | None:
    """One job that is refused does not stop the others."""
    try:
        follower.add(job_id := await start())
    except WrongStateError as refusal:
        if len(named) == 1:
            raise
        follower.note(str(refusal), failed=True)
        return None
    return job_id


async def _until_open(follower: Follower, at_most: int) -> None:
    while len(follower.open_jobs) > at_most:
        await asyncio.sleep(POLL_SECONDS)
    follower.forget_ended()

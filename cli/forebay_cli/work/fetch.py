"""`fetch`."""

import asyncio
from functools import partial

from forebay.errors import NotFoundError
from forebay.fetching.model import Source
from forebay.fetching.state import PassedOverFiles
from forebay.file_settings import did_you_mean
from forebay.jobs import NEEDS_ATTENTION
from forebay.processes.plugin_catalogue import catalogue_of
from forebay.runtime import Runtime, through_outages
from forebay.settings import Settings
from forebay.settings_file import SETTINGS_FILE
from forebay_cli.terminal.following import Follower
from forebay_cli.work.embedded import check_formats, embedded
from forebay_watcher.sources.order import Outcome
from forebay_watcher.sources.schedule import Schedule

_NO_SOURCES = f"{SETTINGS_FILE} has no [[sources]], and no plug-in has a Source."


async def fetch_sources(
    settings: Settings, names: list[str], force: bool, limit: int | None, as_json: bool
) -> int:
    chosen = {one.name: one for one in map(partial(_source, settings), names)}.values()
    check_formats(source.settings for source in chosen)
    async with embedded(settings, as_json) as (runtime, follower):
        schedule = Schedule(runtime, partial(tell, follower))

        async def fetch(source: Source) -> None:
            outcome = await schedule.fetch_now(source, force=force, limit=limit)
            if jobs := await _unsettled_jobs(runtime, outcome):
                follower.note(
                    f"{source.name}: what is unchanged still needs attention."
                    " Answer or retry its job, or fetch with --force."
                )
            for job_id in jobs:
                follower.add(job_id)

        async def fetch_all() -> None:
            async with asyncio.TaskGroup() as group:
                for source in chosen:
                    group.create_task(fetch(source))

        return await follower.follow(fetch_all())


def tell(follower: Follower, source: Source, outcome: Outcome) -> None:
    for job_id in filter(None, (*outcome.earlier_jobs, outcome.job_id)):
        follower.add(job_id)
    if passed := PassedOverFiles.of(outcome.passed_over).names:
        count = len(outcome.passed_over)
        follower.note(f"{source.name}: passed over {count:,}: {', '.join(passed)}")
    if outcome.error:
        follower.note(f"{source.name}: could not be fetched. {outcome.error}", failed=True)
    elif not outcome.job_id:
        follower.note(f"{source.name}: nothing new.")


async def _unsettled_jobs(runtime: Runtime, outcome: Outcome) -> list[str]:
    sql = (
        "SELECT j.id FROM seen_files s JOIN jobs j ON j.id = s.job_id"
        " WHERE s.site = $1 AND s.origin = ANY($2) AND j.status = ANY($3) ORDER BY j.rank"
    )
    wanted = (runtime.blobs.site, list(outcome.unchanged), list(NEEDS_ATTENTION))
    return [row["id"] for row in await through_outages(partial(runtime.db.read, sql, *wanted))]


def _source(settings: Settings, name: str) -> Source:
    listed = {source.name: source for source in settings.sources}
    if name in listed:
        return listed[name]
    known = {source.name.lower(): source for source in settings.sources}
    # Under either of its names, a plug-in has the same entry and feed.
    for names in catalogue_of(settings.plugin_folders).sources:
        entries = [known[one] for one in names if one in known and known[one].is_plugin]
        source = entries[0] if entries else Source.model_construct(name=names[-1])
        known = dict.fromkeys(names, source) | known
    if name.lower() not in known:
        names = list(dict.fromkeys(source.name for source in known.values()))
        hint = did_you_mean(name, names) if names else _NO_SOURCES
        raise NotFoundError(f"There is no source {name!r}. {hint}")
    return known[name.lower()]

"""How each feed is doing. A feed is the watched folders and sources that share a feed id."""

import asyncio
import contextlib
from collections import defaultdict
from datetime import datetime, timedelta

from pydantic import BaseModel, Field

from forebay.clearance import DEFAULT_PRIVACY, UNLIMITED, Clearance
from forebay.errors import SetupError, UsageError
from forebay.fetching.model import Source
from forebay.fetching.state import PassedOverFiles, SourceState, SourceStates
from forebay.folders import Folder, folder_for
from forebay.jobs import NEEDS_ATTENTION, Job, Status
from forebay.ledger.entry import Entry
from forebay.ledger.queries import IS_MENDED
from forebay.ledger.redaction import jobs_as_seen
from forebay.privacies import Privacies
from forebay.settings import Settings
from forebay.store.database import Database

#: Added to twice a source's `every`, so that one slow fetch is no alarm.
FETCH_GRACE = timedelta(minutes=1)

_STORED = (Status.COMMITTED, Status.DUPLICATE)
_LATEST = (
    "SELECT * FROM jobs j WHERE folder = $1 AND site = $2 AND status = $3 AND NOT dry_run"
    f" AND attempt_of IS NULL AND NOT {IS_MENDED} AND {{}} ORDER BY changed_at DESC LIMIT 1"
)
# The job that ended last may be an old one that was retried or answered.
_NEWEST_DATA = (
    "SELECT * FROM jobs j WHERE folder = $1 AND site = $2 AND status = 'committed'"
    " AND {} ORDER BY received_at DESC LIMIT 1"
)


class FeedError(BaseModel):
    time: datetime
    message: str
    job_id: str | None = Field(default=None, description="Null if no job was made.")


class Feed(BaseModel):
    name: str = Field(description="The setting `feed`, or else the folder's or source's name.")
    folders: list[str] = Field(default_factory=list)
    sources: list[str] = Field(default_factory=list)
    last_attempt: datetime | None = Field(default=None, description="To fetch it.")
    last_success: datetime | None = Field(
        default=None, description="A job that ended well, or a whole fetch, even of nothing new."
    )
    last_new_data: datetime | None = Field(default=None, description="When its file came.")
    last_job: str | None = Field(default=None, description="The last to end.")
    last_error: FeedError | None = None
    failing: bool = Field(default=False, description="Its last fetch, scan or job went wrong.")
    overdue: bool = False
    expect_every_seconds: float | None = None
    passed_over: PassedOverFiles = Field(default_factory=PassedOverFiles)


class Feeds(BaseModel):
    items: list[Feed]


async def list_feeds(
    settings: Settings, db: Database, site: str, caller: Clearance = UNLIMITED
) -> Feeds:
    """Of the folders and sources whose privacy the caller may see."""
    states = await SourceStates(db, site).all()
    sources = {source.name: source for source in settings.sources}
    if unlisted := states.keys() - {folder.name for folder in settings.job_folders}:
        sources |= await asyncio.to_thread(_plugin_sources, settings, unlisted)
    members, privacies = defaultdict(list), await Privacies.of(db.read)
    for folder in (*settings.folders, *map(folder_for, sources.values())):
        if privacies.admit(caller, folder.settings.get("privacy", DEFAULT_PRIVACY)):
            members[folder.settings.get("feed", folder.name)].append(folder)
    now, feeds = await db.now(), []
    for name, folders in members.items():
        feed, ended = Feed(name=name), []
        for folder in folders:
            jobs = await _last_of_each_status(db, site, folder, caller)
            state = states.get(folder.name) or SourceState(name=folder.name)
            _add_state(feed, state, sources.get(folder.name), now)
            _add_jobs(feed, jobs)
            ended += jobs
        feed.last_job = max(ended, key=_end).id if ended else None
        if expected := min(filter(None, (one.expect_every for one in folders)), default=None):
            feed.expect_every_seconds = expected.total_seconds()
            feed.overdue |= feed.last_new_data is None or now - feed.last_new_data > expected
        feeds.append(feed)
    return Feeds(items=feeds)


def _plugin_sources(settings: Settings, names: set[str]) -> dict[str, Source]:
    """These need no entry in the settings. The other names are of feeds that have been removed."""
    from forebay.processes.plugin_catalogue import catalogue_of

    # Broken plug-ins must not hide how the feeds are doing.
    with contextlib.suppress(UsageError, SetupError):
        names = names & set().union(*catalogue_of(settings.plugin_folders).sources)
    return {name: Source.model_construct(name=name) for name in sorted(names)}


async def _last_of_each_status(
    db: Database, site: str, folder: Folder, caller: Clearance
) -> list[Job]:
    """One step into the index for each, however many jobs there are."""
    visible = caller.admits_job("j")
    rows = await db.read(_NEWEST_DATA.format(visible), folder.name, site)
    for status in (*_STORED, *NEEDS_ATTENTION):
        rows += await db.read(_LATEST.format(visible), folder.name, site, status)
    return await jobs_as_seen(db.read, [Entry(**row) for row in rows], caller)


def _add_state(feed: Feed, state: SourceState, source: Source | None, now: datetime) -> None:
    (feed.sources if source else feed.folders).append(state.name)
    feed.last_attempt = _later(feed.last_attempt, state.last_attempt)
    feed.last_success = _later(feed.last_success, state.last_success)
    feed.failing |= state.failures > 0
    feed.passed_over = feed.passed_over.joined(state.passed_over)
    if state.last_error and state.last_error_at:
        _add_error(feed, FeedError(time=state.last_error_at, message=state.last_error))
    if source and source.every:
        allowed = 2 * source.every + FETCH_GRACE
        feed.overdue |= state.last_success is None or now - state.last_success > allowed


def _add_jobs(feed: Feed, jobs: list[Job]) -> None:
    for job in jobs:
        if job.status in NEEDS_ATTENTION:
            _add_error(feed, FeedError(time=_end(job), message=_cause(job), job_id=job.id))
        else:
            feed.last_success = _later(feed.last_success, _end(job))
        if job.status == Status.COMMITTED:
            feed.last_new_data = _later(feed.last_new_data, job.received_at)
    feed.failing |= bool(jobs) and max(jobs, key=_end).status in NEEDS_ATTENTION


def _add_error(feed: Feed, error: FeedError) -> None:
    if feed.last_error is None or error.time > feed.last_error.time:
        feed.last_error = error


def _cause(job: Job) -> str:
    said = [one.message for one in job.errors] + [q.message for q in job.questions]
    return " ".join([f"{job.file}: {job.status}.", *said[:1]])


def _end(job: Job) -> datetime:
    return job.ended_at or job.received_at


def _later(*times: datetime | None) -> datetime | None:
    return max(filter(None, times), default=None)

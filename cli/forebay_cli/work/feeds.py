"""`feeds`."""

import os
from datetime import UTC, datetime

import click

from forebay.folders import Folder
from forebay.jobs import printable
from forebay.ledger.feeds import Feed, FeedError, list_feeds
from forebay.settings import Settings
from forebay.settings_file import INBOX
from forebay_cli import assembly


async def print_feeds(settings: Settings, as_json: bool) -> None:
    async with assembly.open_database(settings) as db:
        feeds = await list_feeds(settings, db, (await assembly.open_blobs(settings)).site)
    for feed in feeds.items:
        for name in feed.folders:
            _look_at(settings.folder(name), feed)
        click.echo(feed.model_dump_json() if as_json else _described(feed))


def _look_at(folder: Folder, feed: Feed) -> None:
    """No watcher may be running to notice."""
    try:
        os.scandir(folder.path).close()
    except OSError as problem:
        is_yet_to_be_made = folder.name == INBOX and isinstance(problem, FileNotFoundError)
        if not is_yet_to_be_made:
            message = printable(f"{folder.path}: {problem.strerror}.")
            feed.failing, feed.last_error = True, FeedError(time=datetime.now(UTC), message=message)


def _described(feed: Feed) -> str:
    facts = {"last attempt": _shown(feed.last_attempt)} if feed.sources else {}
    facts |= {
        "last success": _shown(feed.last_success),
        "last new data": _shown(feed.last_new_data),
    }
    if feed.last_job:
        facts["last job"] = feed.last_job
    if error := feed.last_error:
        job = f" (job {error.job_id})" if error.job_id else ""
        facts["last error"] = f"{_shown(error.time)}  {error.message}{job}"
    if count := feed.passed_over.count:
        names = feed.passed_over.names
        facts["passed over"] = f"{count:,}: {', '.join(names)}{', …' * (count > len(names))}"
    title = "  ".join([feed.name, *["failing"] * feed.failing, *["overdue"] * feed.overdue])
    return "\n".join([title, *(f"    {name:<15}{text}" for name, text in facts.items())])


def _shown(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}" if time else "never"

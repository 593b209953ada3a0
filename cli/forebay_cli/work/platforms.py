"""`platforms` and `changes`."""

import json
from pathlib import Path
from typing import Any

import click

from forebay.errors import UsageError
from forebay.jobs import printable
from forebay.ledger.changes import ChangeFilter, list_changes, local_user
from forebay.names import folded
from forebay.paging import MAX_PAGE_SIZE
from forebay.platforms import edits
from forebay.platforms.from_csv import load_platforms
from forebay.platforms.lookup import PlatformFilter, find_platform, list_platforms, platform_number
from forebay.platforms.model import Platform, PlatformEdit
from forebay.settings import Settings
from forebay.settings_file import validated
from forebay_cli.assembly import open_database


async def print_platforms(
    settings: Settings, name: str | None, unconfirmed: bool, as_json: bool
) -> None:
    wanted = PlatformFilter(
        name=name, confirmed=False if unconfirmed else None, limit=MAX_PAGE_SIZE
    )
    async with open_database(settings) as db:
        while True:
            page = await list_platforms(db.read, wanted)
            for platform in page.items:
                _print(platform, as_json)
            if not page.items:
                click.echo("No platforms.", err=True)
            if not page.next:
                return
            wanted.cursor = page.next


async def add(settings: Settings, details: dict[str, Any], as_json: bool) -> None:
    edit = validated(PlatformEdit, details, "Platform")
    async with open_database(settings) as db, db.transaction() as transaction:
        added = await edits.add_platform(transaction, edit, local_user())
    _print(added, as_json)


async def edit(
    settings: Settings, given: str, details: dict[str, Any], dropped: list[str], as_json: bool
) -> None:
    async with open_database(settings) as db, db.transaction() as transaction:
        await transaction.lock("platforms")
        number = await platform_number(transaction.execute, given)
        present = (await find_platform(transaction.execute, number)).synonyms
        kept = [name for name in present if folded(name) not in map(folded, dropped)]
        details["synonyms"] = [*kept, *details["synonyms"]]
        change = validated(PlatformEdit, details, "Platform")
        edited = await edits.edit_platform(transaction, number, change, local_user())
    _print(edited, as_json)


async def merge(settings: Settings, given: str, into: str, as_json: bool) -> None:
    async with open_database(settings) as db, db.transaction() as transaction:
        await transaction.lock("platforms")
        gone, kept = [await platform_number(transaction.execute, one) for one in (given, into)]
        merged = await edits.merge_platforms(transaction, gone, kept, local_user())
    _print(merged, as_json)


async def load(settings: Settings, path: Path, as_json: bool) -> None:
    async with open_database(settings) as db, db.transaction() as transaction:
        try:
            loaded = await load_platforms(transaction, path.read_bytes(), local_user())
        except UsageError as problem:
            raise UsageError(f"{path}: {problem} Nothing was loaded.") from None
    for platform in loaded:
        _print(platform, as_json)


async def print_changes(settings: Settings, job_id: str | None, limit: int, as_json: bool) -> None:
    async with open_database(settings) as db:
        page = await list_changes(db, ChangeFilter(job_id=job_id, limit=limit))
    for change in page.items:
        details = printable(json.dumps(change.details, ensure_ascii=False))
        words = f"{change.who}  {change.action}  {change.subject}  {details}"
        click.echo(
            change.model_dump_json() if as_json else f"{change.time:%Y-%m-%d %H:%M:%S}  {words}"
        )


def _print(platform: Platform, as_json: bool) -> None:
    facts = {
        "trigraph": platform.trigraph,
        "quadgraph": platform.quadgraph,
        "privacy": platform.privacy,
        "also": ", ".join(platform.synonyms),
        "sensors": ", ".join(sensor.name for sensor in platform.sensors),
    }
    words = [platform.label, *([] if platform.confirmed else ["unconfirmed"])]
    words += [f"{label}: {fact}" for label, fact in facts.items() if fact]
    click.echo(platform.model_dump_json() if as_json else printable("; ".join(words)))

"""The commands for platforms and the record of changes."""

from pathlib import Path
from typing import Any

import click

from forebay.platforms import DETAILS
from forebay_cli.commands.options import combined, json_option, store_options

detail_options = combined(
    *(click.option(f"--{detail}") for detail in DETAILS),
    click.option("--synonym", "synonyms", multiple=True, help="Another name. May be repeated."),
)


def _details(options: dict[str, Any]) -> dict[str, Any]:
    return {key: options.pop(key) for key in ("name", *DETAILS, "synonyms")}


@click.group()
def platforms() -> None:
    """List, add, edit, merge and load platforms."""


@platforms.command("list")
@click.option("--name", help="Only those with this in their name or a synonym.")
@click.option("--unconfirmed", is_flag=True, help="Only those that files made.")
@combined(json_option, store_options)
def list_(name: str | None, unconfirmed: bool, as_json: bool, **options: Any) -> None:
    """List platforms, with their numbers."""
    from forebay_cli import launch
    from forebay_cli.work import platforms as work

    launch.finish(options, work.print_platforms, name, unconfirmed, as_json)


@platforms.command()
@click.argument("name")
@combined(detail_options, json_option, store_options)
def add(as_json: bool, **options: Any) -> None:
    """Add a platform."""
    from forebay_cli import launch
    from forebay_cli.work import platforms as work

    launch.finish(options, work.add, _details(options), as_json)


@platforms.command()
@click.argument("platform")
@click.option("--name")
@click.option("--drop-synonym", "dropped", multiple=True)
@combined(detail_options, json_option, store_options)
def edit(platform: str, dropped: list[str], as_json: bool, **options: Any) -> None:
    """Change and confirm a platform, given by number or name. Empty text makes a detail unknown."""
    from forebay_cli import launch
    from forebay_cli.work import platforms as work

    launch.finish(options, work.edit, platform, _details(options), dropped, as_json)


@platforms.command()
@click.argument("platform")
@click.argument("into")
@combined(json_option, store_options)
def merge(platform: str, into: str, as_json: bool, **options: Any) -> None:
    """Make PLATFORM a part of platform INTO. Each is a number or a name."""
    from forebay_cli import launch
    from forebay_cli.work import platforms as work

    launch.finish(options, work.merge, platform, into, as_json)


@platforms.command()
@click.argument("csv", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@combined(json_option, store_options)
def load(csv: Path, as_json: bool, **options: Any) -> None:
    """Add or update platforms from a CSV file."""
    from forebay_cli import launch
    from forebay_cli.work import platforms as work

    launch.finish(options, work.load, csv, as_json)


@click.command()
@click.option("--job", help="Only the changes of this job.")
@click.option("--limit", type=click.IntRange(1, 1000), default=50, show_default=True)
@combined(json_option, store_options)
def changes(job: str | None, limit: int, as_json: bool, **options: Any) -> None:
    """List who imported, answered or edited what, newest first."""
    from forebay_cli import launch
    from forebay_cli.work import platforms as work

    launch.finish(options, work.print_changes, job, limit, as_json)

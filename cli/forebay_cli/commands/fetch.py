"""`fetch`."""

from typing import Any

import click

from forebay_cli.commands.options import combined, json_option, store_options


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="SOURCE...")
@click.option("--force", is_flag=True, help="Make a job even if nothing has changed.")
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help="Take only the first N readings, files or rows.",
)
@combined(json_option, store_options)
def fetch(names: list[str], force: bool, limit: int | None, as_json: bool, **options: Any) -> None:
    """Fetch sources now, and ingest what changed."""
    from forebay_cli import launch
    from forebay_cli.work import fetch as work

    launch.finish(options, work.fetch_sources, names, force, limit, as_json)

"""The options that choose jobs, for `jobs` and `retry`."""

from typing import Any

import click

from forebay_cli.commands.options import combined

filter_options = combined(
    click.option("--status", multiple=True, help="Only jobs with this status. May be repeated."),
    click.option("--folder", help="Only jobs of this watched folder."),
    click.option("--parent", metavar="JOB", help="Only the members of this archive."),
    click.option("--name", help="Only files whose path contains this. * stands for any text."),
    click.option("--since", metavar="TIME", help="Received at or after this ISO 8601 time."),
    click.option("--until", metavar="TIME", help="Received before this ISO 8601 time."),
)


def filters_in(options: dict[str, Any]) -> dict[str, Any]:
    """Takes them out of `options`."""
    filters = ("status", "folder", "parent", "name", "since", "until")
    return {key: options.pop(key) for key in filters}

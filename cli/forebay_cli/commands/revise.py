"""The commands that change what is stored: `retry` and `undo`."""

from typing import Any

import click

from forebay_cli.commands.job_filters import filter_options, filters_in
from forebay_cli.commands.options import (
    combined,
    format_option,
    json_option,
    set_option,
    skip_option,
    store_options,
)


@click.command()
@click.argument("jobs", nargs=-1, metavar="[JOB]...")
@click.option("--all", "every", is_flag=True, help="All jobs that are committed or need attention.")
@combined(filter_options, format_option, set_option, skip_option, json_option, store_options)
def retry(
    jobs: tuple[str, ...],
    every: bool,
    format_name: str | None,
    given: dict[str, str],
    skip_validation: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Read kept files again, with today's importers and settings, and swap their rows."""
    from forebay_cli import launch
    from forebay_cli.work import revise as work

    filters = filters_in(options)
    if bool(jobs) == (every or any(filters.values())):
        raise click.UsageError("Name jobs, or else choose them by filters or --all.")
    given |= {"format": format_name} if format_name else {}
    given |= {"validation": "none"} if skip_validation else {}
    launch.finish(options, work.retry_jobs, jobs, filters, given, as_json)


@click.command()
@click.argument("jobs", nargs=-1, required=True, metavar="JOB...")
@combined(json_option, store_options)
def undo(jobs: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Take jobs' rows out, and bring back what they replaced."""
    from forebay_cli import launch
    from forebay_cli.work import revise as work

    launch.finish(options, work.undo_jobs, jobs, as_json)

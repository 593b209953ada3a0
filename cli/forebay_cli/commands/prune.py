"""The command that removes the kept files of old jobs."""

from typing import Any

import click

from forebay_cli.commands.options import store_options


@click.command()
@click.option("--older-than", required=True, metavar="AGE", help="Since a job ended, such as 90d.")
@click.option("--dry-run", is_flag=True, help="List the jobs, and remove nothing.")
@store_options
def prune(older_than: str, dry_run: bool, **options: Any) -> None:
    """Remove the kept files of old jobs that no stored row leads to."""
    from forebay_cli import launch
    from forebay_cli.work import prune as work

    launch.finish(options, work.prune_home, older_than, dry_run)

"""`feeds`."""

from typing import Any

import click

from forebay_cli.commands.options import combined, json_option, store_options


@click.command()
@combined(json_option, store_options)
def feeds(as_json: bool, **options: Any) -> None:
    """Show each feed's last success and error, and if it is overdue."""
    from forebay_cli import launch
    from forebay_cli.work import feeds as work

    launch.finish(options, work.print_feeds, as_json)

"""The command that shows what the settings declare."""

from typing import Any

import click

from forebay_cli.commands.options import store_options


@click.command()
@store_options
def catalogue(**options: Any) -> None:
    """Check the declared locations, variables and maps, and list what is not supported."""
    from forebay_cli import launch
    from forebay_cli.work import catalogue as work

    launch.finish(options, work.print_catalogue)

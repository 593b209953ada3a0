"""The command that makes a token for the API."""

from typing import Any

import click

from forebay_cli.commands.options import store_options


@click.command()
@click.argument("name")
@click.option("--write", is_flag=True, help="Let it upload, answer, retry and undo too.")
@click.option(
    "--privacy", default="Public", show_default=True, help="The highest that it sees, or 'all'."
)
@store_options
def token(name: str, write: bool, privacy: str, **options: Any) -> None:
    """Make a token, and print the lines that forebay.toml needs to accept it."""
    from forebay_cli import launch
    from forebay_cli.work import token as work

    launch.finish(options, work.print_token, name, write, privacy)

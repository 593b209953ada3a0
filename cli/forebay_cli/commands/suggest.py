"""The command that writes a format file from a sample."""

from pathlib import Path
from typing import Any

import click

from forebay_cli.commands.options import combined, set_option, store_options


@click.command()
@click.argument("sample", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--save", "name", metavar="NAME", help="Also save it as formats/NAME.yaml in the home."
)
@combined(set_option, store_options)
def suggest(sample: Path, name: str | None, given: dict[str, str], **options: Any) -> None:
    """Write a format file from a sample, and preview what it would store."""
    from forebay_cli import launch
    from forebay_cli.work import suggest as work

    launch.finish(options, work.suggest_from, sample, name, given)

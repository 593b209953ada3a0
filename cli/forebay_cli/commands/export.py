"""The command `export`."""

from pathlib import Path
from typing import Any

import click

from forebay.export.formats import FORMATS, KINDS
from forebay_cli.commands.options import store_options


@click.command()
@click.option("--kind", type=click.Choice(KINDS), help="These rows.")
@click.option("--table", metavar="DOMAIN.TABLE", help="This loaded table.")
@click.option("--graph", metavar="NAME", help="The graph of this source.")
@click.option("--since", metavar="TIME", help="At or after this ISO 8601 time. UTC if no zone.")
@click.option("--until", metavar="TIME", help="Before this time.")
@click.option("--platform", multiple=True, metavar="NAME", help="Only this one. May be repeated.")
@click.option("--location", multiple=True, metavar="NAME", help="Only this one. May be repeated.")
@click.option("--variable", multiple=True, metavar="NAME", help="Only this one. May be repeated.")
@click.option("--job", metavar="ID", help="Only what this file or archive stored.")
@click.option(
    "--format",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="[default: by the file's suffix, or else csv, or turtle for a graph]",
)
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="[default: standard output]",
)
@click.option("--no-metadata", is_flag=True, help="Leave out a graph's triples about itself.")
@store_options
def export(output: Path | None, no_metadata: bool, **options: Any) -> None:
    """Write out stored rows, a table or a graph."""
    from forebay_cli import launch
    from forebay_cli.work import export as work

    output = None if output == Path("-") else output
    options |= {"format": options["format"] or _format_of(output), "metadata": not no_metadata}
    wanted = work.request_from(options)
    launch.finish(options, work.export, wanted, output)


def _format_of(output: Path | None) -> str | None:
    if not output or not output.suffix:
        return None
    formats = {one.suffix: name for name, one in FORMATS.items()}
    if output.suffix.lower() not in formats:
        raise click.UsageError(f"Give --format, or a file name that ends in {', '.join(formats)}.")
    return formats[output.suffix.lower()]

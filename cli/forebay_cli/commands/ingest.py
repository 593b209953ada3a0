"""`import` and `answer`."""

from pathlib import Path
from typing import Any

import click

from forebay_cli.commands.options import (
    combined,
    format_option,
    json_option,
    pairs,
    set_option,
    skip_option,
    store_options,
)


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@format_option
@click.option("--dry-run", is_flag=True, help="Check the files, and store nothing.")
@combined(set_option, skip_option, json_option, store_options)
def import_(
    paths: list[Path],
    format_name: str | None,
    dry_run: bool,
    given: dict[str, str],
    skip_validation: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Ingest files or folders now."""
    from forebay_cli import launch
    from forebay_cli.work import ingest as work

    given |= {"format": format_name} if format_name else {}
    given |= {"validation": "none"} if skip_validation else {}
    launch.finish(options, work.import_paths, paths, given, dry_run, as_json)


@click.command()
@click.argument("job")
@click.argument("answers", nargs=-1, required=True, metavar="KEY=VALUE...", callback=pairs)
@click.option("--folder", is_flag=True, help="Answer for the job's whole folder, from now on.")
@combined(json_option, store_options)
def answer(job: str, answers: dict[str, str], folder: bool, as_json: bool, **options: Any) -> None:
    """Answer a held job's questions, and see it through."""
    from forebay_cli import launch
    from forebay_cli.work import ingest as work

    launch.finish(options, work.answer_job, job, answers, folder, as_json)

"""The commands and their options. Each imports its work only when run, to start quickly."""

from pathlib import Path
from typing import Any

import click

from forebay_cli import (
    catalogue_command,
    export_command,
    load_command,
    platform_commands,
    prune_command,
    quality_commands,
    revising_commands,
    source_commands,
    suggest_command,
    token_command,
)
from forebay_cli.job_filters import filter_options, filters_in
from forebay_cli.options import (
    combined,
    format_option,
    json_option,
    pairs,
    port_option,
    service_options,
    set_option,
    skip_option,
    store_options,
)

SERVICES = ("watcher", "parser", "validator", "writer", "api")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="forebay", prog_name="forebay")
@click.pass_context
def main(context: click.Context) -> None:
    """Load measurement files into a database: whole, once, and traceable to the line."""
    from forebay.processes.spawning import started_early
    from forebay.quick_start import start_quickly

    start_quickly()
    if context.invoked_subcommand in ("import", "load"):
        # Its imports take as long as this process's own, and can have another core.
        context.with_resource(started_early("forebay_parser.parse"))


@main.command()
@click.option("--once", is_flag=True, help="End when all that is there has been dealt with.")
@combined(json_option, service_options, store_options)
def run(once: bool, as_json: bool, **options: Any) -> None:
    """Watch the inbox and other folders, with all services."""
    from forebay_cli import launch, serving

    if once:
        launch.finish(options, serving.run_once, as_json)
    else:
        launch.keep_running(options, serving.run_all, as_json)


@main.command()
@click.argument("name", type=click.Choice(SERVICES))
@combined(service_options, store_options)
def service(name: str, **options: Any) -> None:
    """Run one service, on Kafka and PostgreSQL."""
    from forebay_cli import launch, serving

    launch.keep_running(options, serving.run_one, name)


@main.command()
@combined(port_option, store_options)
def demo(**options: Any) -> None:
    """Drop the example files in the inbox, and keep watching."""
    from forebay_cli import demonstration, launch

    launch.keep_running(options, demonstration.run_demo, options)


@main.command("import")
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
    from forebay_cli import ingesting, launch

    given |= {"format": format_name} if format_name else {}
    given |= {"validation": "none"} if skip_validation else {}
    launch.finish(options, ingesting.import_paths, paths, given, dry_run, as_json)


@main.command()
@filter_options
@click.option("--limit", type=click.IntRange(min=1), default=50, show_default=True)
@combined(json_option, store_options)
def jobs(as_json: bool, limit: int, **options: Any) -> None:
    """List jobs, newest first."""
    from forebay_cli import launch, looking

    wanted = filters_in(options)
    launch.finish(options, looking.print_jobs, wanted, limit, as_json)


@main.command()
@click.argument("job")
@click.option("--html", is_flag=True, help="Print a page of the highlighted source instead.")
@click.option("--line", type=click.IntRange(1, 2 * 10**9), default=1, help="A line of that page.")
@combined(json_option, store_options)
def show(job: str, html: bool, line: int, as_json: bool, **options: Any) -> None:
    """Print a job's report."""
    from forebay_cli import launch, looking

    if html:
        launch.finish(options, looking.print_source, job, line)
    launch.finish(options, looking.print_report, job, as_json)


@main.command()
@click.argument("job")
@click.argument("answers", nargs=-1, required=True, metavar="KEY=VALUE...", callback=pairs)
@click.option("--folder", is_flag=True, help="Answer for the job's whole folder, from now on.")
@combined(json_option, store_options)
def answer(job: str, answers: dict[str, str], folder: bool, as_json: bool, **options: Any) -> None:
    """Answer a held job's questions, and see it through."""
    from forebay_cli import ingesting, launch

    launch.finish(options, ingesting.answer_job, job, answers, folder, as_json)


@main.command()
@click.option("--forget", nargs=2, metavar="FOLDER KEY", help="Ask this again from now on.")
@store_options
def answers(forget: tuple[str, str] | None, **options: Any) -> None:
    """List the answers that are remembered for folders."""
    from forebay_cli import launch, looking

    launch.finish(options, looking.print_answers, forget)


main.add_command(revising_commands.retry)
main.add_command(revising_commands.undo)
main.add_command(load_command.load)
main.add_command(platform_commands.platforms)
main.add_command(platform_commands.changes)
main.add_command(quality_commands.aggregates)
main.add_command(quality_commands.recheck)
main.add_command(suggest_command.suggest)
main.add_command(prune_command.prune)
main.add_command(source_commands.fetch)
main.add_command(source_commands.feeds)
main.add_command(export_command.export)
main.add_command(catalogue_command.catalogue)
main.add_command(token_command.token)

"""The commands and their options. Each imports its work only when run, to start quickly."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., None])

SERVICES = ("watcher", "parser", "validator", "writer", "api")


def _all(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _pairs(context: click.Context, option: click.Parameter, texts: list[str]) -> dict[str, str]:
    if wrong := [text for text in texts if "=" not in text]:
        raise click.BadParameter(f"write {wrong[0]!r} as KEY=VALUE")
    return {key.strip(): value for key, _, value in (text.partition("=") for text in texts)}


store_options = _all(
    click.option("--home", metavar="DIR", help="Forebay's own folder.  [default: ./forebay-data]"),
    click.option(
        "--db",
        metavar="TARGET",
        help="A SQLite path, postgresql:// URL or .ini file.  [default: forebay.db in the home]",
    ),
    click.option("--connection", metavar="SECTION", help="The section of the .ini file."),
)
port_option = click.option("--port", type=int, help="0 takes any free port.  [default: 8000]")
kafka_option = click.option("--kafka", metavar="HOSTS", help="Kafka brokers, as host:port,...")
service_options = _all(
    port_option,
    click.option("--host", help="The address to listen on.  [default: 127.0.0.1]"),
    kafka_option,
    click.option("--workers", type=int, help="Files that each stage works on at a time."),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one job a line, as JSON.")
set_option = click.option(
    "--set",
    "given",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_pairs,
    help="A folder setting or an answer, such as timezone=UTC.",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="forebay", prog_name="forebay")
def main() -> None:
    """Load measurement files into a database: whole, once, and traceable to the line."""


@main.command()
@click.option("--once", is_flag=True, help="End when all that is there has been dealt with.")
@_all(json_option, service_options, store_options)
def run(once: bool, as_json: bool, **options: Any) -> None:
    """Watch the inbox and other folders, with all services."""
    from forebay_cli import launch, serving

    if once:
        launch.finish(options, serving.run_once, as_json)
    else:
        launch.keep_running(options, serving.run_all, as_json)


@main.command()
@click.argument("name", type=click.Choice(SERVICES))
@_all(service_options, store_options)
def service(name: str, **options: Any) -> None:
    """Run one service, on Kafka and PostgreSQL."""
    from forebay_cli import launch, serving

    launch.keep_running(options, serving.run_one, name)


@main.command()
@_all(port_option, store_options)
def demo(**options: Any) -> None:
    """Drop the example files in the inbox, and keep watching."""
    from forebay_cli import demonstration, launch

    launch.keep_running(options, demonstration.run_demo, options)


@main.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--format", "format_name", metavar="NAME", help="Read the files as this format.")
@click.option("--dry-run", is_flag=True, help="Check the files, and store nothing.")
@_all(set_option, json_option, store_options)
def import_(
    paths: list[Path],
    format_name: str | None,
    dry_run: bool,
    given: dict[str, str],
    as_json: bool,
    **options: Any,
) -> None:
    """Ingest files or folders now."""
    from forebay_cli import ingesting, launch

    given |= {"format": format_name} if format_name else {}
    launch.finish(options, ingesting.import_paths, paths, given, dry_run, as_json)


@main.command()
@click.option("--status", multiple=True, help="Only jobs with this status. May be repeated.")
@click.option("--folder", help="Only jobs of this watched folder.")
@click.option("--name", help="Only files whose path contains this. * stands for any text.")
@click.option("--since", metavar="TIME", help="Received at or after this ISO 8601 time.")
@click.option("--until", metavar="TIME", help="Received before this ISO 8601 time.")
@click.option("--limit", type=click.IntRange(min=1), default=50, show_default=True)
@_all(json_option, store_options)
def jobs(as_json: bool, limit: int, **options: Any) -> None:
    """List jobs, newest first."""
    from forebay_cli import launch, looking

    wanted = {key: options.pop(key) for key in ("status", "folder", "name", "since", "until")}
    launch.finish(options, looking.print_jobs, wanted, limit, as_json)


@main.command()
@click.argument("job")
@_all(json_option, store_options)
def show(job: str, as_json: bool, **options: Any) -> None:
    """Print a job's report."""
    from forebay_cli import launch, looking

    launch.finish(options, looking.print_report, job, as_json)


@main.command()
@click.argument("job")
@click.argument("answers", nargs=-1, required=True, metavar="KEY=VALUE...", callback=_pairs)
@click.option("--folder", is_flag=True, help="Answer for the job's whole folder, from now on.")
@_all(json_option, store_options)
def answer(job: str, answers: dict[str, str], folder: bool, as_json: bool, **options: Any) -> None:
    """Answer a held job's questions, and see it through."""
    from forebay_cli import ingesting, launch

    launch.finish(options, ingesting.answer_job, job, answers, folder, as_json)


@main.command()
@click.argument("job")
@_all(set_option, json_option, store_options)
def retry(job: str, given: dict[str, str], as_json: bool, **options: Any) -> None:
    """Run a rejected, unmatched, held or failed job's file again."""
    from forebay_cli import ingesting, launch

    launch.finish(options, ingesting.retry_job, job, given, as_json)

"""`jobs`, `show` and `answers`."""

from typing import Any

import click

from forebay_cli.commands.job_filters import filter_options, filters_in
from forebay_cli.commands.options import combined, json_option, store_options


@click.command()
@filter_options
@click.option("--attention", is_flag=True, help="Only jobs that need attention.")
@click.option("--limit", type=click.IntRange(min=1), default=50, show_default=True)
@combined(json_option, store_options)
def jobs(attention: bool, as_json: bool, limit: int, **options: Any) -> None:
    """List jobs, newest first."""
    from forebay_cli import launch
    from forebay_cli.work import jobs as work

    wanted = filters_in(options) | {"attention": attention}
    launch.finish(options, work.print_jobs, wanted, limit, as_json)


@click.command()
@click.argument("job")
@click.option("--html", is_flag=True, help="Print a page of the highlighted source instead.")
@click.option("--line", type=click.IntRange(1, 2 * 10**9), default=1, help="A line of that page.")
@combined(json_option, store_options)
def show(job: str, html: bool, line: int, as_json: bool, **options: Any) -> None:
    """Print a job's report."""
    from forebay_cli import launch
    from forebay_cli.work import jobs as work

    if html:
        launch.finish(options, work.print_source, job, line)
    launch.finish(options, work.print_report, job, as_json)


@click.command()
@click.option("--forget", nargs=2, metavar="FOLDER KEY", help="Ask this again from now on.")
@store_options
def answers(forget: tuple[str, str] | None, **options: Any) -> None:
    """List the answers that are remembered for folders."""
    from forebay_cli import launch
    from forebay_cli.work import jobs as work

    launch.finish(options, work.print_answers, forget)

"""The commands for quality control and aggregates."""

from typing import Any

import click

from forebay_cli.commands.options import combined, json_option, store_options

_FILTER = ("location", "variable", "period", "since", "until", "timezone", "day_start", "statistic")

series_options = combined(
    click.option("--location", help="Only this location."),
    click.option("--variable", help="Only this variable."),
)


@click.command()
@series_options
@click.option(
    "--period", type=click.Choice(["hour", "day", "month"]), default="day", show_default=True
)
@click.option("--since", metavar="TIME", help="Periods that start at or after this ISO 8601 time.")
@click.option("--until", metavar="TIME", help="Periods that start before this ISO 8601 time.")
@click.option("--timezone", metavar="ZONE", help="[default: the location's, or else UTC]")
@click.option("--day-start", metavar="HH:MM", default="00:00", show_default=True)
@click.option(
    "--statistic",
    type=click.Choice(["mean", "total", "minimum", "maximum"]),
    help="[default: the series' nature, or else mean]",
)
@click.option("--limit", type=click.IntRange(min=1), help="At most this many periods.")
@combined(json_option, store_options)
def aggregates(limit: int | None, as_json: bool, **options: Any) -> None:
    """Print hourly, daily or monthly figures, and how complete they are."""
    from forebay_cli import launch
    from forebay_cli.work import quality as work

    wanted = {key: options.pop(key) for key in _FILTER}
    launch.finish(options, work.print_aggregates, wanted, limit, as_json)


@click.command()
@combined(series_options, json_option, store_options)
def recheck(location: str | None, variable: str | None, as_json: bool, **options: Any) -> None:
    """Flag stored readings afresh, by the rules as they are now."""
    from forebay_cli import launch
    from forebay_cli.work import quality as work

    launch.finish(options, work.apply_rules, location, variable, as_json)

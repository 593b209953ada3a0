"""`aggregates` and `recheck`."""

import json
from typing import Any

import click

from forebay.jobs import printable
from forebay.ledger.changes import local_user
from forebay.paging import MAX_PAGE_SIZE
from forebay.settings import Settings
from forebay.settings_file import validated
from forebay_api.aggregates.figures import list_aggregates
from forebay_api.aggregates.model import Aggregate, AggregateFilter
from forebay_cli.assembly import open_database

_ROW = "{:<22} {:>12} {:>12} {:>12} {:>8} {:>8} {:>8} {:>8} {:>6}"


async def print_aggregates(
    settings: Settings, given: dict[str, Any], limit: int | None, as_json: bool
) -> None:
    wanted = validated(AggregateFilter, given, "Filter")
    printed, heading = 0, ""
    async with open_database(settings) as db:
        while printed != limit:
            wanted.limit = min(limit - printed, MAX_PAGE_SIZE) if limit else MAX_PAGE_SIZE
            page = await list_aggregates(db, settings.catalogue, wanted)
            for item in page.items:
                if not as_json and heading != _heading(item):
                    click.echo("\n" * bool(heading) + _heading(item))
                    heading = _heading(item)
                click.echo(item.model_dump_json() if as_json else _row(item))
            for note in page.notes:
                click.echo(printable(note), err=True)
            printed += len(page.items)
            wanted.cursor = page.next
            if not page.next:
                break
    if wanted.cursor:
        click.echo("There may be more. Raise --limit to see it.", err=True)
    elif not printed:
        click.echo("No periods with readings.", err=True)


def _heading(item: Aggregate) -> str:
    facts = {
        "unit": item.unit,
        "qualifiers": item.qualifiers,
        "member": item.member,
        "forecast of": item.forecast_time and item.forecast_time.isoformat(" "),
        "zone": item.timezone,
    }
    told = ", ".join(f"{label} {fact}" for label, fact in facts.items() if fact)
    titles = ("minimum", "maximum", "count", "expected", "complete", "doubtful", "bad")
    title = printable(f"{item.variable} at {item.location} ({told})")
    return f"{title}\n{_ROW.format('start', item.statistic, *titles)}"


def _row(item: Aggregate) -> str:
    figures = (item.value, item.minimum, item.maximum)
    return _ROW.format(
        item.start.isoformat(" ", "minutes"),
        *("-" if figure is None else f"{figure:.7g}" for figure in figures),
        item.count,
        item.expected or "-",
        # Rounded down, so that only a whole period reads 100%.
        f"{min(100, 100 * item.count // item.expected)}%" if item.expected else "-",
        item.doubtful,
        item.bad,
    )


async def apply_rules(
    settings: Settings, location: str | None, variable: str | None, as_json: bool
) -> None:
    from forebay_writer.recheck import recheck

    async with open_database(settings) as db:
        done = await recheck(db, settings.catalogue, location, variable, local_user())
    words = f"Series checked: {done.series:,}. Readings that the rules flag: {done.flagged:,}."
    click.echo(json.dumps(vars(done)) if as_json else words)

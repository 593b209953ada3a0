"""The entry point, and the list of commands."""

import click

from forebay_cli.commands import (
    catalogue,
    export,
    feeds,
    fetch,
    ingest,
    jobs,
    load,
    platforms,
    prune,
    quality,
    revise,
    services,
    suggest,
    token,
)

COMMANDS = [
    *(services.run, services.service, services.demo),
    *(ingest.import_, ingest.answer, load.load, fetch.fetch, suggest.suggest),
    *(jobs.jobs, jobs.show, jobs.answers, feeds.feeds, export.export),
    *(revise.retry, revise.undo, prune.prune),
    *(platforms.platforms, platforms.changes, quality.aggregates, quality.recheck),
    *(catalogue.catalogue, token.token),
]


@click.group(
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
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

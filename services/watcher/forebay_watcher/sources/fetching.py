"""Fetches a source of any kind, and keeps its credentials out of what went wrong."""

from dataclasses import replace

from forebay.errors import UsageError
from forebay.runtime import Runtime
from forebay_watcher.sources.order import Order, Outcome
from forebay_watcher.sources.parser_source import fetch_through_parser
from forebay_watcher.sources.plugin_source import fetch_plugin_source
from forebay_watcher.sources.remote_source import fetch_remote


async def fetch_source(runtime: Runtime, order: Order) -> Outcome:
    """Only a whole fetch makes a job. Only an outage of Forebay's own is raised."""
    source = order.source
    try:
        secrets = source.secrets()
    except UsageError as problem:
        return Outcome(error=str(problem))
    if source.is_plugin:
        outcome = await fetch_plugin_source(runtime, order)
    elif source.parser:
        outcome = await fetch_through_parser(runtime, order)
    else:
        outcome = await fetch_remote(runtime, order)
    return replace(outcome, error=outcome.error and secrets.hidden(outcome.error))

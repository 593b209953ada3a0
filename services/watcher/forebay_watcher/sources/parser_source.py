"""Fetches a source through its database or server parser, and makes a job of the result."""

from forebay.blobs import Snapshot
from forebay.fetching import RECORDING_FORMAT
from forebay.fetching.model import Source
from forebay.folders import folder_for
from forebay.ledger.arrival import Arrival
from forebay.runtime import Runtime
from forebay_watcher.sources.digest import digest_of
from forebay_watcher.sources.order import Order, Outcome
from forebay_watcher.sources.parser_request import ParserRequest, Recorded
from forebay_watcher.sources.plugin_fetching import in_worker, received


async def fetch_through_parser(runtime: Runtime, order: Order) -> Outcome:
    source, settings = order.source, runtime.settings
    request = ParserRequest(
        **source.model_dump(include={"name", "parser", "url", "connection", "username"}),
        password=source.secret(),
        secrets=source.secrets(),
        settings=source.settings,
        period=order.period,
        limit=order.limit,
        catalogue=settings.catalogue,
        plugins=settings.plugin_folders,
        blobs=runtime.blobs.root,
        max_bytes=settings.max_file_bytes,
    )
    recorded = await in_worker(
        runtime, "forebay_watcher.sources.parser_worker", "record", request, Recorded
    )
    if recorded.problem is not None:
        return Outcome(error=recorded.problem)
    if recorded.snapshot is None:
        return Outcome()
    given = recorded.settings | source.settings
    return await received(
        runtime, order, _arrival(source, recorded.snapshot, given), recorded.snapshot
    )


def _arrival(source: Source, snapshot: Snapshot, settings: dict[str, str]) -> Arrival:
    own = {key: settings[key] for key in settings.keys() - source.settings.keys()}
    return Arrival(
        f"{source.name}.jsonl",
        f"source:{source.name}",
        folder_for(source),
        own | {"format": RECORDING_FORMAT},
        # With other settings the same result may give other readings.
        signature=digest_of([snapshot.sha256, settings]),
    )

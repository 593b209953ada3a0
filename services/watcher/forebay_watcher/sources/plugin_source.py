"""Fetches a Source plug-in in a worker process, and makes one job of all its files."""

from functools import partial

from forebay.folders import folder_for
from forebay.ledger.arrival import Arrival
from forebay.processes.source_requests import SOURCE_SETTING
from forebay.runtime import Runtime, through_outages
from forebay_watcher.sources.order import Order, Outcome
from forebay_watcher.sources.plugin_fetching import in_worker, received
from forebay_watcher.sources.plugin_request import Fetched, FetchRequest

ORIGIN = "graph:"


async def fetch_plugin_source(runtime: Runtime, order: Order) -> Outcome:
    settings = runtime.settings
    sql = "SELECT signature FROM seen_files WHERE site = $1 AND origin LIKE $2"
    seen = await through_outages(partial(runtime.db.read, sql, runtime.blobs.site, f"{ORIGIN}%"))
    request = FetchRequest(
        source=order.source,
        force=order.force,
        limit=order.limit,
        known_signatures=[row["signature"] for row in seen],
        plugins=settings.plugin_folders,
        blobs=runtime.blobs.root,
        max_bytes=settings.max_file_bytes,
    )
    fetched = await in_worker(
        runtime, "forebay_watcher.sources.plugin_worker", "fetch", request, Fetched
    )
    if fetched.problem is not None:
        return Outcome(error=fetched.problem)
    origin = ORIGIN + fetched.graph
    if fetched.snapshot is None:
        return Outcome(unchanged=(origin,))
    arrival = Arrival(
        f"{fetched.graph}.json",
        origin,
        folder_for(order.source),
        {SOURCE_SETTING: order.source.name},
        signature=fetched.signature,
    )
    return await received(runtime, order, arrival, fetched.snapshot)

"""What the fetches that a plug-in makes have in common: a worker process, and at most one job."""

import contextlib
from functools import partial
from typing import TypeVar

from pydantic import BaseModel

from forebay.blobs import Snapshot
from forebay.errors import SetupError
from forebay.ledger.arrival import Arrival
from forebay.ledger.intake import receive
from forebay.processes.pool import Pool
from forebay.runtime import Runtime, through_outages
from forebay.worker import ImporterCrashError
from forebay_watcher.sources.order import Order, Outcome

Result = TypeVar("Result", bound=BaseModel)


async def in_worker(
    runtime: Runtime, module: str, task: str, request: BaseModel, result: type[Result]
) -> Result:
    """A crash becomes the result's `problem`."""
    # A process for each fetch, since most of a source's time is spent waiting for its turn.
    pool = Pool(module, runtime.settings.stall_seconds, runtime.settings.max_worker_bytes)
    try:
        async with contextlib.aclosing(pool):
            return await pool.call(task, request, result)
    except (SetupError, ImporterCrashError, OSError) as problem:
        return result(problem=str(problem))


async def received(runtime: Runtime, order: Order, arrival: Arrival, snapshot: Snapshot) -> Outcome:
    assert arrival.origin
    if order.force:
        sql = "DELETE FROM seen_files WHERE site = $1 AND origin = $2"
        await through_outages(partial(runtime.db.execute, sql, runtime.blobs.site, arrival.origin))
    entry = await through_outages(partial(receive, runtime, arrival, snapshot))
    return Outcome(entry.id) if entry else Outcome(unchanged=(arrival.origin,))

"""Several small jobs in one transaction, each within a savepoint, so that they share its cost.

A job that raises or takes too long is rolled back by itself, and the others go on.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from forebay.errors import OutageError
from forebay.ledger.entry import Entry
from forebay.store.database import Database, Transaction
from forebay_writer.versions import lock_files

#: A small file can still be much work, if it replaces a large one or changes what is derived.
JOB_SECONDS = 1.0
#: A transaction takes no more jobs after this long, since it holds locks and results back.
OPEN_SECONDS = 0.5

# Jobs lock series in no common order, so a transaction that holds one job's locks hardly waits
# for the next's. It commits instead, long before the server would look for a deadlock.
_IMPATIENT = "/* SQLite: -- */ SET LOCAL lock_timeout = '20ms'"

Result = TypeVar("Result")
#: Also told whether the job has relatives.
Store = Callable[[Transaction, Entry, bool], Awaitable[Result]]


async def store_together(
    db: Database, entries: Sequence[Entry], store: Store[Result]
) -> dict[str, Result | Exception]:
    """By id, what `store` returned or raised, once that is durable. It may leave jobs out.

    No job may be a version or a copy of another.
    """
    waiting = deque(entries)
    results: dict[str, Result | Exception] = {}
    while waiting:
        try:
            async with db.transaction() as transaction:
                stored = await _fill(transaction, waiting, store)
        except Exception:
            if not results:
                raise
            break  # Those that are committed must still be announced.
        results |= stored
    return results


async def _fill(
    transaction: Transaction, waiting: deque[Entry], store: Store[Result]
) -> dict[str, Result | Exception]:
    await transaction.prefer_indexes()
    related = await lock_files(transaction, waiting)
    closes = time.monotonic() + OPEN_SECONDS
    results: dict[str, Result | Exception] = {}
    while waiting and time.monotonic() < closes:
        entry = waiting.popleft()
        await transaction.savepoint()
        try:
            async with asyncio.timeout(JOB_SECONDS):
                results[entry.id] = await store(transaction, entry, entry.id in related)
        except Exception as problem:
            await transaction.back_to_savepoint()
            if results and isinstance(problem, OutageError):
                waiting.appendleft(entry)
                break
            results[entry.id] = problem
        if len(results) == 1:
            await transaction.execute(_IMPATIENT)
    return results

"""A job's bytes as files that importers can read."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

from forebay.blobs import Blobs
from forebay.ledger.entry import Entry
from forebay.ledger.queries import snapshot_holding
from forebay.runtime import Runtime


class Kept(NamedTuple):
    path: Path
    companions: dict[str, Path]
    #: Has these files at hand, and takes the job's batches.
    blobs: Blobs


@contextlib.asynccontextmanager
async def kept_file(runtime: Runtime, entry: Entry) -> AsyncIterator[Kept]:
    own = [] if entry.bytes_kept_by else [entry.id]
    async with runtime.blobs.at_hand(
        files=own + [one.snapshot for one in entry.companions]
    ) as blobs:
        companions = {one.name: blobs.file(one.snapshot) for one in entry.companions}
        if own:
            yield Kept(blobs.file(entry.id), companions, blobs)
            return
        longer = await snapshot_holding(runtime.db.read, entry.id)
        copy = await asyncio.to_thread(blobs.copy_of_start, longer, entry.size)
        try:
            yield Kept(copy, companions, blobs)
        finally:
            copy.unlink(missing_ok=True)

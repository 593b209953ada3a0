"""A job's own bytes, as a download."""

import asyncio
import re
from collections.abc import Iterator
from typing import BinaryIO
from urllib.parse import quote

from fastapi.responses import StreamingResponse

from forebay.blobs import blocks_of
from forebay.errors import NotFoundError, WrongStateError
from forebay.ledger.entry import Entry
from forebay.ledger.queries import snapshot_holding
from forebay.runtime import Runtime

BYTES = "application/octet-stream"


async def original_of(runtime: Runtime, entry: Entry, companion: str | None) -> StreamingResponse:
    entry.refuse_if_pruned()
    gone = WrongStateError(f"The file of job {entry.id} is not kept in this home.")
    if entry.sha256 is None or entry.site != runtime.blobs.site:
        raise gone
    snapshots = {one.name: one.snapshot for one in entry.companions}
    if companion and companion not in snapshots:
        raise NotFoundError(f"Job {entry.id} has no companion {companion!r}.")
    kept = snapshots[companion] if companion else await snapshot_holding(runtime.db.read, entry.id)
    try:
        # The snapshot may be that of a later version, which has grown.
        size = await asyncio.to_thread(runtime.blobs.size_of, kept) if companion else entry.size
        file = await asyncio.to_thread(runtime.blobs.open_file, kept)
    except FileNotFoundError:
        raise gone from None
    name = (companion or entry.file).rpartition("/")[2]
    headers = {"Content-Length": str(size), "Content-Disposition": attachment(name)}
    return StreamingResponse(_start_of(file, size), media_type=BYTES, headers=headers)


def attachment(name: str) -> str:
    """A Content-Disposition as in RFC 6266, with a plain name for clients that read no other."""
    plain = re.sub(r"[^A-Za-z0-9._ -]", "_", name)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"


def _start_of(file: BinaryIO, size: int) -> Iterator[bytes]:
    with file:
        yield from blocks_of(file, size)

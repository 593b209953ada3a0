"""A stored graph as a stream of bytes, for a file, a pipe or a response."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator
from importlib.util import find_spec

from forebay.clearance import UNLIMITED, Clearance
from forebay.errors import UsageError, how_to_install
from forebay.export.formats import FORMATS
from forebay.store.database import Database, Read
from forebay_api.export.graphs.stored import find_graph, pages_of


@contextlib.asynccontextmanager
async def exported_graph(
    db: Database,
    name: str,
    syntax: str,
    *,
    with_metadata: bool = True,
    caller: Clearance = UNLIMITED,
) -> AsyncIterator[AsyncIterator[bytes]]:
    """Of one release, whatever is committed meanwhile. A wrong call raises before any bytes."""
    if not find_spec("pyoxigraph"):
        raise UsageError(f"This export needs pyoxigraph. {how_to_install('graphs')}")
    from forebay_api.export.graphs.serializing import Serializer

    async def chunks(read: Read) -> AsyncGenerator[bytes]:
        if with_metadata:
            yield serializer.metadata()
        # Each page is written while the next is read.
        writing: asyncio.Future[bytes] | None = None
        async for page in pages_of(read, graph):
            if writing:
                yield await writing
            writing = asyncio.get_running_loop().run_in_executor(None, serializer.page, page)
        if writing:
            yield await writing

    async with db.snapshot() as read:
        graph = await find_graph(read, name, caller)
        serializer = Serializer(graph, FORMATS[syntax].media_type)
        async with contextlib.aclosing(chunks(read)) as stream:
            yield stream

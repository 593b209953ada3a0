"""A download that is made at the database's pace and sent at the client's."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from forebay.private_folders import make_private

STALL_SECONDS = 60
SENT_BYTES = 256 << 10
#: The file is a ring of this size. With so much unsent, the making waits for the client.
MAX_SPOOL_BYTES = 256 << 20


class SpooledResponse(Response):
    """Goes through a nameless file in `folder`, so a slow client keeps no snapshot or lock.

    There are as many such files as `places` allows, and further downloads wait.
    What fails before the first chunk is answered as any error is. A later failure, or a client
    that stalls, breaks the connection before the body's end, so no part passes for the whole.
    """

    def __init__(
        self,
        source: AbstractAsyncContextManager[AsyncIterator[bytes]],
        folder: Path,
        headers: Mapping[str, str],
        media_type: str,
        places: asyncio.Semaphore,
    ) -> None:
        self.status_code, self.media_type, self.background = 200, media_type, None
        self.init_headers(headers)
        self._source = source
        self._folder = folder
        self._places = places
        self._size = self._sent = 0
        self._room = asyncio.Event()
        self._is_whole = False
        self._news = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._places:
            await self._spool(receive, send)

    async def _spool(self, receive: Receive, send: Send) -> None:
        make_private(self._folder)
        with tempfile.TemporaryFile(dir=self._folder) as self._file:
            making = asyncio.create_task(self._make())
            ends = [asyncio.create_task(self._send(send)), asyncio.create_task(_gone(receive))]
            pending = {making, *ends}
            try:
                while pending.issuperset(ends):
                    done, pending = await asyncio.wait(pending, return_when="FIRST_COMPLETED")
                    for task in done:
                        task.result()
            finally:
                for task in pending:
                    task.cancel()
                await asyncio.gather(*pending, return_exceptions=True)

    async def _make(self) -> None:
        async with self._source as chunks:
            async for chunk in chunks:
                await self._append(memoryview(chunk))
        self._is_whole = True
        self._news.set()

    async def _append(self, rest: memoryview) -> None:
        while rest:
            while not (room := MAX_SPOOL_BYTES - (self._size - self._sent)):
                self._room.clear()
                await self._room.wait()
            at = self._size % MAX_SPOOL_BYTES
            piece = rest[: min(room, MAX_SPOOL_BYTES - at)]
            count = await asyncio.to_thread(os.pwrite, self._file.fileno(), piece, at)
            self._size += count
            rest = rest[count:]
            self._news.set()

    async def _send(self, send: Send) -> None:
        async def promptly(message: Message) -> None:
            async with asyncio.timeout(STALL_SECONDS):
                await send(message)

        await self._news.wait()
        with contextlib.suppress(TimeoutError):
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            while self._sent < self._size or not self._is_whole:
                if self._sent == self._size:
                    self._news.clear()
                    await self._news.wait()
                    continue
                at = self._sent % MAX_SPOOL_BYTES
                count = min(SENT_BYTES, self._size - self._sent, MAX_SPOOL_BYTES - at)
                body = await asyncio.to_thread(os.pread, self._file.fileno(), count, at)
                await promptly({"type": "http.response.body", "body": body, "more_body": True})
                self._sent += len(body)
                self._room.set()
            await promptly({"type": "http.response.body", "body": b""})


async def _gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass

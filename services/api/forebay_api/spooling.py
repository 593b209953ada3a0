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

STALL_SECONDS = 60
SENT_BYTES = 256 << 10


class SpooledResponse(Response):
    """Goes through a nameless file in `folder`, so a slow client keeps no snapshot or lock.

    What fails before the first chunk is answered as any error is. A later failure, or a client
    that stalls, breaks the connection before the body's end, so no part passes for the whole.
    """

    def __init__(
        self,
        source: AbstractAsyncContextManager[AsyncIterator[bytes]],
        folder: Path,
        headers: Mapping[str, str],
        media_type: str,
    ) -> None:
        self.status_code, self.media_type, self.background = 200, media_type, None
        self.init_headers(headers)
        self._source = source
        self._folder = folder
        self._size = 0
        self._is_whole = False
        self._news = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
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
                await asyncio.to_thread(self._append, chunk)
                self._size += len(chunk)
                self._news.set()
        self._is_whole = True
        self._news.set()

    def _append(self, chunk: bytes) -> None:
        self._file.write(chunk)
        self._file.flush()

    async def _send(self, send: Send) -> None:
        async def promptly(message: Message) -> None:
            async with asyncio.timeout(STALL_SECONDS):
                await send(message)

        await self._news.wait()
        sent = 0
        with contextlib.suppress(TimeoutError):
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            while sent < self._size or not self._is_whole:
                if sent == self._size:
                    self._news.clear()
                    await self._news.wait()
                    continue
                count = min(SENT_BYTES, self._size - sent)
                body = await asyncio.to_thread(os.pread, self._file.fileno(), count, sent)
                await promptly({"type": "http.response.body", "body": body, "more_body": True})
                sent += len(body)
            await promptly({"type": "http.response.body", "body": b""})


async def _gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass

"""The parser stage: from a snapshot to batches, or to the reason why not."""

import asyncio
import contextlib
import os
import shutil
from pathlib import Path

from forebay.errors import OutageError
from forebay.jobs import Status
from forebay.ledger.claims import hand_on, note_progress
from forebay.ledger.entry import Entry
from forebay.ledger.queries import snapshot_holding
from forebay.ledger.resume import settings_for
from forebay.processes.pool import Pool
from forebay.runtime import Runtime
from forebay.worker import Stage, serve
from forebay_parser.request import Parsed, Request

PROGRESS_SECONDS = 0.5


async def run_parser(runtime: Runtime) -> None:
    async with contextlib.aclosing(
        Pool("forebay_parser.parse", runtime.settings.stall_seconds)
    ) as pool:
        await pool.warm_up()
        await serve(Parser(runtime, pool))


class Parser(Stage):
    waiting = Status.RECEIVED
    working = Status.PARSING

    def __init__(self, runtime: Runtime, pool: Pool) -> None:
        super().__init__(runtime)
        self._pool = pool

    async def work(self, entry: Entry) -> Status:
        request = Request(
            job_id=entry.id,
            name=entry.file,
            path=await self._kept_file(entry),
            blobs=self.runtime.blobs.root,
            plugins=self.runtime.settings.plugin_folders,
            settings=await settings_for(self.runtime, entry),
        )
        parsed = await self._parse_with_progress(entry, request)
        if not parsed.remarks.errors:
            status = Status.VALIDATING
        else:
            unmatched = parsed.remarks.errors[0].rule == "unmatched"
            status = Status.UNMATCHED if unmatched else Status.REJECTED
        return await hand_on(
            self.runtime.db,
            entry,
            status,
            manifest=parsed.manifest,
            remarks=parsed.remarks,
            importers=list(parsed.manifest.importers),
        )

    async def _parse_with_progress(self, entry: Entry, request: Request) -> Parsed:
        shares = [0.0]
        parsing = asyncio.create_task(self._pool.call("parse", request, Parsed, shares.append))
        try:
            while not (await asyncio.wait([parsing], timeout=PROGRESS_SECONDS))[0]:
                with contextlib.suppress(OutageError):
                    await note_progress(self.runtime.db, entry, shares[-1])
            return parsing.result()
        finally:
            parsing.cancel()
            await asyncio.wait([parsing])

    async def _kept_file(self, entry: Entry) -> Path:
        blobs = self.runtime.blobs
        if entry.bytes_kept_by is None:
            return blobs.file(entry.id)
        longer = blobs.file(await snapshot_holding(self.runtime.db.read, entry.id))
        copy = blobs.batch(f"{entry.id}/{entry.token}")
        copy.parent.mkdir(exist_ok=True)
        await asyncio.to_thread(shutil.copyfile, longer, copy)
        os.truncate(copy, entry.size)
        return copy

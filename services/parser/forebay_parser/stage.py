"""The parser stage: from a snapshot to batches, or to the reason why not."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from forebay.archives.kinds import kind_of_file
from forebay.companions import AWAITED
from forebay.errors import FileError, OutageError
from forebay.formats.setting import kept_formats
from forebay.jobs import Remarks, Status
from forebay.ledger.claims import hand_on, note_progress, one_error
from forebay.ledger.entry import Entry
from forebay.ledger.resume import settings_for
from forebay.manifest import Manifest
from forebay.privacies import Privacies
from forebay.processes.pool import Pool, Result
from forebay.runtime import Runtime, through_outages
from forebay.tables.routes import routed
from forebay.worker import Stage, UnreadableError, serve
from forebay_parser.archives import opening
from forebay_parser.archives.request import Unpacked, UnpackRequest
from forebay_parser.companion_remarks import with_companion_remarks
from forebay_parser.kept_file import kept_file
from forebay_parser.request import Parsed, Request

PROGRESS_SECONDS = 0.5


async def run_parser(runtime: Runtime) -> None:
    stall, memory = runtime.settings.stall_seconds, runtime.settings.max_worker_bytes
    async with (
        contextlib.aclosing(Pool("forebay_parser.parse", stall, memory)) as pool,
        contextlib.aclosing(Pool(opening.MODULE, stall, memory)) as unpackers,
    ):
        await pool.warm_up()
        await serve(Parser(runtime, pool, unpackers))


class Parser(Stage):
    waiting = Status.RECEIVED
    working = Status.PARSING

    def __init__(self, runtime: Runtime, pool: Pool, unpackers: Pool | None = None) -> None:
        """Without `unpackers`, an archive goes to the importers as it is."""
        super().__init__(runtime)
        self._pool = pool
        self._unpackers = unpackers

    async def work(self, entry: Entry) -> Status | None:
        async with kept_file(self.runtime, entry) as kept:
            request = Request(
                job_id=entry.id,
                name=entry.file,
                path=kept.path,
                companions=kept.companions,
                blobs=kept.blobs.root,
                plugins=self.runtime.settings.plugin_folders,
                formats=self.runtime.settings.formats,
                catalogue=self.runtime.settings.catalogue,
                settings=await settings_for(self.runtime, entry),
            )
            if self._is_to_open(entry, request):
                with contextlib.suppress(opening.NoArchiveError):
                    unpack = partial(self._unpack, entry)
                    return await opening.open_archive(self.runtime, entry, request, unpack)
            try:
                request.settings = routed(entry.file, request.settings)
            except FileError as fault:
                remarks = one_error(fault.rule, str(fault))
                return await hand_on(self.runtime.db, entry, Status.REJECTED, remarks=remarks)
            parse = partial(self._pool.call, "parse", request, Parsed)
            try:
                parsed = await self._with_progress(entry, parse)
            except UnreadableError as crash:
                # One that comes again, in a new process, is the file's doing.
                if not entry.failures:
                    raise
                remarks = one_error("unreadable", str(crash))
                return await hand_on(self.runtime.db, entry, Status.REJECTED, remarks=remarks)
            remarks = parsed.remarks
            if (remarks.errors or entry.companions) and not parsed.manifest.release:
                remarks = await asyncio.to_thread(with_companion_remarks, entry, request, parsed)
            if not remarks.errors:
                await through_outages(partial(kept.blobs.share_batches, entry.id))
        return await hand_on(
            self.runtime.db,
            entry,
            _status_after(remarks),
            manifest=parsed.manifest,
            parsed_with=parsed.manifest.settings | kept_formats(parsed.manifest.inputs),
            remarks=remarks,
            importers=list(parsed.manifest.importers),
            **await self._privacies(entry, parsed.manifest),
        )

    async def _privacies(self, entry: Entry, manifest: Manifest) -> dict[str, str | None]:
        """What guards the report and the source, whether or not the file is ever committed."""
        claimed = [entry.expected_privacy, *manifest.claimed_privacies]
        privacies = Privacies({})
        if len(set(claimed)) > 1 or len(manifest.row_privacies) > 1:
            privacies = await Privacies.of(self.runtime.db.read, manifest.declared.privacies)
        presumed = privacies.strictest(claimed)
        return {
            "expected_privacy": manifest.settings.get("privacy", presumed),
            "row_privacy": privacies.strictest(manifest.row_privacies),
        }

    def _is_to_open(self, entry: Entry, request: Request) -> bool:
        """A nest is opened all at once, so a member never is."""
        if entry.parent_id or not self._unpackers:
            return False
        return bool(kind_of_file(request.path, request.name))

    async def _unpack(self, entry: Entry, request: UnpackRequest) -> Unpacked:
        assert self._unpackers
        unpack = partial(self._unpackers.call, "unpack", request, Unpacked)
        return await self._with_progress(entry, unpack)

    async def _with_progress(
        self, entry: Entry, call: Callable[[Callable[[float], None]], Coroutine[Any, Any, Result]]
    ) -> Result:
        shares = [0.0]
        parsing = asyncio.create_task(call(shares.append))
        try:
            while not (await asyncio.wait([parsing], timeout=PROGRESS_SECONDS))[0]:
                with contextlib.suppress(OutageError):
                    await note_progress(self.runtime.db, entry, shares[-1])
            return parsing.result()
        finally:
            parsing.cancel()
            await asyncio.wait([parsing])


def _status_after(remarks: Remarks) -> Status:
    if remarks.errors:
        return Status.UNMATCHED if remarks.errors[0].rule == "unmatched" else Status.REJECTED
    is_waiting = any(question.key == AWAITED for question in remarks.questions)
    return Status.HELD if is_waiting else Status.VALIDATING

"""The parser stage's work on an archive."""

import asyncio
import secrets
import shutil
from collections.abc import Awaitable, Callable

from forebay.archives.kinds import limits_for
from forebay.blobs import Blobs
from forebay.companions import companion_rules
from forebay.jobs import ON_ITS_WAY, Status
from forebay.ledger.claims import hand_on
from forebay.ledger.entry import Entry
from forebay.ledger.queries import find_entry
from forebay.runtime import Runtime
from forebay.sweep import Sweep
from forebay_parser.archives.member_jobs import receive_members
from forebay_parser.archives.request import Unpacked, UnpackRequest
from forebay_parser.request import Request

MODULE = "forebay_parser.archives.unpack"


class NoArchiveError(Exception):
    """It is a zip, but one that makes a single document."""


async def open_archive(
    runtime: Runtime,
    entry: Entry,
    request: Request,
    unpack: Callable[[UnpackRequest], Awaitable[Unpacked]],
) -> Status | None:
    """The status to announce it at. None while it waits, for its members or for its turn."""
    if earlier := await _earlier_version(runtime, entry):
        await hand_on(runtime.db, entry, Status.RECEIVED, waits_for=earlier)
        # Its end wakes this job, unless it came before we had said that we wait.
        return Status.RECEIVED if (await find_entry(runtime.db, earlier)).ended else None
    folder = next((one for one in runtime.settings.job_folders if one.name == entry.folder), None)
    rules = await asyncio.to_thread(companion_rules, request.plugins)
    # Among the job's batches, so that the sweep clears up after a process that is killed.
    staging = Blobs(request.blobs).batch(f"{entry.id}/{secrets.token_hex(8)}")
    try:
        unpacked = await unpack(
            UnpackRequest(
                **dict(request),
                staging=staging,
                limits=limits_for(entry.size, runtime.settings.max_file_bytes),
                include=folder.include if folder else [],
                exclude=folder.exclude if folder else [],
                companion_rules=rules.plugged_in,
            )
        )
        if not unpacked.is_archive:
            raise NoArchiveError
        if unpacked.archive is None:
            return await hand_on(runtime.db, entry, Status.REJECTED, remarks=unpacked.remarks)
        columns = {"archive": unpacked.archive, "remarks": unpacked.remarks}
        await receive_members(
            runtime, entry, unpacked.members, parsed_with=request.settings, **columns
        )
        return None
    finally:
        await asyncio.to_thread(shutil.rmtree, staging, ignore_errors=True)


async def _earlier_version(runtime: Runtime, entry: Entry) -> str | None:
    """One that is still on its way. Members are weighed against what it has stored."""
    for earlier in await runtime.db.read(
        "SELECT id FROM jobs WHERE origin = $1 AND rank < $2 AND site = $3 AND status = ANY($4)"
        " AND NOT dry_run ORDER BY rank DESC LIMIT 1",
        *(entry.origin, entry.rank, entry.site, ON_ITS_WAY),
    ):
        # It may be left over from a command that was killed, which no service is sweeping.
        await Sweep(runtime, only=[earlier["id"]]).once()
        return str(earlier["id"])
    return None

"""Finds the held jobs that an answer or a companion would let go on."""

from forebay.ledger.entry import Entry
from forebay.runtime import Runtime

_START_OF_ORIGIN = "substr(origin, 1, length($2))"


async def held_in(runtime: Runtime, folder: str | None) -> list[Entry]:
    """Those with this `answers_folder`."""
    near = await _held(
        runtime, f"folder = $2 OR folder IS NULL AND {_START_OF_ORIGIN} = $2", folder
    )
    # A path also starts those of the folders below it.
    return [held for held in near if held.answers_folder == folder]


async def waiting_for(runtime: Runtime, origin: str, *, dry_run: bool) -> list[Entry]:
    """Those that lack the file at `origin`."""
    directory = f"{origin.rpartition('/')[0]}/"
    return [
        held
        for held in await _held(runtime, f"lower({_START_OF_ORIGIN}) = lower($2)", directory)
        if held.awaited and held.origin and held.dry_run == dry_run
        if f"{held.origin.rpartition('/')[0]}/{held.awaited}".lower() == origin.lower()
    ]


async def _held(runtime: Runtime, condition: str, place: str | None) -> list[Entry]:
    sql = f"SELECT * FROM jobs WHERE status = 'held' AND site = $1 AND ({condition}) ORDER BY rank"
    return [Entry(**row) for row in await runtime.db.read(sql, runtime.blobs.site, place)]

"""Lets jobs that bear on each other commit in the order of their ranks."""

import json
from collections.abc import Iterable

from forebay.jobs import ON_ITS_WAY, Status
from forebay.ledger.claims import hand_on
from forebay.ledger.entry import WITHIN, Entry
from forebay.runtime import Runtime
from forebay.store.database import Row, as_time
from forebay.sweep import Sweep
from forebay.tables.names import source_of
from forebay.tables.routes import possible_tables

SUSPECT_SECONDS = 1

# Versions of this file, attempts on them, copies of these bytes, and what could change the
# outcome of any.
_EARLIER = f"""
SELECT e.id, e.changed_at, clock_timestamp() AS now FROM jobs e
WHERE NOT e.reported AND e.rank < $1 AND e.site = $2 AND e.status = ANY($3) AND NOT e.dry_run
AND e.archive IS NULL AND e.for_undo IS NULL
AND (e.origin IN ($4, $4 || '{WITHIN}') OR e.sha256 = $5
    OR e.origin IN (SELECT origin FROM jobs WHERE sha256 = $5 AND status = 'committed')
    OR EXISTS (SELECT 1 FROM jobs v
        WHERE v.sha256 = e.sha256 AND v.origin = $4 AND v.status = 'committed'))
ORDER BY e.rank DESC LIMIT 1
"""
# Jobs are taken up in about the order of their ranks, so few earlier ones are still on their way.
_NEAREST = """
SELECT id, changed_at, clock_timestamp() AS now, file, folder_settings, settings FROM jobs
WHERE NOT reported AND rank < $1 AND site = $2 AND status = ANY($3) AND NOT dry_run
AND archive IS NULL AND for_undo IS NULL ORDER BY rank DESC LIMIT 200
"""
# An attempt that is for an undo has done its part once it has reached the writer.
_UNDER_WAY = """
SELECT id, changed_at, clock_timestamp() AS now FROM jobs
WHERE {} = $1 AND status = ANY($2) AND (for_undo IS NULL OR status <> 'writing') LIMIT 1
"""


async def job_to_wait_for(runtime: Runtime, entry: Entry) -> str | None:
    """Readings of unrelated files need no turn: their ranks decide, whichever comes first."""
    values = (entry.rank, entry.site, ON_ITS_WAY)
    bearing: Iterable[Row]
    if entry.for_undo:
        bearing = await runtime.db.read(_UNDER_WAY.format("id"), entry.for_undo, ON_ITS_WAY)
    elif "domain" in entry.parsed_with:
        nearest = await runtime.db.read(_NEAREST, *values)
        bearing = (other for other in nearest if _may_share_a_table(entry, other))
    else:
        origin = entry.origin and entry.origin.removesuffix(WITHIN)
        bearing = await runtime.db.read(_EARLIER, *values, origin, entry.sha256)
        if entry.undoes and not bearing:
            bearing = await runtime.db.read(_UNDER_WAY.format("for_undo"), entry.id, ON_ITS_WAY)
    for earlier in bearing:
        waited = as_time(earlier["now"]) - as_time(earlier["changed_at"])
        if waited.total_seconds() > SUSPECT_SECONDS:
            # It may be left over from a command that was killed, which no service is sweeping.
            await Sweep(runtime, only=[earlier["id"]]).once()
        return str(earlier["id"])
    return None


async def wait_for(runtime: Runtime, entry: Entry, other: str) -> Status | None:
    """Gives the job back. The other's end wakes it, unless that came before it was seen to wait."""
    await hand_on(runtime.db, entry, Status.WRITING, waits_for=other)
    if entry.for_undo:
        await runtime.announce(other, Status.WRITING)  # It waits for this one in turn.
    is_on = await runtime.db.read(_UNDER_WAY.format("id"), other, ON_ITS_WAY)
    return None if is_on else Status.WRITING


def _may_share_a_table(entry: Entry, other: Row) -> bool:
    """Or a table's name, which goes to the earlier. A sheet's table starts with its file's name."""
    settings = json.loads(other["folder_settings"]) | json.loads(other["settings"])
    if settings.get("domain") != entry.parsed_with["domain"]:
        return False
    ours = source_of(entry.file, table=entry.parsed_with.get("table")).name + "_"
    tables = possible_tables(other["file"], settings)
    names = (source_of(other["file"], table=table).name + "_" for table in tables)
    return any(ours.startswith(theirs) or theirs.startswith(ours) for theirs in names)

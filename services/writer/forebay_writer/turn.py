"""Lets jobs that bear on each other commit in the order of their ranks."""

from forebay.jobs import ON_ITS_WAY
from forebay.ledger.entry import Entry
from forebay.runtime import Runtime
from forebay.store.database import as_time
from forebay.sweep import Sweep

SUSPECT_SECONDS = 1

# Versions of this file, copies of these bytes, and what could change the outcome of either.
_EARLIER = """
SELECT e.id, e.changed_at, clock_timestamp() AS now FROM jobs e
WHERE NOT e.reported AND e.rank < $1 AND e.site = $2 AND e.status = ANY($3) AND NOT e.dry_run
AND (e.origin = $4 OR e.sha256 = $5
    OR e.origin IN (SELECT origin FROM jobs WHERE sha256 = $5 AND status = 'committed')
    OR EXISTS (SELECT 1 FROM jobs v
        WHERE v.sha256 = e.sha256 AND v.origin = $4 AND v.status = 'committed'))
ORDER BY e.rank DESC LIMIT 1
"""


async def job_to_wait_for(runtime: Runtime, entry: Entry) -> str | None:
    """Readings of unrelated files need no turn: their ranks decide, whichever comes first."""
    values = (entry.rank, entry.site, ON_ITS_WAY, entry.origin, entry.sha256)
    for earlier in await runtime.db.read(_EARLIER, *values):
        waited = as_time(earlier["now"]) - as_time(earlier["changed_at"])
        if waited.total_seconds() > SUSPECT_SECONDS:
            # It may be left over from a command that was killed, which no service is sweeping.
            await Sweep(runtime, only=[earlier["id"]]).once()
        return str(earlier["id"])
    return None

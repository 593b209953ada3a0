"""The state in which each file was last taken, so that no state makes two jobs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from forebay.store.database import Transaction

_NOTE = (
    "INSERT INTO seen_files VALUES ($1, $2, $3, $4) ON CONFLICT (site, origin)"
    " DO UPDATE SET signature = excluded.signature, job_id = excluded.job_id"
)


class Sighting(NamedTuple):
    job_id: str
    origin: str
    #: None for a file that makes a job each time it is given.
    signature: str | None
    #: Their signatures, by origin.
    companions: Mapping[str, str]


async def note_seen(transaction: Transaction, site: str, sightings: Sequence[Sighting]) -> set[str]:
    """Returns the jobs that are not wanted, since another has that state of the file already."""
    if not (signed := [one for one in sightings if one.signature is not None]):
        return set()
    await transaction.execute_many(
        f"{_NOTE} WHERE seen_files.signature <> excluded.signature",
        [(site, one.origin, one.signature, one.job_id) for one in signed],
    )
    sql = "SELECT job_id FROM seen_files WHERE site = $1 AND origin = ANY($2)"
    rows = await transaction.execute(sql, site, [one.origin for one in signed])
    stale = {one.job_id for one in signed} - {row["job_id"] for row in rows}
    if companions := [
        (site, origin, signature, one.job_id)
        for one in signed
        if one.job_id not in stale
        for origin, signature in one.companions.items()
    ]:
        await transaction.execute_many(_NOTE, companions)
    return stale

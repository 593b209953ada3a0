"""A version that stored nothing is *mended* by the first later one that succeeds.

It keeps its status, errors and time, and only gains `superseded_by`. A held version is left alone,
since an answer would still store it.
"""

from forebay.ledger.entry import Entry
from forebay.ledger.queries import IS_AT_FAULT
from forebay.store.database import Database

#: With other values of these, a job is for another part of the file or for another place.
_PURPOSE = ("sheet", "domain", "table")
# With `superseded`, the link need not move each time that the file grows.
_SUCCEEDED = "({0}.status IN ('committed', 'duplicate', 'superseded') AND NOT {0}.dry_run)"
_VERSIONS = "FROM jobs v WHERE v.origin = j.origin AND v.site = j.site"
_GOOD_VERSIONS = "FROM jobs v WHERE origin = $1 AND site = $2 AND " + _SUCCEEDED.format("v")

#: On an ended `jobs j`: whether `newly_mended` can find anything. It is one step into an index.
MAY_MEND = f"""CASE
WHEN j.attempt_of IS NOT NULL THEN FALSE
WHEN {_SUCCEEDED.format("j")} THEN (
    SELECT NOT {_SUCCEEDED.format("v")} {_VERSIONS} AND v.rank < j.rank ORDER BY v.rank DESC LIMIT 1
)
WHEN {IS_AT_FAULT.format("j")} THEN EXISTS (SELECT 1 {_VERSIONS} AND v.rank > j.rank)
ELSE EXISTS (SELECT 1 FROM jobs v WHERE v.superseded_by = j.id
    AND {IS_AT_FAULT.format("v")})
END"""


async def newly_mended(db: Database, ended: Entry) -> list[Entry]:
    """The versions up to `ended` that are mended now, or no longer, as they are to be recorded."""
    place = (ended.origin, ended.site, ended.rank)
    rows = await db.read(f"SELECT * {_GOOD_VERSIONS} AND rank >= $3 ORDER BY rank LIMIT 1", *place)
    good = Entry(**rows[0]) if rows else None
    rows = await db.read(
        f"SELECT * FROM jobs j WHERE origin = $1 AND site = $2 AND {IS_AT_FAULT.format('j')}"
        " AND rank <= $3 AND rank > COALESCE("
        f"(SELECT rank {_GOOD_VERSIONS} AND rank < $3 ORDER BY rank DESC LIMIT 1), 0)",
        *place,
    )
    changed = []
    for old in (Entry(**row) for row in rows):
        successor = good.id if good and _has_same_purpose(old, good) else None
        if successor != old.superseded_by:
            changed.append(old.model_copy(update={"superseded_by": successor}))
    return changed


async def record_mended(db: Database, versions: list[Entry]) -> None:
    """But not those that have gone round again meanwhile."""
    async with db.transaction() as transaction:
        await transaction.execute_many(
            "UPDATE jobs SET superseded_by = $2 WHERE id = $1 AND status = $3",
            [(one.id, one.superseded_by, one.status) for one in versions],
        )


def _has_same_purpose(old: Entry, good: Entry) -> bool:
    before, now = (one.folder_settings | one.settings | one.answers for one in (old, good))
    return all(before[key] == now[key] for key in _PURPOSE if key in before and key in now)

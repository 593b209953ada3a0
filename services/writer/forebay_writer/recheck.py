"""Applies today's rules to readings that are already stored."""

from dataclasses import dataclass

from forebay.catalogue.model import Catalogue
from forebay.ledger.changes import record_change
from forebay.quality.selection import chosen_series
from forebay.runtime import Runtime, log
from forebay.store.database import Database
from forebay_writer.quality import flag_afresh

SERIES_PER_TRANSACTION = 1000

_KINDS = "SELECT DISTINCT location, variable, rules FROM series WHERE role IS NULL"
# Another home that shares the database may be the one whose rules they follow.
_ONLY_OURS = """
NOT EXISTS (SELECT 1 FROM spans p JOIN jobs j ON j.rank = p.job WHERE p.kind = 'readings'
    AND p.key_id IN (SELECT id FROM series WHERE id = s.id OR shown_id = s.id) AND j.site <> $4)
"""


@dataclass
class Rechecked:
    series: int = 0
    flagged: int = 0


async def recheck(
    db: Database, catalogue: Catalogue, location: str | None, variable: str | None, who: str
) -> Rechecked:
    """Nothing is rejected: a rule that would reject a file flags what is stored."""
    chosen, values = await chosen_series(db, location, variable)
    rows = await db.read(f"SELECT s.id FROM series s WHERE {chosen} ORDER BY s.id", *values)
    subject = f"{variable or 'all variables'} at {location or 'all locations'}"
    return await _recheck(db, catalogue, [row["id"] for row in rows], subject, who)


async def follow_rules(runtime: Runtime) -> None:
    """Rechecks the series whose rules have changed since they were flagged."""
    db, catalogue, series = runtime.db, runtime.settings.catalogue, []
    for row in await db.read(_KINDS if catalogue.has_rules else f"{_KINDS} AND rules IS NOT NULL"):
        location, variable, followed = row.values()
        if (digest := catalogue.rules_digest(location, variable)) != followed:
            outdated = await db.read(
                "SELECT id FROM series s WHERE location = $1 AND variable = $2 AND role IS NULL"
                f" AND COALESCE(rules, '') = $3 AND ($5 OR {_ONLY_OURS})",
                *(location, variable, followed or "", runtime.blobs.site, bool(digest)),
            )
            series += [one["id"] for one in outdated]
    if series:
        log.info("The rules of %d series have changed, so they are flagged afresh.", len(series))
        await _recheck(db, catalogue, sorted(series), "series whose rules changed", "writer")


async def _recheck(
    db: Database, catalogue: Catalogue, series: list[int], subject: str, who: str
) -> Rechecked:
    done = Rechecked(series=len(series))
    for start in range(0, len(series), SERIES_PER_TRANSACTION):
        async with db.transaction() as transaction:
            some = series[start : start + SERIES_PER_TRANSACTION]
            done.flagged += await flag_afresh(transaction, some, catalogue)
    async with db.transaction() as transaction:
        await record_change(transaction, who, "recheck", subject, vars(done))
    return done

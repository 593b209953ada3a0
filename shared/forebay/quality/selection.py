"""Choosing series by location and variable."""

from forebay.clearance import UNLIMITED, Clearance
from forebay.errors import NotFoundError
from forebay.file_settings import did_you_mean
from forebay.jobs import printable
from forebay.store.database import Database

MAX_HINTS = 50


def is_shown(reading: str, caller: Clearance) -> str:
    """A condition on the row of `readings_rows` with this alias."""
    if caller.level is None:
        return "TRUE"
    admitted = caller.admits("j.privacy")
    return f"EXISTS (SELECT 1 FROM jobs j WHERE j.rank = {reading}.job AND {admitted})"


async def chosen_series(
    db: Database, location: str | None, variable: str | None, caller: Clearance = UNLIMITED
) -> tuple[str, list[object]]:
    """A condition on `series s`, and its values. A name that has no readings is an error."""
    readings = f"SELECT 1 FROM readings_rows r WHERE r.series_id = s.id AND {is_shown('r', caller)}"
    condition, place = f"s.role IS NULL AND EXISTS ({readings})", ""
    values: list[object] = []
    for column, name in (("location", location), ("variable", variable)):
        if not name:
            continue
        narrower = f"{condition} AND s.{column} = ${len(values) + 1}"
        sql = f"SELECT 1 FROM series s WHERE {narrower} LIMIT 1"
        if not await db.read(sql, *values, printable(name)):
            sql = f"SELECT DISTINCT s.{column} FROM series s WHERE {condition} LIMIT {MAX_HINTS}"
            known = sorted(row[column] for row in await db.read(sql, *values))
            hint = did_you_mean(name, known) if known else ""
            raise NotFoundError(f"The {column} {name!r} has no readings{place}. {hint}".strip())
        condition, place = narrower, f" at {name!r}"
        values.append(printable(name))
    return condition, values

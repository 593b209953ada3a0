"""Reading the register."""

import re
from difflib import get_close_matches

from pydantic import Field

from forebay.clearance import DEFAULT_PRIVACY, UNLIMITED, Clearance
from forebay.errors import NotFoundError, UsageError
from forebay.jobs import printable
from forebay.ledger.queries import like_pattern
from forebay.names import folded
from forebay.paging import Page, Paged
from forebay.platforms import DETAILS
from forebay.platforms.model import Platform, Sensor
from forebay.store.database import Read

MAX_ID = 2**31 - 1
MAX_SUGGESTED = 5


class PlatformFilter(Paged):
    name: str | None = Field(None, description="A part of the name or of a synonym.")
    confirmed: bool | None = None


def platform_condition(caller: Clearance) -> str:
    """On `platforms`. One without a privacy has that of the least private file that names it."""
    if caller.level is None:
        return "TRUE"
    sensors = (
        "SELECT 1 FROM sensor_names n WHERE n.platform_id = platforms.id"
        f" AND {_has_shown_rows(caller)}"
    )
    by_hand = f"confirmed AND {caller.admits(repr(DEFAULT_PRIVACY))}"
    return (
        f"({caller.admits('platforms.privacy')}"
        f" OR platforms.privacy = '' AND ({by_hand} OR EXISTS ({sensors})))"
    )


def _has_shown_rows(caller: Clearance) -> str:
    """On `sensor_names n`."""
    if caller.level is None:
        return "TRUE"
    return (
        "EXISTS (SELECT 1 FROM spans s JOIN jobs j ON j.rank = s.job WHERE s.key_id = n.sensor_id"
        f" AND s.kind NOT IN ('readings', 'grids') AND {caller.admits_all_of('j')})"
    )


async def list_platforms(
    read: Read, wanted: PlatformFilter, caller: Clearance = UNLIMITED
) -> Page[Platform]:
    platforms = await platforms_where(
        read,
        "id >= CAST($1 AS BIGINT) AND confirmed IN ($2, $3) AND (folded LIKE $4 ESCAPE '!'"
        " OR id IN (SELECT platform_id FROM synonyms WHERE folded LIKE $4 ESCAPE '!'))"
        f" AND {platform_condition(caller)} ORDER BY id LIMIT {wanted.limit + 1}",
        int(wanted.cursor or 0),
        wanted.confirmed is True,
        wanted.confirmed is not False,
        like_pattern(folded(printable(wanted.name or ""))),
    )
    return Page[Platform].of(
        await _with_sensors(read, platforms, caller), wanted, lambda one: one.id
    )


async def find_platform(read: Read, platform_id: int, caller: Clearance = UNLIMITED) -> Platform:
    """The id of a platform that was merged leads to the one that it became part of."""
    condition = "id = (SELECT COALESCE(merged_into, id) FROM platforms WHERE id = $1)"
    condition += f" AND {platform_condition(caller)}"
    if 0 < platform_id <= MAX_ID and (found := await platforms_where(read, condition, platform_id)):
        return (await _with_sensors(read, found, caller))[0]
    raise NotFoundError(f"There is no platform #{platform_id}.")


async def platform_number(read: Read, given: str) -> int:
    """From a number, with or without its #, or from a name or synonym of just one platform."""
    if re.fullmatch(r"#?[0-9]{1,18}", given):
        return int(given.removeprefix("#"))
    named = "(folded = $1 OR id IN (SELECT platform_id FROM synonyms WHERE folded = $1))"
    found = await platforms_where(read, f"{named} ORDER BY id", folded(printable(given)))
    if not found:
        raise await unknown_platform(read, given)
    if len(found) > 1:
        labels = printable(", ".join(platform.label for platform in found))
        raise UsageError(f"{given!r} fits several platforms: {labels}. Give the number of one.")
    return found[0].id


async def unknown_platform(read: Read, name: str, caller: Clearance = UNLIMITED) -> NotFoundError:
    """With the nearest of the names that the caller may see."""
    sql = (
        f"SELECT folded, name FROM platforms WHERE identity <> '' AND {platform_condition(caller)}"
    )
    known = {row["folded"]: row["name"] for row in await read(sql)}
    near = [one for one in sorted(known) if folded(name) in one][:MAX_SUGGESTED]
    near = near or get_close_matches(folded(name), known, n=MAX_SUGGESTED)
    hint = "`forebay platforms list` shows those that there are."
    if near:
        hint = f"Did you mean {' or '.join(repr(known[one]) for one in near)}?"
    return NotFoundError(f"There is no platform {name!r}. {hint}")


async def platforms_where(read: Read, condition: str, *values: object) -> list[Platform]:
    """With their synonyms, but not their sensors."""
    rows = await read(f"SELECT * FROM platforms WHERE identity <> '' AND {condition}", *values)
    platforms = {
        row["id"]: Platform(**row | {detail: row[detail] or None for detail in DETAILS})
        for row in rows
    }
    sql = "SELECT platform_id, name FROM synonyms WHERE platform_id = ANY($1) ORDER BY folded"
    for synonym in await read(sql, list(platforms)) if platforms else []:
        platforms[synonym["platform_id"]].synonyms.append(synonym["name"])
    return list(platforms.values())


async def privacy_names(read: Read) -> dict[str, str]:
    """Each privacy's name by its folded form, from the least to the most private."""
    rows = await read("SELECT name FROM privacies ORDER BY level, name")
    return {folded(row["name"]): row["name"] for row in rows}


async def _with_sensors(read: Read, platforms: list[Platform], caller: Clearance) -> list[Platform]:
    by_id = {platform.id: platform for platform in platforms}
    for row in await read(
        "SELECT platform_id, sensor, max(sensor_type) AS type FROM sensor_names n"
        f" WHERE platform_id = ANY($1) AND sensor IS NOT NULL AND {_has_shown_rows(caller)}"
        " GROUP BY platform_id, sensor ORDER BY sensor",
        list(by_id),
    ):
        by_id[row["platform_id"]].sensors.append(Sensor(name=row["sensor"], type=row["type"]))
    return platforms

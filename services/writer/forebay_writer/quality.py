"""Works the flags of quality control out again where stored readings have changed.

Flags follow from what is stored and from nothing else, so the order of files cannot matter.
"""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime

import polars as pl

from forebay import units
from forebay.catalogue.model import Catalogue
from forebay.findings import Findings
from forebay.records import TIME
from forebay.store.database import Row, Transaction
from forebay_writer.quality_judging import Watched, breaches_in, flags_of
from forebay_writer.quality_ranges import (
    IS_TELLING,
    IS_USABLE,
    RANGE,
    in_portions,
    is_inside,
    longer,
    read,
    stage,
    with_neighbours,
    within,
)

_KEY = ["series_id", "time"]
_READING = {
    "series_id": pl.Int32(),
    "time": TIME,
    **dict.fromkeys(("value", "minimum", "maximum"), pl.Float64()),
    "quality": pl.String(),
}
_TRACED = {**_READING, "job": pl.Int64(), "line": pl.Int32()}
_BOUNDS = dict.fromkeys(("minimum", "maximum"), pl.Float64())
# Short of what a datetime can hold, so that a rule's reach can be added.
_ALL_TIME = (datetime(10, 1, 1, tzinfo=UTC), datetime(9990, 1, 1, tzinfo=UTC))
#: In place of a digest. No rules have it, so whoever has any flags the series afresh.
_MIXED = "mixed"


async def note_unchecked(transaction: Transaction, series: list[Row], catalogue: Catalogue) -> None:
    """For locked series that are about to change. Their flags may follow rules that we lack."""
    if unchecked := [
        row["id"]
        for row in series
        if row["rules"] not in (None, _MIXED)
        if not catalogue.rules_for(row["location"], row["variable"])
    ]:
        sql = "UPDATE series SET rules = $2 WHERE id = ANY($1)"
        await transaction.execute(sql, unchecked, _MIXED)


async def flag_afresh(transaction: Transaction, series: list[int], catalogue: Catalogue) -> int:
    """All readings of these series, by today's rules. Returns how many are flagged."""
    sql = "SELECT id, location, variable FROM series WHERE id = ANY($1) ORDER BY id FOR UPDATE"
    await transaction.execute_many(
        "UPDATE series SET rules = $2 WHERE id = $1",
        [
            (row["id"], catalogue.rules_digest(row["location"], row["variable"]))
            for row in await transaction.execute(sql, series)
        ],
    )
    await transaction.execute("DELETE FROM flags WHERE series_id = ANY($1)", series)
    ranges = pl.DataFrame([(key, *_ALL_TIME) for key in series], schema=RANGE, orient="row")
    return await reflag(transaction, ranges, catalogue, Findings(), [])


async def reflag(
    transaction: Transaction,
    ranges: pl.DataFrame,
    catalogue: Catalogue,
    findings: Findings,
    jobs: list[int],
    blind: Sequence[int] = (),
) -> int:
    """Returns how many readings within `ranges` are flagged that their file calls good.

    The series must be locked. A rejecting rule gives errors for the readings of `jobs`, and
    flags all others. In the series `blind` it takes no notice of other jobs' readings, which its
    message could give away.
    """
    if not catalogue.has_rules or not ranges.height:
        return 0
    ranges = ranges.group_by("key_id").agg(pl.min("first_time"), pl.max("last_time"))
    ranges = ranges.cast(pl.Schema(RANGE))
    series, outdated = await _watched(transaction, ranges, catalogue)
    if outdated:
        await flag_afresh(transaction, outdated, catalogue)
    reaches = [series[key].reach if key in series else None for key in ranges["key_id"]]
    reaching = ranges.with_columns(reach=pl.Series(reaches, dtype=pl.Duration("us")))
    affected = longer(await with_neighbours(transaction, reaching))
    await stage(transaction, affected)
    stale = f"SELECT r.series_id, r.time {within('flags')}"
    await transaction.execute(f"DELETE FROM flags WHERE (series_id, time) IN ({stale})")
    if not series:
        return 0
    rejecting = jobs and any(rule.action == "reject" for s in series.values() for rule in s.rules)
    flagged = 0
    async for portion in in_portions(
        transaction, affected.filter(pl.col("key_id").is_in(list(series)))
    ):
        around = await with_neighbours(transaction, longer(portion))
        harmless = [series[key].harmless for key in around["key_id"]]
        await stage(transaction, around.hstack(pl.DataFrame(harmless, _BOUNDS, orient="row")))
        columns = _TRACED if rejecting else _READING
        rows = await read(transaction, "readings_rows", columns, f"{IS_USABLE} AND ({IS_TELLING})")
        breaches = await asyncio.to_thread(_breaches_inside, rows, series, portion)
        flags = await asyncio.to_thread(flags_of, breaches)
        await transaction.insert("flags", flags)
        told = flags.join(rows.filter(pl.col("quality") == "doubtful"), _KEY, "anti")
        flagged += int(is_inside(told, ranges).sum())
        if rejecting:
            # The file is judged by what it says, even where another job's row is the one shown.
            # Without CASE, PostgreSQL expects few rows and may hold each against every range.
            theirs = f"CASE WHEN r.job IN ({', '.join(map(str, jobs))}) THEN TRUE ELSE FALSE END"
            spare = await read(transaction, "readings_spare", _TRACED, theirs)
            if spare.height or blind:
                rows = pl.concat([rows, spare.sort("job")]).unique(_KEY, keep="last")
                is_known = pl.col("job").is_in(jobs) | ~pl.col("series_id").is_in(blind)
                rows = rows.filter(pl.col("quality").ne_missing("bad"), is_known)
                breaches = await asyncio.to_thread(_breaches_inside, rows, series, portion)
            _reject(breaches.filter("rejects"), rows, series, jobs, findings)
    return flagged


async def _watched(
    transaction: Transaction, ranges: pl.DataFrame, catalogue: Catalogue
) -> tuple[dict[int, Watched], list[int]]:
    """The series that have rules, and those of them whose flags follow other rules."""
    series, outdated = {}, []
    sql = "SELECT id, location, variable, unit, role, rules FROM series WHERE id = ANY($1)"
    for row in await transaction.execute(sql, ranges["key_id"].to_list()):
        key, location, variable, unit, role, digest = row.values()
        if role or not (rules := catalogue.rules_for(location, variable)):
            continue
        # A series that is older than its variable's declaration may be in another unit.
        declared = catalogue.variables[variable].unit if variable in catalogue.variables else None
        if unit and declared and unit != declared and units.convertible(declared, unit):
            rules = [rule.scaled(*units.linear(declared, unit)) for rule in rules]
        series[key] = Watched(rules, variable, location, unit, catalogue.timezone_of(location))
        if digest != catalogue.rules_digest(location, variable):
            outdated.append(key)
    return series, outdated


def _breaches_inside(
    rows: pl.DataFrame, series: dict[int, Watched], portion: pl.DataFrame
) -> pl.DataFrame:
    """The readings around the portion are only there as neighbours."""
    breaches = breaches_in(rows, series)
    return breaches.filter(is_inside(breaches, portion))


def _reject(
    breaches: pl.DataFrame,
    rows: pl.DataFrame,
    series: dict[int, Watched],
    jobs: list[int],
    findings: Findings,
) -> None:
    """A step that is too fast counts against a file at either end of it.

    A stored spike or shift that the file only brings to light does not, or no later file of
    that logger could ever be stored.
    """
    if not breaches.height:
        return
    own_line = pl.when(pl.col("job").is_in(jobs)).then("line")
    lines = rows.sort(_KEY).select(*_KEY, own=own_line, previous=own_line.shift())
    blamed = (
        breaches.join(lines, _KEY)
        .with_columns(
            line=pl.coalesce("own", pl.when(pl.col("rule") == "rate_of_change").then("previous"))
        )
        .drop_nulls("line")
    )
    names = {
        key: f"{series[key].variable} at {series[key].location}"
        for key in blamed["series_id"].unique()
    }
    message = pl.concat_str(
        pl.col("series_id").replace_strict(names, return_dtype=pl.String),
        pl.lit(": "),
        "reason",
        pl.when(pl.col("own").is_null()).then(
            pl.col("time").dt.strftime(", up to the stored reading of %Y-%m-%d %H:%M:%S UTC")
        ),
        ignore_nulls=True,
    )
    for (rule,), some in blamed.group_by("rule", maintain_order=True):
        findings.errors(some, message, rule=str(rule))

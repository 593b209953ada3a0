"""Applies each series' rules to its readings. Many series with like rules are judged in one go."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from forebay.quality.rules import AMOUNTS, MONTHS, Limits, Rule, by_month
from forebay.records import TIME
from forebay.zones import zone_named
from forebay_writer.quality_checks import check, reach_of

_ORDER = list(AMOUNTS)
_KEY = ("series_id", "time")
_BREACH = {
    "series_id": pl.Int32(),
    "time": TIME,
    "rule": pl.String(),
    "rejects": pl.Boolean(),
    "reason": pl.String(),
}


@dataclass(frozen=True)
class Watched:
    """A series that has rules."""

    rules: list[Rule]
    variable: str = ""
    location: str = ""
    unit: str | None = None
    timezone: str | None = None

    @property
    def reach(self) -> timedelta | None:
        """How far in time its rules look, or None if they need no neighbours."""
        reaches = [reach_of(rule) for rule in self.rules if not isinstance(rule, Limits)]
        return max(reaches, default=None)

    @property
    def harmless(self) -> tuple[float, float]:
        """Readings between these break no rule in any month, and no rule compares with them."""
        least, most = -math.inf, math.inf
        for rule in self.rules:
            if not isinstance(rule, Limits):
                return math.inf, -math.inf
            least = max([least, *(x for x in by_month(rule.minimum) if x is not None)])
            most = min([most, *(x for x in by_month(rule.maximum) if x is not None)])
        return least, most


def breaches_in(rows: pl.DataFrame, series: Mapping[int, Watched]) -> pl.DataFrame:
    """`series_id`, `time`, `rule`, `rejects` and `reason` of each rule that a reading breaks.

    `rows` has `series_id`, `time`, `value`, `minimum` and `maximum`.
    """
    alike: dict[object, dict[int, Watched]] = defaultdict(dict)
    for key in rows["series_id"].unique():
        one = series[key]
        alike[one.timezone, *map(_shape, one.rules)][key] = one
    rows = rows.select(*_KEY, "value", "minimum", "maximum").sort(_KEY)
    found = [breaches for group in alike.values() for breaches in _judge(rows, group)]
    return pl.concat([pl.DataFrame(schema=_BREACH), *found])


def flags_of(breaches: pl.DataFrame) -> pl.DataFrame:
    """One row for each reading at fault, with its `quality` and every `reason`."""
    is_doubtful = (pl.col("rule") == "soft_limits").all()
    return (
        breaches.group_by(_KEY)
        .agg(
            pl.col("reason").str.join("; "),
            quality=pl.when(is_doubtful).then(pl.lit("doubtful")).otherwise(pl.lit("bad")),
        )
        .sort(_KEY)
    )


def _shape(rule: Rule) -> tuple[object, ...]:
    """All but its amounts, which can differ from row to row."""
    settings = vars(rule)
    return rule.rule, rule.action, settings.get("seconds"), settings.get("per_seconds")


def _judge(rows: pl.DataFrame, group: dict[int, Watched]) -> Iterator[pl.DataFrame]:
    members = list(group.values())
    described = pl.DataFrame(
        {"series_id": list(group), "unit": [one.unit for one in members]},
        schema={"series_id": pl.Int32, "unit": pl.String},
    ).with_row_index("member")
    rows = rows.join(described, "series_id", maintain_order="left").with_row_index("row")
    rows = rows.with_columns(level="value")
    slots = rows["member"] * MONTHS + _months(rows["time"], members[0].timezone) - 1
    for position, rule in sorted(
        enumerate(members[0].rules), key=lambda numbered: _ORDER.index(numbered[1].rule)
    ):
        amounts = {
            f"limit_{name}": pl.Series(
                [x for one in members for x in by_month(getattr(one.rules[position], name))],
                dtype=pl.Float64,
            ).gather(slots)
            for name in AMOUNTS[rule.rule]
        }
        found = check(rows.with_columns(**amounts), rule)
        if rule.rule == "hard_limits":
            # A value that cannot be true says nothing about the readings beside it.
            rows = rows.with_columns(rows["level"].clone().scatter(found["row"], None))
        yield found.with_columns(
            rule=pl.lit(rule.rule), rejects=pl.lit(rule.action == "reject")
        ).select(list(_BREACH))


def _months(times: pl.Series, timezone: str | None) -> pl.Series:
    offset = zone_named(timezone or "UTC").utcoffset(None)
    local = times.dt.convert_time_zone(str(timezone)) if offset is None else times + offset
    return local.dt.month().cast(pl.UInt32)

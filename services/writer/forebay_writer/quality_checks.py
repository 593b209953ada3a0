"""What each rule finds in readings, by column.

A check takes rows in order of series and time, with the rule's amounts as `limit_*` columns, and
returns those at fault with a `reason`. `level` is the value as neighbours see it, or null.
No verdict depends on more than `reach_of(rule)` and then NEIGHBOURS readings to either side, so
a part of a series gives the same flags as the whole.
"""

from datetime import timedelta

import polars as pl

from forebay.quality.rules import Limits, RateOfChange, Rule, SameReading, Spike, TemporaryShift

#: Of faults with no calm in between, how many are told from the way back after each.
RETURNS = 4
NEIGHBOURS = 2 * RETURNS + 1

_SERIES, _TIME, _LEVEL = pl.col("series_id"), pl.col("time"), pl.col("level")
_UNITS_OF_TIME = {"d": 86_400, "h": 3600, "min": 60}


def reach_of(rule: Rule) -> timedelta:
    # Whether a shift is only the pause between two others depends on those before it.
    periods = NEIGHBOURS if isinstance(rule, TemporaryShift) else 1
    return timedelta(seconds=periods * getattr(rule, "seconds", 0))


def check(rows: pl.DataFrame, rule: Rule) -> pl.DataFrame:
    match rule:
        case Limits():
            return _outside_limits(rows, rule)
        case RateOfChange():
            return _too_fast(rows, rule)
        case SameReading():
            return _stuck(rows, rule)
        case TemporaryShift():
            return _shifted(rows, rule)
        case Spike():
            return _spikes(rows)


def _outside_limits(rows: pl.DataFrame, rule: Limits) -> pl.DataFrame:
    least, most = pl.col("limit_minimum"), pl.col("limit_maximum")
    kind = rule.rule.removesuffix("_limits")
    breaches, reasons = [], []
    for name in ("value", "minimum", "maximum"):
        amount, subject = pl.col(name), "{}" if name == "value" else f"the {name} {{}}"
        for breach, words, limit in (
            (_exceeds(least, amount), f"below the {kind} minimum", least),
            (_exceeds(amount, most), f"above the {kind} maximum", most),
        ):
            reason = pl.format(f"{subject} is {words} of {{}}", _said(amount), _said(limit))
            breaches.append(breach)
            reasons.append(pl.when(breach).then(reason))
    return rows.filter(pl.any_horizontal(breaches)).with_columns(reason=pl.coalesce(reasons))


def _too_fast(rows: pl.DataFrame, rule: RateOfChange) -> pl.DataFrame:
    def limit_for(step: pl.Expr) -> pl.Expr:
        return pl.when(step > 0).then("limit_rise").otherwise("limit_fall")

    def too_far_from(places: int) -> pl.Expr:
        step = _LEVEL - _before(_LEVEL, places)
        return _exceeds(step.abs(), limit_for(step) * _elapsed(places) / rule.per_seconds)

    step = pl.col("step")
    rows = rows.with_columns(suspect=too_far_from(1), step=_LEVEL - _before(_LEVEL), gap=_elapsed())
    rows = rows.with_columns(is_back=~too_far_from(2))
    return rows.filter("suspect", ~_is_way_back()).with_columns(
        reason=pl.format(
            f"{{}} of {{}} in {{}} is faster than {{}} in {_period(rule.per_seconds)}",
            pl.when(step > 0).then(pl.lit("a rise")).otherwise(pl.lit("a fall")),
            _said(step.abs()),
            _lasting(pl.col("gap")),
            _said(limit_for(step)),
        )
    )


def _stuck(rows: pl.DataFrame, rule: SameReading) -> pl.DataFrame:
    period = max(1, round(rule.seconds * 1e6))
    gap = (_TIME - _before(_TIME)).dt.total_microseconds()
    # One clock for all series, on which an outage or the next series is just out of reach.
    clock = gap.fill_null(period + 1).clip(upper_bound=period + 1).cum_sum()
    # Each reading brings the one before, so a window holds more than the period.
    known = (gap <= period) & _LEVEL.is_not_null() & _before(_LEVEL).is_not_null()
    high = pl.when(known).then(pl.max_horizontal(_LEVEL, _LEVEL.shift())).otherwise(float("inf"))
    low = pl.when(known).then(pl.min_horizontal(_LEVEL, _LEVEL.shift())).otherwise(float("-inf"))
    highest = pl.col("high").rolling_max_by("clock", f"{period}i", closed="both")
    lowest = pl.col("low").rolling_min_by("clock", f"{period}i", closed="both")
    band = pl.col("limit_band")
    change = pl.when(band > 0).then(pl.format("no change above {}", _said(band)))
    return (
        rows.with_columns(clock=clock, high=high, low=low)
        .filter(band.is_not_null(), ~_exceeds(highest - lowest, band))
        .with_columns(reason=change.fill_null("no change") + f" for over {_period(rule.seconds)}")
    )


def _shifted(rows: pl.DataFrame, rule: TemporaryShift) -> pl.DataFrame:
    step, stay = pl.col("step"), pl.col("stay")
    comes_back = (_before(_LEVEL, -1) - (_LEVEL - step)).abs() <= step.abs() / 2
    jumps = (
        rows.with_columns(step=_LEVEL - _before(_LEVEL))
        .filter(_exceeds(step.abs(), pl.col("limit_rate") * _elapsed() / rule.per_seconds))
        .with_columns(stay=-_elapsed(-1))
        .with_columns(suspect=comes_back & (step * step.shift(-1) < 0) & (stay <= rule.seconds))
        .with_columns(is_back=True)
        .select("row", "step", "stay", shifted=pl.col("suspect") & ~_is_way_back())
        .with_columns(pl.col("shifted").fill_null(False))
    )
    reason = pl.format("a temporary shift of {} for {}", _said(step), _lasting(stay))
    return rows.join_asof(jumps, on="row").filter("shifted").with_columns(reason=reason)


def _spikes(rows: pl.DataFrame) -> pl.DataFrame:
    up, down, size = pl.col("up"), pl.col("down"), pl.col("limit_size")
    height = pl.min_horizontal(up.abs(), down.abs())
    is_back = (_LEVEL - _before(_LEVEL, 2)).abs() <= size
    side = pl.when(up > 0).then(pl.lit("above")).otherwise(pl.lit("below"))
    return (
        rows.with_columns(up=_LEVEL - _before(_LEVEL), down=_LEVEL - _before(_LEVEL, -1))
        .with_columns(suspect=(up * down > 0) & _exceeds(height, size), is_back=is_back)
        .filter("suspect", ~_is_way_back())
        .with_columns(reason=pl.format("a spike {} {} both neighbours", _said(height), side))
    )


def _is_way_back() -> pl.Expr:
    """Whether the one before is a lone fault, and this `is_back` at the sound level before that."""
    returns = (_before(pl.col("suspect")) & pl.col("is_back")).fill_null(False)
    was_calm = ~_before(pl.col("suspect"), 2).fill_null(False)
    is_way_back = returns & was_calm
    for _ in range(RETURNS - 1):
        is_way_back = returns & (was_calm | _before(is_way_back, 2).fill_null(False))
    return is_way_back


def _before(column: pl.Expr, places: int = 1) -> pl.Expr:
    return pl.when(_SERIES.shift(places) == _SERIES).then(column.shift(places))


def _elapsed(places: int = 1) -> pl.Expr:
    return (_TIME - _before(_TIME, places)).dt.total_microseconds() / 1e6


def _exceeds(amount: pl.Expr, limit: pl.Expr) -> pl.Expr:
    """Beyond rounding: 212 °F converts to a little over 100 °C."""
    return (amount > limit + limit.abs() * 1e-9 + 1e-12).fill_null(False)


def _number(amount: pl.Expr) -> pl.Expr:
    return amount.round_sig_figs(8).cast(pl.String).str.strip_suffix(".0")


def _said(amount: pl.Expr) -> pl.Expr:
    return pl.concat_str(_number(amount), "unit", separator=" ", ignore_nulls=True)


def _lasting(seconds: pl.Expr) -> pl.Expr:
    whole = (
        pl.when(seconds % length == 0).then(_number(seconds / length) + f" {unit}")
        for unit, length in _UNITS_OF_TIME.items()
    )
    return pl.coalesce(*whole, _number(seconds) + " s")


def _period(seconds: float) -> str:
    return str(pl.select(_lasting(pl.lit(seconds, pl.Float64))).item())

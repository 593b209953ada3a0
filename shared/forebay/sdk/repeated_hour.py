"""Tells the two passes through the hour that repeats when clocks go back, by the order of rows."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise

import polars as pl

#: In place of a pass, where a series goes through the hour once and could be in either.
EITHER = "either"
_HOUR = timedelta(hours=1)


def settle_repeated_hours(chunks: Iterable[pl.DataFrame], zone: str) -> pl.DataFrame:
    """`line` and `pass` ("earliest", "latest" or `EITHER`) of the rows that are in a sound order.

    `chunks` cover the whole file, with each row's `line`, local `clock` and `series`.
    """
    firsts: dict[str, datetime] = {}
    lasts: dict[str, datetime] = {}
    hours: dict[tuple[str, object], list[tuple[int, datetime]]] = defaultdict(list)
    #: The clocks of each series that lie within an hour of a repeated one.
    near: dict[str, list[datetime]] = defaultdict(list)
    clock = pl.col("clock")

    def is_repeated(clock: pl.Expr) -> pl.Expr:
        early, late = (
            clock.dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
            for which in ("earliest", "latest")
        )
        return early != late

    for chunk in chunks:
        ends = chunk.group_by("series").agg(first=clock.first(), last=clock.last())
        for series, first, last in ends.iter_rows():
            firsts.setdefault(series, first)
            lasts[series] = last
        repeated = chunk.filter(is_repeated(clock)).select("series", "line", "clock")
        for series, line, time in repeated.iter_rows():
            hours[series, time.date()].append((line, time))
        beside = chunk.filter(is_repeated(clock + _HOUR) | is_repeated(clock - _HOUR))
        for series, time in beside.select("series", "clock").iter_rows():
            near[series].append(time)

    passes: list[tuple[int, str]] = []
    for (series, _), rows in hours.items():
        lines, times = zip(*rows, strict=True)
        ends_at = firsts[series], lasts[series]
        if settled := _passes(times, *ends_at) or _one_pass(times, ends_at, near[series]):
            passes += zip(lines, settled, strict=True)
    return pl.DataFrame(passes, {"line": pl.Int32, "pass": pl.String}, orient="row")


def _passes(times: tuple[datetime, ...], first: datetime, last: datetime) -> list[str] | None:
    """The series' first and last times in the file show whether it runs oldest or newest first."""
    low, high = min(times), max(times)
    rises, falls = first < low or last > high, first > high or last < low
    readings = []
    if (rises or not falls) and (settled := _passes_oldest_first(times)):
        readings.append(settled)
    if (falls or not rises) and (settled := _passes_oldest_first(times[::-1])):
        readings.append(settled[::-1])
    return readings[0] if len(readings) == 1 else None


def _one_pass(
    times: tuple[datetime, ...], ends: tuple[datetime, datetime], near: list[datetime]
) -> list[str] | None:
    """A series that runs into the hour and ends has its first pass, and likewise in reverse."""
    if list(times) not in (sorted(set(times)), sorted(set(times), reverse=True)):
        return None
    low, high, which = min(times), max(times), EITHER
    if max(ends) == high and any(low - _HOUR <= time < low for time in near):
        which = "earliest"
    elif min(ends) == low and any(high < time <= high + _HOUR for time in near):
        which = "latest"
    return [which] * len(times)


def _passes_oldest_first(times: tuple[datetime, ...]) -> list[str] | None:
    """The clock must go back exactly once. In an hourly series it only stands still."""
    steps = list(enumerate(pairwise(times), 1))
    turns = [index for index, (before, after) in steps if after < before]
    turns = turns or [index for index, (before, after) in steps if after == before]
    if len(turns) != 1:
        return None
    return ["earliest"] * turns[0] + ["latest"] * (len(times) - turns[0])

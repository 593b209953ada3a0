"""Tells the two passes through the hour that repeats when clocks go back, by the order of rows."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise

import polars as pl


def settle_repeated_hours(chunks: Iterable[pl.DataFrame], zone: str) -> pl.DataFrame:
    """`line` and `pass` ("earliest" or "latest") of the rows whose order settles their time.

    `chunks` cover the whole file, with each row's `line`, local `clock` and `series`.
    """
    firsts: dict[str, datetime] = {}
    lasts: dict[str, datetime] = {}
    hours: dict[tuple[str, object], list[tuple[int, datetime]]] = defaultdict(list)
    clock = pl.col("clock")
    early, late = (
        clock.dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
        for which in ("earliest", "latest")
    )
    for chunk in chunks:
        ends = chunk.group_by("series").agg(first=clock.first(), last=clock.last())
        for series, first, last in ends.iter_rows():
            firsts.setdefault(series, first)
            lasts[series] = last
        repeated = chunk.filter(early != late).select("series", "line", "clock")
        for series, line, time in repeated.iter_rows():
            hours[series, time.date()].append((line, time))

    passes: list[tuple[int, str]] = []
    for (series, _), rows in hours.items():
        lines, times = zip(*rows, strict=True)
        if settled := _passes(times, firsts[series], lasts[series]):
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


def _passes_oldest_first(times: tuple[datetime, ...]) -> list[str] | None:
    """The clock must go back exactly once. In an hourly series it only stands still."""
    steps = list(enumerate(pairwise(times), 1))
    turns = [index for index, (before, after) in steps if after < before]
    turns = turns or [index for index, (before, after) in steps if after == before]
    if len(turns) != 1:
        return None
    return ["earliest"] * turns[0] + ["latest"] * (len(times) - turns[0])

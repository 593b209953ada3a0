"""Writes valid input files of any size. The same arguments always give the same bytes."""

from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

START = datetime(2022, 6, 1)
# A multiple of the numbers of vessels and gauges, so that every chunk starts with the first.
CHUNK_LINES = 200_000
VESSELS = 10
GAUGES = 100
FIX_SECONDS = 10
KNOT_M_S = 1852 / 3600
EARTH_RADIUS_M = 6_371_000

Floats = NDArray[np.float64]


def _chunks(lines: int) -> Iterator[NDArray[np.int64]]:
    for first in range(0, lines, CHUNK_LINES):
        yield np.arange(first, min(first + CHUNK_LINES, lines))


def times_after_start(seconds: NDArray[np.int64], layout: str) -> pl.Series:
    moments = np.datetime64(START, "ms") + seconds.astype("timedelta64[s]")
    return pl.Series(moments).dt.strftime(layout)


def _fixed(values: Floats, decimals: int) -> pl.Series:
    return pl.Series(values).cast(pl.Decimal(18, decimals)).cast(pl.String)


def _names(prefix: str, count: int, rng: Generator) -> pl.Series:
    return pl.Series(f"{prefix}{number:06}" for number in rng.choice(10**6, count, replace=False))


def _joined(separator: str, *fields: pl.Series | pl.Expr) -> pl.Series:
    return pl.select(pl.concat_str(fields, separator=separator)).to_series()


def _sexagesimal(degrees: Floats, width: int, positive: str, negative: str) -> pl.Series:
    centiseconds = np.rint(np.abs(degrees) * 360_000).astype(np.int64)
    return _joined(
        " ",
        pl.Series(centiseconds // 360_000).cast(pl.String).str.zfill(width),
        pl.Series(centiseconds // 6000 % 60).cast(pl.String).str.zfill(2),
        _fixed(centiseconds % 6000 / 100, 2).str.zfill(5),
        pl.Series([positive, negative]).gather((degrees < 0).astype(np.uint32)),
    )


def _track(lines: int, rng: Generator) -> Iterator[pl.Series]:
    """REP states of ten vessels in turn. Each patrols a circle, so it never nears a pole."""
    names = _names("VESSEL_", VESSELS, rng)
    centre_latitude, centre_longitude = rng.uniform((-55, -150), (55, 150), (VESSELS, 2)).T
    radius_m = rng.uniform(3_000, 20_000, VESSELS)
    sailed_m = rng.uniform(0, 2 * np.pi, VESSELS) * radius_m
    for index in _chunks(lines):
        step, vessel = np.divmod(index, VESSELS)
        knots = rng.uniform(6, 18, (step[-1] - step[0] + 1, VESSELS))
        log_m = sailed_m + np.cumsum(knots * KNOT_M_S * FIX_SECONDS, axis=0)
        sailed_m = log_m[-1]
        angle = (log_m / radius_m).ravel()[: len(index)]
        reach = np.degrees(radius_m / EARTH_RADIUS_M)[vessel]
        latitude = centre_latitude[vessel] + reach * np.cos(angle)
        longitude = centre_longitude[vessel] + reach * np.sin(angle) / np.cos(np.radians(latitude))
        heading = np.round(np.degrees(angle) + 90 + rng.uniform(-2, 2, len(index)), 1) % 360
        yield _joined(
            " ",
            times_after_start(step * FIX_SECONDS, "%y%m%d %H%M%S"),
            names.gather(vessel),
            pl.lit("@C"),
            _sexagesimal(latitude, 2, "N", "S"),
            _sexagesimal(longitude, 3, "E", "W"),
            _fixed(heading, 1),
            _fixed(knots.ravel()[: len(index)], 1),
            pl.lit("0.0"),
        )


def _logger(lines: int, rng: Generator) -> Iterator[pl.Series]:
    """A Campbell TOA5 table of one station: five variables every minute."""
    station = _names("Station", 1, rng).item()
    yield pl.Series(
        [
            f'"TOA5","{station}","CR1000X","4471","CR1000X.Std.06","CPU:met.CR1X","5120","Minute"',
            '"TIMESTAMP","RECORD","AirTC","RH","Rain_mm","WS_ms","Level"',
            '"TS","RN","Deg C","%","mm","meters/second","m"',
            '"","","Avg","Smp","Tot","Avg","Smp"',
        ]
    )
    for minute in _chunks(lines):
        count = len(minute)
        warmth = -np.cos(2 * np.pi * minute / (24 * 60))
        yield _joined(
            ",",
            times_after_start(minute * 60, '"%Y-%m-%d %H:%M:%S"'),
            pl.Series(minute),
            _fixed(14 + 5 * warmth + rng.normal(0, 0.3, count), 2),
            _fixed(72 - 14 * warmth + rng.normal(0, 0.5, count), 1),
            _fixed(rng.choice([0, 0.2], count, p=[0.98, 0.02]), 1),
            _fixed(4 * rng.weibull(2, count), 3),
            _fixed(1.4 + 0.3 * np.sin(2 * np.pi * minute / 745), 3),
        )


def _series(lines: int, rng: Generator) -> Iterator[pl.Series]:
    """One reading a line, from a hundred gauges in turn, every five minutes."""
    names = _names("G", GAUGES, rng)
    yield pl.Series(["time,location,variable,value,unit"])
    for index in _chunks(lines):
        step, gauge = np.divmod(index, GAUGES)
        yield _joined(
            ",",
            times_after_start(step * 300, "%Y-%m-%dT%H:%M:%SZ"),
            names.gather(gauge),
            pl.lit("level"),
            _fixed(rng.uniform(0, 4, len(index)), 3),
            pl.lit("m"),
        )


def _table(lines: int, rng: Generator) -> Iterator[pl.Series]:
    """Hospital stays: integers, dates, padded codes, decimals, quoted text and empty cells."""

    def one_of(count: int, *choices: str) -> pl.Series:
        return pl.Series(choices).gather(rng.integers(len(choices), size=count))

    yield pl.Series(["id,admitted,zip,state,diagnosis,age,pm25,ozone,cost,note"])
    for index in _chunks(lines):
        count = len(index)
        yield _joined(
            ",",
            pl.Series(index),
            times_after_start(rng.integers(900, size=count) * 86_400, "%Y-%m-%d"),
            pl.Series(rng.integers(501, 99_950, count)).cast(pl.String).str.zfill(5),
            one_of(count, "MA", "NY", "CA", "TX"),
            "J" + _fixed(rng.integers(1000, size=count) / 10, 1).str.zfill(4),
            pl.Series(rng.integers(100, size=count)),
            _fixed(rng.uniform(0, 40, count), 4),
            _fixed(rng.uniform(0, 80, count), 3),
            _fixed(rng.uniform(10, 90_000, count), 2),
            one_of(count, "", "follow-up", '"seen twice, discharged"', "transfer"),
        )


KINDS: dict[str, Callable[[int, Generator], Iterator[pl.Series]]] = {
    "track": _track,
    "logger": _logger,
    "series": _series,
    "table": _table,
}


def write(kind: str, lines: int, path: str | Path, seed: int = 0) -> None:
    """Write `lines` lines of data, after any header. Another seed gives other names."""
    with Path(path).open("wb") as file:
        for chunk in KINDS[kind](lines, np.random.default_rng(seed)):
            chunk.to_frame().write_csv(file, include_header=False, quote_style="never")

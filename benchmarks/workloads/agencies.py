"""Writes valid NDBC, KNMI and DWD files. The same arguments give the same bytes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

CHUNK_ROWS = 200_000
_START = np.datetime64("2007-01-01T00:00", "ms")
_TIME = pl.col("time")


def _writer(
    head: str, layout: str, stamp: pl.Expr, minutes: int, columns: list[tuple[int, int, int]]
) -> Callable[[int, Path, int], int]:
    """Each column has a least and a greatest whole number, and what that is divided by."""

    def write(readings: int, path: Path, seed: int) -> int:
        rng, rows = np.random.default_rng(seed), -(-readings // len(columns))
        with path.open("wb") as file:
            file.write(head.encode())
            for first in range(0, rows, CHUNK_ROWS):
                index = np.arange(first, min(first + CHUNK_ROWS, rows))
                times = pl.DataFrame({"time": _START + (index * minutes).astype("timedelta64[m]")})
                cells = []
                for least, most, divisor in columns:
                    numbers = rng.integers(least, most, len(index))
                    texts = pl.Series(numbers / divisor if divisor > 1 else numbers).cast(pl.String)
                    cells.append(texts.str.pad_start(5))
                lines = times.select(pl.format(layout, stamp, *cells))
                lines.write_csv(file, include_header=False, quote_style="never")
        return rows * len(columns)

    return write


_DIRECTION, _PRESSURE = (1, 360, 1), (9600, 10400)

#: Each format's file name, and what writes that many readings and returns how many it wrote.
FORMATS: dict[str, tuple[str, Callable[[int, Path, int], int]]] = {
    "NDBC": (
        "41002h2007.txt",
        _writer(
            "#YY  MM DD hh mm WDIR WSPD GST  WVHT   PRES  ATMP  WTMP  DEWP\n"
            "#yr  mo dy hr mn degT m/s  m/s     m    hPa  degC  degC  degC\n",
            "{}" + " {}" * 8,
            _TIME.dt.strftime("%Y %m %d %H %M"),
            10,
            [_DIRECTION, *[(0, 250, 10)] * 3, (*_PRESSURE, 10), *[(-50, 300, 10)] * 3],
        ),
    ),
    "KNMI": (
        "uurgeg_260.txt",
        _writer(
            "# STN,YYYYMMDD,   HH,   DD,   FH,   FX,    T,   TD,   RH,    P,    U\n\n",
            "  260,{}" + ",{}" * 8,
            pl.format("{},   {}", _TIME.dt.strftime("%Y%m%d"), _TIME.dt.hour() + 1),
            60,
            [
                *(_DIRECTION, (0, 200, 1), (0, 300, 1), (-50, 300, 1), (-50, 200, 1)),
                *((-1, 30, 1), (*_PRESSURE, 1), (20, 100, 1)),
            ],
        ),
    ),
    "DWD": (
        "produkt_zehn_min_tu_01766.txt",
        _writer(
            "STATIONS_ID;MESS_DATUM;  QN;PP_10;TT_10;TM5_10;RF_10;TD_10;eor\n",
            "       1766;{};    3" + ";{}" * 5 + ";eor",
            _TIME.dt.strftime("%Y%m%d%H%M"),
            10,
            [(*_PRESSURE, 10), (-50, 300, 10), (-50, 300, 10), (200, 1000, 10), (-50, 200, 10)],
        ),
    ),
}

"""Writes valid Delft-FEWS, NetCDF and Solinst files. The same arguments give the same bytes."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from benchmarks.workloads import START

CHUNK_ROWS = 200_000
STATIONS = 10
GRID_SIDE = 100
STEP_SECONDS = 900

Write = Callable[[int, Path, int], int]
_TIME = pl.col("time")


def _levels(times: int, rng: np.random.Generator, *names: str) -> Iterator[pl.DataFrame]:
    for first in range(0, times, CHUNK_ROWS):
        index = np.arange(first, min(first + CHUNK_ROWS, times))
        time = np.datetime64(START, "ms") + (index * STEP_SECONDS).astype("timedelta64[s]")
        levels = {name: rng.uniform(0, 5, len(index)).round(3) for name in names}
        yield pl.DataFrame({"index": index, "time": time, **levels})


def _write(file: BinaryIO, rows: pl.DataFrame, layout: str, *values: str | pl.Expr) -> None:
    lines = rows.select(pl.format(layout, *values))
    lines.write_csv(file, include_header=False, quote_style="never")


def _pi(top: str, header: str, event: str, end: str, bottom: str, comma: str = "") -> Write:
    """One series after another. `header` has a place for the station's number."""

    def write(rows: int, path: Path, seed: int) -> int:
        times, rng = -(-rows // STATIONS), np.random.default_rng(seed)
        after = pl.when(pl.col("index") < times - 1).then(pl.lit(comma)).otherwise(pl.lit(""))
        stamp = _TIME.dt.strftime("%Y-%m-%d"), _TIME.dt.strftime("%H:%M:%S")
        with path.open("wb") as file:
            file.write(top.encode())
            for station in range(STATIONS):
                file.write((header % station).encode())
                for chunk in _levels(times, rng, "level"):
                    _write(file, chunk, event + "{}", *stamp, "level", after)
                file.write(f"{end}{comma * (station < STATIONS - 1)}\n".encode())
            file.write(bottom.encode())
        return times * STATIONS

    return write


def _fews_csv(rows: int, path: Path, seed: int) -> int:
    times, names = -(-rows // STATIONS), [f"S{station}" for station in range(STATIONS)]
    listed = ",".join(names)
    with path.open("wb") as file:
        file.write(f"Location Names,{listed}\nLocation Ids,{listed}\n".encode())
        file.write(f"Time{',H [m]' * STATIONS}\n".encode())
        for chunk in _levels(times, np.random.default_rng(seed), *names):
            stamp = _TIME.dt.strftime("%Y-%m-%d %H:%M:%S")
            _write(file, chunk, "{}" + ",{}" * STATIONS, stamp, *names)
    return times * STATIONS


def _xle(rows: int, path: Path, seed: int) -> int:
    times = -(-rows // 2)
    channels = "".join(
        f"<Ch{number}_data_header>\n<Identification>{name}</Identification>\n"
        f"<Unit>{unit}</Unit>\n</Ch{number}_data_header>\n"
        for number, name, unit in ((1, "LEVEL", "m"), (2, "TEMPERATURE", "°C"))
    )
    with path.open("wb") as file:
        file.write(
            b'<?xml version="1.0" ?>\n<Body_xle>\n<Instrument_info_data_header>\n'
            b"<Location>Well 1</Location>\n</Instrument_info_data_header>\n"
        )
        file.write(f"{channels}<Data>\n".encode())
        for chunk in _levels(times, np.random.default_rng(seed), "level", "temperature"):
            _write(
                file,
                chunk,
                '<Log id="{}">\n<Date>{}</Date>\n<Time>{}</Time>\n<ms>0</ms>\n'
                "<ch1>{}</ch1>\n<ch2>{}</ch2>\n</Log>",
                *("index", _TIME.dt.strftime("%Y/%m/%d"), _TIME.dt.strftime("%H:%M:%S")),
                *("level", "temperature"),
            )
        file.write(b"</Data>\n</Body_xle>\n")
    return times * 2


def _netcdf(**sizes: int) -> Write:
    """With `x` and `y`, a row is a cell, and what is stored is a grid for each time."""

    def write(rows: int, path: Path, seed: int) -> int:
        import netCDF4

        each = int(np.prod(list(sizes.values())))
        times, rng = -(-rows // each), np.random.default_rng(seed)
        with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET") as dataset:
            for name, size in {"time": times, **sizes}.items():
                dataset.createDimension(name, size)
                dataset.createVariable(name, "f8", (name,))[:] = np.arange(size)
            dataset["time"].units = f"hours since {START:%Y-%m-%d}"
            levels = dataset.createVariable("H", "f4", ("time", *sizes))
            levels.units = "m"
            for first in range(0, times, step := CHUNK_ROWS // each):
                shape = (min(step, times - first), *sizes.values())
                levels[first : first + shape[0]] = rng.uniform(0, 5, shape).round(3)
        return times if "x" in sizes else times * each

    return write


FORMATS: dict[str, tuple[str, Write]] = {
    "PI-XML": (
        "levels.xml",
        _pi(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<TimeSeries xmlns="http://www.wldelft.nl/fews/PI">\n  <timeZone>1.0</timeZone>\n',
            "  <series>\n    <header>\n      <type>instantaneous</type>\n"
            "      <locationId>S%d</locationId>\n      <parameterId>H</parameterId>\n"
            "      <missVal>-999.0</missVal>\n      <units>m</units>\n    </header>\n",
            '    <event date="{}" time="{}" value="{}" flag="0"/>',
            "  </series>",
            "</TimeSeries>\n",
        ),
    ),
    "PI-JSON": (
        "levels.json",
        _pi(
            '{\n "version": "1.28",\n "timeZone": "1.0",\n "timeSeries": [\n',
            '  {\n   "header": {\n    "type": "instantaneous",\n    "locationId": "S%d",\n'
            '    "parameterId": "H",\n    "missVal": "-999.0",\n    "units": "m"\n   },\n'
            '   "events": [\n',
            '    {{\n     "date": "{}",\n     "time": "{}",\n     "value": "{}",\n'
            '     "flag": "0"\n    }}',
            "   ]\n  }",
            " ]\n}\n",
            comma=",",
        ),
    ),
    "FEWS-CSV": ("levels.csv", _fews_csv),
    "XLE": ("well.xle", _xle),
    "NetCDF": ("levels.nc", _netcdf(station=STATIONS)),
    "NetCDF grids": ("depths.nc", _netcdf(y=GRID_SIDE, x=GRID_SIDE)),
}

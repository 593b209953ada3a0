"""Writes valid files of the grid formats. The same arguments give the same bytes.

A "row" of the other formats is `CELLS_A_ROW` cells here, which take about as many bytes.
"""

import math
import struct
from collections.abc import Callable, Mapping
from datetime import timedelta
from pathlib import Path

import numpy as np
import numpy.typing as npt
import polars as pl

from benchmarks.workloads import START

CELLS_A_ROW = 20
NIMROD_SIDE = 500


def nimrod_field(cells: npt.NDArray[np.generic], items: Mapping[int, object]) -> bytes:
    """Hourly rain on the National Grid, but for `items`, given by their numbers in the header."""
    header: dict[int, object] = dict.fromkeys(range(1, 159), -32767)
    header |= dict(enumerate((2024, 5, 1, 12, 0, 0), 1))
    header |= {12: "fiu".index(cells.dtype.kind), 13: cells.itemsize, 15: 0, 19: 214, 24: 0}
    header |= {16: cells.shape[0], 17: cells.shape[1], 34: 9500, 35: 1000, 36: 500, 37: 1000}
    header |= {105: b"mm*32", 106: b"radar", 107: b"rain", **items}
    packed = struct.pack(">31h73f8s24s24s51h", *header.values())
    records = (packed, cells.astype(cells.dtype.newbyteorder(">")).tobytes())
    return b"".join(len(one).to_bytes(4) + one + len(one).to_bytes(4) for one in records)


def _rain(rng: np.random.Generator, side: int) -> npt.NDArray[np.float64]:
    return np.maximum(rng.normal(0, 4, (side, side)), 0)


def _esri_ascii(rows: int, path: Path, seed: int) -> int:
    side = math.isqrt(rows * CELLS_A_ROW)
    header = f"ncols {side}\nnrows {side}\nxllcorner 0\nyllcorner 0\ncellsize 1000\n"
    with path.open("wb") as file:
        file.write(header.encode())
        cells = pl.from_numpy(_rain(np.random.default_rng(seed), side), orient="row")
        cells.write_csv(file, include_header=False, separator=" ", float_precision=2)
    return 1


def _nimrod(rows: int, path: Path, seed: int) -> int:
    rng, fields = np.random.default_rng(seed), -(-rows * CELLS_A_ROW // NIMROD_SIDE**2)
    with path.open("wb") as file:
        for number in range(fields):
            time = (START + timedelta(minutes=5 * number)).timetuple()[:6]
            cells = (_rain(rng, NIMROD_SIDE) * 32).astype(np.int16)
            file.write(nimrod_field(cells, dict(enumerate(time, 1))))
    return fields


#: The file's name, and a function that writes it and returns how many grids it holds.
FORMATS: dict[str, tuple[str, Callable[[int, Path, int], int]]] = {
    "ESRI ASCII": ("Snow_20240501120000Z.asc", _esri_ascii),
    "Nimrod": ("radar.dat", _nimrod),
}

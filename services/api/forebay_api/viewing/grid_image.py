"""A grid's cells as a picture."""

import math
import struct
import zlib

import numpy as np
import numpy.typing as npt

from forebay.grids import unpacked

Cells = npt.NDArray[np.floating]

#: Evenly spaced from the least value to the greatest, and ever lighter, so they read in grey too.
COLOURS = ["#3b1c6b", "#34569b", "#1f8f96", "#5cc26b", "#f6e13a"]
#: The palette's first entry is for missing cells.
SHADES = 255


def value_range(stored: bytes) -> tuple[float, float] | tuple[None, None]:
    return _range(unpacked(stored))


def png_of(stored: bytes, size: int) -> bytes:
    """North is up, and no side is longer than `size`."""
    cells = unpacked(stored)
    least, greatest = _range(cells)
    # Halves, since the whole range might overflow.
    low, high = (least or 0) / 2, (greatest or 0) / 2
    shares = (thinned(cells, size).astype(np.float64) / 2 - low) / (high - low or 1)
    shades = np.where(np.isfinite(shares), 1 + np.rint(shares * (SHADES - 1)), 0)
    return _png(shades.astype(np.uint8))


def thinned(cells: Cells, size: int) -> Cells:
    """Of each block of cells, the one farthest from what is usual: peaks and pits both stay."""
    step = math.ceil(max(cells.shape) / size)
    if step == 1:
        return cells
    rows, columns = (np.arange(0, length, step) for length in cells.shape)
    lows, highs = (
        extreme.reduceat(extreme.reduceat(cells, columns, axis=1), rows)
        for extreme in (np.fmin, np.fmax)
    )
    if np.isnan(lows).all():
        return lows
    usual = np.nanmedian(lows / 2 + highs / 2)
    picked = np.where(highs - usual >= usual - lows, highs, lows)
    picked.flat[np.nanargmin(lows)] = np.nanmin(lows)
    picked.flat[np.nanargmax(highs)] = np.nanmax(highs)
    return picked


def _range(cells: Cells) -> tuple[float, float] | tuple[None, None]:
    known = cells[np.isfinite(cells)]
    # Through text, so that a 32-bit 0.1 stays 0.1.
    return (float(str(known.min())), float(str(known.max()))) if known.size else (None, None)


def _png(shades: npt.NDArray[np.uint8]) -> bytes:
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in COLOURS])
    places = np.linspace(0, len(stops) - 1, SHADES)
    palette = np.column_stack([np.interp(places, range(len(stops)), part) for part in stops.T])
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", *shades.shape[::-1], 8, 3, 0, 0, 0),  # 8 bits, a palette
        b"PLTE": bytes(3) + palette.round().astype(np.uint8).tobytes(),
        b"tRNS": bytes(1),
        b"IDAT": zlib.compress(np.pad(shades, ((0, 0), (1, 0))).tobytes()),  # no row is filtered
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )

"""Digests of a file's rows, by which another file is recognised as a copy or a continuation.

They are stored, so they must not change between releases. That rules out polars' own hashes.
"""

import hashlib
import math
import operator
import zlib
from collections.abc import Iterable
from functools import reduce

import polars as pl

from forebay.file_settings import UNIT_PREFIX
from forebay.manifest import Manifest

_ODD = pl.Series([0x9E3779B97F4A7C15], dtype=pl.UInt64)
#: Up to here, Python looks up texts in less time than it takes to ask polars.
_SHORT_COLUMN = 2000
_HALF = pl.Series([1 << 32], dtype=pl.UInt64)


def inputs_of(manifest: Manifest) -> dict[str, str]:
    shaping = {
        key: value
        for key, value in manifest.settings.items()
        if key in ("encoding", "on_repeat") or key.startswith(UNIT_PREFIX)
    }
    return {**manifest.inputs, **shaping, "importers": ",".join(manifest.importers)}


def digests_of(rows: pl.DataFrame, line: int) -> tuple[int, int]:
    """The digest of the rows up to `line`, with that line and without it.

    It is a sum over cells, modulo 2**64, so neither the order of rows nor the edges of batches
    matter.
    """
    lines = rows["line"]
    places = lines.cast(pl.UInt64) * _ODD
    cells = (_mixed(column, places) for column in rows if column.name != "line")
    sums = reduce(operator.add, cells)
    return int((sums * (lines <= line)).sum()), int((sums * (lines < line)).sum())


def _mixed(column: pl.Series, places: pl.Series) -> pl.Series:
    mixed = (_bits(column) + places + _numbers([column.name])) * _ODD
    mixed = (mixed ^ (mixed // _HALF)) * _ODD
    return mixed.fill_null(0) if mixed.has_nulls() else mixed


def _bits(column: pl.Series) -> pl.Series:
    if column.dtype.is_float() or column.dtype.is_temporal():
        return column.to_physical().reinterpret(dtype=pl.UInt64)
    if column.dtype.is_integer():
        return column.cast(pl.Int64).reinterpret(dtype=pl.UInt64)
    if column.dtype == pl.List:
        cells = (zlib.crc32(grid.fill_nan(None).fill_null(math.inf).to_numpy()) for grid in column)
        return pl.Series(cells, dtype=pl.UInt64)
    if len(column) <= _SHORT_COLUMN:
        words = column.to_list()
        numbers = {text: _number(text) for text in set(words) - {None}}
        return pl.Series(list(map(numbers.get, words)), dtype=pl.UInt64)
    texts = column.unique().drop_nulls()
    if column.dtype == pl.String:
        return column.replace_strict(texts, _numbers(texts), default=None, return_dtype=pl.UInt64)
    codes = texts.to_physical()
    by_code = pl.zeros(max(codes, default=0) + 1, pl.UInt64, eager=True)
    return by_code.scatter(codes, _numbers(texts)).gather(column.to_physical())


def _numbers(texts: Iterable[str]) -> pl.Series:
    return pl.Series(list(map(_number, texts)), dtype=pl.UInt64)


def _number(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())

"""PostgreSQL's binary COPY format. pgpq frames the rows; NUMERIC is encoded here, by column."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import pyarrow as pa
from pgpq import ArrowToPostgresBinaryEncoder

if TYPE_CHECKING:
    from forebay.tables.made import MadeColumn

SLICE_ROWS = 20_000

_INTEGERS = {"SMALLINT": pl.Int16, "INTEGER": pl.Int32}
_NEGATIVE = 0x4000
_SIGNS = {"nan": 0xC000, "inf": 0xD000, "-in": 0xF000}
_NUMBER = r"^[-+]?(?<whole>[0-9]*)\.?(?<fraction>[0-9]*)(?:[eE](?<exponent>[-+]?[0-9]+))?$"
_MAX_FIXED_SCALE = 15
_POWERS = 10 ** np.arange(_MAX_FIXED_SCALE + 1, dtype=np.int64)


def encoded(tables: Iterable[pa.Table], page: int | None = None) -> Iterator[bytes]:
    """One or more tables, all of one schema."""
    encoder = None
    for table in tables:
        if encoder is None:
            encoder = ArrowToPostgresBinaryEncoder(table.schema)
            yield encoder.write_header()
        for part in table.to_batches(page or SLICE_ROWS):
            yield encoder.write_batch(part)
    assert encoder
    yield encoder.finish()


def in_wire_types(rows: pl.DataFrame, columns: Sequence[MadeColumn]) -> pa.Table:
    """The server does not check: bytes of the wrong type but the right length give other values."""
    arrays = [_on_wire(cells, column) for cells, column in zip(rows, columns, strict=True)]
    return pa.Table.from_arrays(arrays, names=rows.columns)


def _on_wire(cells: pl.Series, column: MadeColumn) -> pa.Array[Any]:
    sql = column.sql_type
    if sql.startswith("NUMERIC"):
        short = _short_numerics(cells) if column.type == "fixed" else None
        return _numerics(cells) if short is None else short
    if sql == "TIME":
        cells = cells.to_physical() // 1000
    elif sql == "JSONB":
        cells = "\x01" + cells
    elif sql in _INTEGERS:
        cells = cells.cast(_INTEGERS[sql])
    return cells.rechunk().to_arrow()


def _numerics(texts: pl.Series) -> pa.Array[Any]:
    """Each is a count of digits, a weight, a sign, a scale and then its digits in base 10,000."""
    text, whole, fraction = pl.col("text"), pl.col("whole"), pl.col("fraction")
    exponent = pl.col("exponent").cast(pl.Int64).fill_null(0)
    point = whole.str.len_bytes().cast(pl.Int64) + exponent
    zeros = -point % 4
    length = zeros + whole.str.len_bytes() + fraction.str.len_bytes()
    special = text.str.to_lowercase().str.strip_prefix("+").str.head(3)
    sign = special.replace_strict(_SIGNS, default=text.str.starts_with("-") * _NEGATIVE)
    parts = (
        texts.rename("text")
        .to_frame()
        .with_columns(text.str.extract_groups(_NUMBER).struct.unnest())
        .with_columns(pl.col("whole", "fraction").fill_null(""))
        .select(
            count=(length + 3) // 4,
            weight=(point + zeros) // 4 - 1,
            sign=sign.fill_null(0),
            scale=(fraction.str.len_bytes() - exponent).clip(0),
            digits=pl.concat_str(
                pl.lit("000").str.head(zeros), whole, fraction, pl.lit("000").str.head(-length % 4)
            ),
        )
    )
    decimal = np.frombuffer(parts["digits"].str.join().item().encode(), np.uint8) - ord("0")
    digits = decimal.reshape(-1, 4) @ np.array([1000, 100, 10, 1], np.uint16)
    heads = parts.drop("digits").cast(pl.Int64).to_numpy()
    ends = np.cumsum(heads[:, 0])
    words = np.insert(digits, np.repeat(ends - heads[:, 0], 4), heads.astype(np.uint16).ravel())
    offsets = 2 * np.append(0, ends + 4 * np.arange(1, len(ends) + 1))
    return _binary(texts, offsets, words.astype(">u2"))


def _short_numerics(texts: pl.Series) -> pa.Array[Any] | None:
    """The same by arithmetic, several times as fast. None unless all have at most 15 digits."""
    numbers, scale = np.nan_to_num(texts.cast(pl.Float64).to_numpy()), _scales(texts)
    if scale.max(initial=0) > _MAX_FIXED_SCALE:
        return None
    exact = np.rint(np.abs(numbers) * _POWERS[scale])
    if not exact.max(initial=0) < _POWERS[-1]:
        return None
    rest = exact.astype(np.int64) * _POWERS[-scale & 3]
    # The server strips the zeros that bring all to one length.
    count = (len(str(rest.max(initial=0))) + 3) // 4
    words = np.empty((len(texts), 4 + count), ">u2")
    words[:, 0], words[:, 1] = count, count - 1 - ((scale + 3) >> 2)
    words[:, 2], words[:, 3] = (numbers < 0) * _NEGATIVE, scale
    for place in reversed(range(4, 4 + count)):
        higher = rest // 10_000
        words[:, place], rest = rest - higher * 10_000, higher
    return _binary(texts, np.arange(len(texts) + 1) * (8 + 2 * count), words)


def _scales(texts: pl.Series) -> Any:
    """The digits after each point. A polars query a column would be most of a wide table's work."""
    buffers: Any = texts.rechunk().to_arrow().buffers()
    ends = np.frombuffer(buffers[1], np.int64)[1:]
    points = np.flatnonzero(np.frombuffer(buffers[2], np.uint8) == ord("."))
    scales, owners = np.zeros(len(texts), np.int64), np.searchsorted(ends, points, "right")
    scales[owners] = ends[owners] - points - 1
    return scales


def _binary(texts: pl.Series, offsets: Any, words: Any) -> pa.Array[Any]:
    is_valid = None
    if texts.has_nulls():
        is_valid = np.packbits(texts.is_not_null().to_numpy(), bitorder="little")
    parts: list[Any] = [is_valid, offsets, words.view(np.uint8)]
    buffers: Any = [None if part is None else pa.py_buffer(part) for part in parts]
    return pa.Array.from_buffers(pa.large_binary(), len(texts), buffers)

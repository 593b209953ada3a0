"""Makes columns of the Python objects that a parser reports. Nothing is interpreted yet."""

import contextlib
import math
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from forebay.meaning import Meaning

#: Starts a time that came as an object, to which the parser's pattern does not apply.
EXACT = "="


def texts(name: str, items: Sequence[Any], text_of: Callable[[Any], str] = str) -> pl.Series:
    # polars would find its own way to spell some other types.
    if set(map(type, items)) <= {str, type(None)}:
        with contextlib.suppress(TypeError, UnicodeError):
            return pl.Series(name, items, pl.String)
    # Neighbours often share one object, such as the time of a line with several values.
    spelt: list[str | None] = []
    last: object = None
    text: str | None = None
    for item in items:
        if item is not last:
            last = item
            text = None if item is None else _printable(item, text_of)
        spelt.append(text)
    return pl.Series(name, spelt, pl.String)


def times(name: str, items: Sequence[Any]) -> pl.Series:
    return texts(name, items, _time_text)


def values(items: Sequence[Any] | np.ndarray) -> list[pl.Series]:
    """`value` has those given as text, and `number` the others. One that has none is left out."""
    if isinstance(items, np.ndarray):
        if items.dtype.kind in "iufb":
            return _with_infinities_as_text(pl.Series("number", items.astype(np.float64)))
        items = items.tolist()
    kinds = set(map(type, items)) - {type(None)}
    if kinds <= {str}:
        return [texts("value", items)]
    if kinds <= {float, int}:
        with contextlib.suppress(OverflowError):
            return values(np.array(items, np.float64))
    numbers = [_number(item) for item in items]
    others = [item if found is None else None for item, found in zip(items, numbers, strict=True)]
    return [texts("value", others), pl.Series("number", numbers, pl.Float64).fill_nan(None)]


def qualifier_text(qualifiers: object) -> str:
    """The same for a text with commas as for a list, in any order."""
    if isinstance(qualifiers, str) or not isinstance(qualifiers, Iterable):
        qualifiers = str(qualifiers).split(",")
    return ",".join(sorted({str(each).strip() for each in qualifiers} - {""}))


def qualifier_texts(name: str, items: Sequence[Any]) -> pl.Series:
    given = texts(name, items, qualifier_text)
    return given.replace({text: qualifier_text(text) for text in given.drop_nulls().unique()})


def meaning_text(meaning: Meaning) -> str:
    return meaning.text()


def _printable(item: object, text_of: Callable[[Any], str]) -> str:
    if isinstance(item, bytes):
        return item.decode(errors="backslashreplace")
    text = str(item) if isinstance(item, str) else text_of(item)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _time_text(time: object) -> str:
    if isinstance(time, datetime) and time.tzinfo:
        with contextlib.suppress(OverflowError):
            return f"{EXACT}{time.astimezone(UTC).isoformat()[:-6]}Z"
    if isinstance(time, date | np.datetime64):
        return EXACT + (time.isoformat() if isinstance(time, date) else str(time))
    return str(time)


def _number(item: object) -> float | None:
    if isinstance(item, np.float32):
        # By its shortest digits, so that 0.1 does not become 0.10000000149.
        item = float(str(item))
    with contextlib.suppress(OverflowError, ValueError):
        if isinstance(item, Real | Decimal) and not math.isinf(item):
            return float(item)
    return None


def _with_infinities_as_text(numbers: pl.Series) -> list[pl.Series]:
    numbers = numbers.fill_nan(None)
    if not numbers.is_infinite().any():
        return [numbers]
    number = pl.col("number")
    parted = numbers.to_frame().select(
        value=pl.when(number.is_infinite()).then(number.cast(pl.String)),
        number=pl.when(number.is_finite()).then(number),
    )
    return parted.get_columns()

"""Positions as NMEA sentences spell them: `DDMM.mm,N,DDDMM.mm,W`."""

import polars as pl

from forebay.sdk.rows import Field, cell


def packed_position(first_column: int) -> dict[str, Field]:
    """`latitude` and `longitude` from four columns. If either is empty, both are unknown."""
    is_unknown = (cell(first_column) == "") | (cell(first_column + 2) == "")
    return {
        "latitude": _packed("latitude", first_column, 90, "NS", is_unknown),
        "longitude": _packed("longitude", first_column + 2, 180, "EW", is_unknown),
    }


def _packed(field: str, column: int, limit: int, sides: str, is_unknown: pl.Expr) -> Field:
    text, side, digits = cell(column), cell(column + 1), len(str(limit))
    is_packed = text.str.contains(rf"^[0-9]{{{digits + 2}}}(?:\.[0-9]*)?$")
    minutes = text.str.slice(digits).cast(pl.Float64, strict=False)
    degrees = text.str.head(digits).cast(pl.Float64, strict=False) + minutes / 60
    positive, negative = ((side == letter) | (side == letter.lower()) for letter in sides)
    sign = pl.when(positive).then(1.0).when(negative).then(-1.0)
    is_sound = is_packed & (minutes <= 60) & (degrees <= limit) & ~is_unknown
    return Field(
        field,
        (column, column + 1),
        pl.when(is_sound).then(degrees * sign),
        "position",
        f"is not a {field}: {'D' * digits}MM.mm up to {limit} degrees, then {' or '.join(sides)}",
        missing=is_unknown,
    )

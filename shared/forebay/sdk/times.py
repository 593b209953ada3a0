"""Dates and times of day, as files spell them."""

import polars as pl

from forebay.sdk.rows import Field, cell


def compact_time(date_column: int, time_column: int) -> Field:
    """UTC, from `YYMMDD` or `YYYYMMDD` and `HHMMSS` with an optional fraction."""
    date, clock = cell(date_column), cell(time_column)
    day = _with_century(date, date.str.len_bytes() == 6).str.to_date("%Y%m%d", strict=False)
    # polars alone would let through a missing digit, and second 60.
    is_well_formed = date.str.contains("^(?:[12][0-9])?[0-9]{6}$") & clock.str.contains(
        r"^[0-9]{4}[0-5][0-9](?:\.[0-9]+)?$"
    )
    time = day.dt.combine(clock.str.to_time("%H%M%S%.f", strict=False), "us")
    return Field(
        "time",
        (date_column, time_column),
        pl.when(is_well_formed).then(time).dt.replace_time_zone("UTC"),
        "time",
        "is not a date and time of the form YYMMDD HHMMSS",
    )


def _with_century(text: pl.Expr, lacks_it: pl.Expr) -> pl.Expr:
    """Text that starts with a year. Of two-digit years, 69-99 are 19xx and the rest are 20xx."""
    century = pl.when(~lacks_it).then(pl.lit("")).when(text >= "69").then(pl.lit("19"))
    return century.otherwise(pl.lit("20")) + text

"""Times of formats that are in UTC unless a stamp says otherwise."""

import polars as pl

from forebay.records import TIME
from forebay.sdk.times import parse_stamps


def utc_stamps(text: pl.Expr, order: str | None = None) -> pl.Expr:
    """Null for a text that is no time. `order` is as for `parse_stamps`."""

    def in_utc(texts: pl.Series) -> pl.Series:
        offset = pl.duration(seconds=pl.col("offset").fill_null(0))
        stamps = parse_stamps(texts.fill_null(""), order)
        return stamps.select((pl.col("clock") - offset).cast(TIME)).to_series()

    return text.map_batches(in_utc, TIME)

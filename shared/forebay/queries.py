"""Runs a polars query in the way that suits its size."""

import polars as pl

MANY_ROWS = 10_000

_AS_WRITTEN = pl.QueryOptFlags.none()


def collected(query: pl.LazyFrame, rows: int) -> pl.DataFrame:
    """Only the streaming engine shares rows out among the cores, but it is slow to start.

    For few rows, optimising the query also takes longer than running it.
    """
    if rows > MANY_ROWS:
        return query.collect(engine="streaming")
    return query.collect(engine="in-memory", optimizations=_AS_WRITTEN)

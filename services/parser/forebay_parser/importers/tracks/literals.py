"""Python's own ideas of a printable text and of a quoted one, for columns."""

import polars as pl

from forebay.sdk.rows import MAX_QUOTED_CHARACTERS


def is_printable(text: pl.Expr) -> pl.Expr:
    return ~text.str.contains(r"[\p{C}\p{Z}--[ ]]")


def literal(text: pl.Expr) -> pl.Expr:
    """For messages only, since it calls Python for each row. It spells out unseen characters."""
    return text.str.head(MAX_QUOTED_CHARACTERS).map_elements(repr, pl.String)

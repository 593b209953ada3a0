"""Keeps a spreadsheet from running text as a formula, in a way that can be undone."""

import polars as pl

# Text that already has apostrophes there gets one more, so that taking one off is always right.
_FORMULA = r"^(?:['\s]*[=+\-@\uff1d\uff0b\uff0d\uff20]|'*[\t\r\n])"
_NUMBER = r"^[+-][0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?$"


def is_risky(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)


def guarded(text: pl.Expr) -> pl.Expr:
    return pl.when(is_risky(text)).then(text.str.replace("^", "'")).otherwise(text)


def unguarded(text: pl.Expr) -> pl.Expr:
    return pl.when(is_risky(text)).then(text.str.strip_prefix("'")).otherwise(text)

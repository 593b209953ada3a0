"""Fields for names, text, numbers, angles and positions. Columns count from 0."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import polars as pl

from forebay.sdk.rows import Field, Rows, cell, mostly_distinct


def finite(text: pl.Expr) -> pl.Expr:
    """The number that a text spells. Null for anything else, NaN and infinity included."""
    value = text.cast(pl.Float64, strict=False)
    return pl.when(value.is_finite()).then(value)


def number(field: str, column: int, *, decimal_comma: bool = False) -> Field:
    if not decimal_comma:
        return Field(field, (column,), finite(cell(column)), "number", "is not a number")
    # Beside decimal commas a point would group thousands, so it must not pass for a decimal mark.
    value = finite(cell(column).str.replace_many([",", "."], [".", ","]))
    return Field(field, (column,), value, "number", "is not a number with a decimal comma")


def angle(field: str, column: int) -> Field:
    """Degrees, brought one turn nearer to 0-360 if they lie outside it."""
    return as_angle(number(field, column))


def as_angle(degrees: Field) -> Field:
    """A number field, brought one turn nearer to 0-360 where it lies outside it."""
    turns = (degrees.value < 0).cast(pl.Int8) - (degrees.value > 360).cast(pl.Int8)
    return replace(degrees, value=degrees.value + turns * 360.0)


def unknown_where(field: Field, is_marker: pl.Expr) -> Field:
    """The field, but unknown where the file has put a marker for "not available"."""
    missing = is_marker.fill_null(False)
    value = pl.when(~missing).then(field.value)
    if field.missing is not None:
        missing |= field.missing
    return replace(field, value=value, missing=missing)


def latitude(first_column: int) -> Field:
    """Four columns: degrees, minutes, seconds, and N or S."""
    return _degrees_minutes_seconds("latitude", first_column, 90, "N", "S")


def longitude(first_column: int) -> Field:
    """Four columns: degrees, minutes, seconds, and E or W."""
    return _degrees_minutes_seconds("longitude", first_column, 180, "E", "W")


@lru_cache
def name(field: str, column: int) -> Field:
    """A name that is not empty, with its accents and spaces in one spelling, whoever wrote it."""
    value = _names(cell(column), lambda text: text)
    return Field(field, (column,), value, "name", "is not a name of printable characters")


def name_within(field: str, column: int, pattern: str, description: str) -> Field:
    """A name that is the first group of a regular expression which the whole cell matches."""
    value = _names(cell(column).str.extract(f"^(?:{pattern})$"), lambda text: text)
    return Field(field, (column,), value, "name", f"is not {description}")


def constant(field: str, value: str | None) -> Field:
    """A name that the file gives once for all its rows, or not at all."""
    return Field(field, (), pl.lit(value, pl.Categorical()), "name", "is not a name", pl.lit(True))


def quotable_name(field: str, column: int) -> Field:
    """A name from `split_words`, which stands in double quotes if it has spaces."""

    def unquoted(word: pl.Expr) -> pl.Expr:
        is_closed = word.str.starts_with('"') == word.str.ends_with('"')
        return pl.when(is_closed).then(word.str.strip_chars('" \t'))

    value = _names(cell(column), unquoted)
    return Field(field, (column,), value, "name", "is not a name, or lacks one of its quotes")


def text(field: str, column: int) -> Field:
    """Text as it stands. An empty cell is unknown."""
    value = pl.when(cell(column) != "").then(cell(column))
    return Field(field, (column,), value, "text", "is empty").optional("")


def matching(field: str, column: int, pattern: str, description: str) -> Field:
    """Text that matches the whole of a regular expression."""
    value = pl.when(cell(column).str.contains(f"^(?:{pattern})$")).then(cell(column))
    return Field(field, (column,), value, "pattern", f"is not {description}")


def rest_of_line(field: str, first_column: int, rows: Rows | None = None) -> Field:
    """The words from a column on, joined by single spaces.

    Given the `rows` that it is read from, the highlighted source shows every word, not the first.
    """
    end = first_column + 1
    if rows and rows.findings.trace:
        end = max(end, rows.frame.select(pl.col("cells").list.len().max()).item())
    words = pl.col("cells").list.slice(first_column).list.join(" ")
    columns = tuple(range(first_column, end))
    return Field(field, columns, words.str.replace_all(r"\s+", " "), "text", "is empty")


def _names(cells: pl.Expr, extract: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
    text = extract(pl.col("text")).str.normalize("NFC").str.replace_all("[\u200b\ufeff]", "")
    text = text.str.replace_all(r"\p{Zs}+", " ").str.strip_chars(" ")
    tidied = pl.when(text.str.contains(r"^\P{Cc}+$")).then(text)
    is_tidy = (tidied == pl.col("text")).all(ignore_nulls=False)

    def tidy(names: pl.Series) -> pl.Series:
        # Names repeat, and most need nothing done, so the distinct ones are tried first.
        distinct = mostly_distinct(names).cast(pl.String).to_frame("text")
        if distinct.select_seq(is_tidy).item():
            return names
        texts = names.cast(pl.String).to_frame("text")
        return texts.select(tidied.cast(pl.Categorical)).to_series()

    return cells.cast(pl.Categorical).map_batches(tidy, pl.Categorical())


def _degrees_minutes_seconds(
    field: str, first: int, limit: int, positive: str, negative: str
) -> Field:
    degrees, minutes, seconds = (
        cell(column).cast(pl.Float64, strict=False) for column in range(first, first + 3)
    )
    side = cell(first + 3)
    sign = (
        pl.when((side == positive) | (side == positive.lower()))
        .then(1.0)
        .when((side == negative) | (side == negative.lower()))
        .then(-1.0)
    )
    in_range = degrees.is_between(0, limit) & minutes.is_between(0, 60) & seconds.is_between(0, 60)
    return Field(
        field,
        tuple(range(first, first + 4)),
        pl.when(in_range).then((degrees + minutes / 60 + seconds / 3600) * sign),
        "position",
        f"is not a {field}: degrees 0-{limit}, minutes and seconds 0-60, "
        f"then {positive} or {negative}",
    )

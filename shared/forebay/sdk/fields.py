"""Fields for names, text, numbers, angles and positions. Columns count from 0."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from forebay.sdk.rows import Field, cell


def finite(text: pl.Expr) -> pl.Expr:
    """The number that a text spells. Null for anything else, NaN and infinity included."""
    value = text.cast(pl.Float64, strict=False)
    return pl.when(value.is_finite()).then(value)


def number(field: str, column: int) -> Field:
    return Field(field, (column,), finite(cell(column)), "number", "is not a number")


def angle(field: str, column: int) -> Field:
    """Degrees, brought one turn nearer to 0-360 if they lie outside it."""
    plain = number(field, column)
    turns = (plain.value < 0).cast(pl.Int8) - (plain.value > 360).cast(pl.Int8)
    return replace(plain, value=plain.value + turns * 360.0)


def latitude(first_column: int) -> Field:
    """Four columns: degrees, minutes, seconds, and N or S."""
    return _degrees_minutes_seconds("latitude", first_column, 90, "N", "S")


def longitude(first_column: int) -> Field:
    """Four columns: degrees, minutes, seconds, and E or W."""
    return _degrees_minutes_seconds("longitude", first_column, 180, "E", "W")


def name(field: str, column: int) -> Field:
    """A name that is not empty, with its accents in one spelling whatever system wrote them."""
    value = _names(column, lambda text: text)
    return Field(field, (column,), value, "name", "is not a name of printable characters")


def constant(field: str, value: str | None) -> Field:
    """A name that the file gives once for all its rows, or not at all."""
    return Field(field, (), pl.lit(value, pl.Categorical()), "name", "is not a name", pl.lit(True))


def quotable_name(field: str, column: int) -> Field:
    """A name from `split_words`, which stands in double quotes if it has spaces."""

    def unquoted(word: pl.Expr) -> pl.Expr:
        is_closed = word.str.starts_with('"') == word.str.ends_with('"')
        return pl.when(is_closed).then(word.str.strip_chars('" \t'))

    value = _names(column, unquoted)
    return Field(field, (column,), value, "name", "is not a name, or lacks one of its quotes")


def text(field: str, column: int) -> Field:
    """Text as it stands. An empty cell is unknown."""
    value = pl.when(cell(column) != "").then(cell(column))
    return Field(field, (column,), value, "text", "is empty").optional("")


def matching(field: str, column: int, pattern: str, description: str) -> Field:
    """Text that matches the whole of a regular expression."""
    value = pl.when(cell(column).str.contains(f"^(?:{pattern})$")).then(cell(column))
    return Field(field, (column,), value, "pattern", f"is not {description}")


def rest_of_line(field: str, first_column: int) -> Field:
    """The words from a column on, joined by single spaces."""
    words = pl.col("cells").list.slice(first_column).list.join(" ")
    return Field(field, (first_column,), words.str.replace_all(r"\s+", " "), "text", "is empty")


def _names(column: int, extract: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
    text = extract(pl.col("text")).str.normalize("NFC")
    tidied = pl.when(text.str.contains(r"^\P{Cc}+$")).then(text)

    def tidy(names: pl.Series) -> pl.Series:
        # Names repeat, and most need nothing done, so the distinct ones are tried first.
        distinct = names.unique().cast(pl.String).to_frame("text")
        if distinct.select((tidied == pl.col("text")).all(ignore_nulls=False)).item():
            return names
        texts = names.cast(pl.String).to_frame("text")
        return texts.select(tidied.cast(pl.Categorical)).to_series()

    return cell(column).cast(pl.Categorical).map_batches(tidy, pl.Categorical())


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
        pl.when(in_range).then((degrees + minutes / 60 + seconds / 3600) * sign + 0.0),
        "position",
        f"is not a {field}: degrees 0-{limit}, minutes and seconds 0-60, "
        f"then {positive} or {negative}",
    )

"""How values are read from the fields of Nisida records, a column at a time."""

from collections.abc import Callable, Mapping

import polars as pl

from forebay.findings import Findings
from forebay.sdk import Field
from forebay.sdk.fields import as_angle
from forebay_parser.importers.tracks.literals import is_printable, literal

Parse = Callable[[pl.Expr], pl.Expr]

#: No record has a field of its own beyond these.
_COLUMNS = 10
_NO_VALUE = ("", "-")
_NUMBER = r"^[+-]?(?:[0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)$"
_CELL = pl.col("cell")


def split(lines: pl.DataFrame) -> pl.DataFrame:
    """The lines with their `width`, and the raw fields that `cell` reads."""
    raw = pl.col("text").str.split_exact("/", _COLUMNS - 1).alias("raw")
    width = pl.col("text").str.count_matches("/", literal=True) + 1
    return lines.with_columns(raw, width=width).unnest("raw")


def cell(column: int) -> pl.Expr:
    return _raw(column).str.strip_chars()


def given(column: int) -> pl.Expr:
    """Null where the field is empty or a dash."""
    return pl.when(~cell(column).is_in(_NO_VALUE)).then(cell(column))


def printable(text: pl.Expr) -> pl.Expr:
    return pl.when(is_printable(text)).then(text.str.normalize("NFC"))


class Records:
    """Reading a field reports its faults, and marks it for the highlighted source.

    The values become columns of `frame`, whose `sound` is false after an error. `continuations`
    have a `line`, the line of their `record`, a `text` and its `start`.
    """

    def __init__(
        self, frame: pl.DataFrame, continuations: pl.DataFrame, findings: Findings
    ) -> None:
        self.frame = frame.with_columns(sound=True)
        self._continuations = continuations
        self._findings = findings

    def error(self, where: pl.Expr, message: pl.Expr, rule: str, field: str | None = None) -> None:
        if (wrong := self.frame.select(where.fill_null(False)).to_series()).any():
            self._findings.errors(self.frame.filter(wrong), message, rule=rule, field=field)
            self.frame = self.frame.with_columns(self.frame["sound"] & ~wrong)

    def keep_wide(self, count: int, what: str) -> None:
        """Report and leave out the records with fewer fields."""
        width = pl.col("width")
        noun = pl.when(width == 1).then(pl.lit("field")).otherwise(pl.lit("fields"))
        message = (
            pl.format("The line has {} {}", width, noun) + f", but {what} needs at least {count}."
        )
        self.error(width < count, message, "fields")
        self.frame = self.frame.filter(width >= count)

    def read(
        self,
        column: int,
        field: str,
        parse: Parse,
        rule: str,
        expected: str | pl.Expr,
        *,
        required: bool | pl.Expr = False,
        unit: str = "",
    ) -> pl.Expr:
        """The column of values. `parse` gives null for a text that is not what is `expected`."""
        value = pl.col(field)
        self.frame = self.frame.with_columns(cell=given(column))
        self.frame = self.frame.with_columns(parse(_CELL).alias(field))
        if self.frame[field].has_nulls():
            expected = pl.lit(expected) if isinstance(expected, str) else expected
            message = pl.format("{} is not {}", literal(cell(column)), expected)
            self.error(value.is_null() & (_CELL.is_not_null() | required), message, rule, field)
        if trace := self._findings.trace:
            spans = self.frame.select("line", start=_start(column), text=_CELL, value=value)
            trace.mark_each(spans.drop_nulls("value"), field, unit)
        return value

    def name(self, column: int, field: str, *, required: bool = False) -> pl.Expr:
        return self.read(column, field, printable, "name", "a name", required=required)

    def code(self, column: int, field: str, codes: Mapping[str, str], required: bool) -> pl.Expr:
        def meant(text: pl.Expr) -> pl.Expr:
            return text.str.to_uppercase().replace_strict(codes, default=None)

        expected = f"one of {', '.join(codes)}"
        return self.read(column, field, meant, "code", expected, required=required)

    def number(
        self, column: int, field: str, factor: float, unit: str, *, required: bool = False
    ) -> pl.Expr:
        def scaled(text: pl.Expr) -> pl.Expr:
            return _number(text) * factor

        return self.read(column, field, scaled, "number", "a number", required=required, unit=unit)

    def angle(self, column: int, field: str, *, required: bool = False) -> pl.Expr:
        def turned(text: pl.Expr) -> pl.Expr:
            return as_angle(Field(field, (), _number(text), "number", "")).value

        return self.read(column, field, turned, "number", "a number", required=required, unit="°")

    def position(self, column: int, *, required: bool = False) -> dict[str, pl.Expr]:
        """The latitude and longitude in two columns. One without the other is an error."""
        needed = given(column).is_not_null() | given(column + 1).is_not_null() | required
        return {
            "latitude": self._coordinate(column, "latitude", "DD", "NS", 90, needed),
            "longitude": self._coordinate(column + 1, "longitude", "DDD", "EW", 180, needed),
        }

    def text_from(self, column: int, field: str) -> pl.Expr:
        """All from a column on, its slashes included, with what the continuations add."""
        own, added = pl.col("own"), pl.col("added")
        rest = pl.col("text").str.slice(_start(column).fill_null(pl.col("text").str.len_chars()))
        parts = self._continuations.with_columns(_less_last_slash(pl.col("text")))
        joined = parts.group_by(line="record").agg(added="text").with_columns(added.list.join(""))
        texts = (
            self.frame.select("line", start=_start(column), own=_less_last_slash(rest))
            .with_columns(pl.when(~own.str.strip_chars().is_in(_NO_VALUE)).then(own))
            .join(joined, "line", "left", maintain_order="left")
            .with_columns(value=pl.concat_str(own, added, ignore_nulls=True).str.strip_chars())
        )
        if trace := self._findings.trace:
            trace.mark_each(texts.drop_nulls("own").rename({"own": "text"}), field)
            parts = parts.join(texts.select("value", record="line"), "record")
            trace.mark_each(parts.filter(pl.col("text") != ""), field)
        whole = texts["value"].replace("", None).alias(f"whole {field}")
        self.frame = self.frame.with_columns(whole)
        return pl.col(whole.name)

    def _coordinate(
        self, column: int, field: str, digits: str, sides: str, limit: int, required: pl.Expr
    ) -> pl.Expr:
        def degrees(text: pl.Expr) -> pl.Expr:
            is_packed = text.str.contains(rf"(?i)^[0-9]{{{len(digits) + 2}}}\.[0-9]{{2}}[{sides}]$")
            minutes = text.str.slice(len(digits), 5).cast(pl.Float64, strict=False)
            # polars would multiply by a rounded sixtieth if the divisor were no column.
            sixty = pl.when(is_packed).then(60.0)
            size = text.str.head(len(digits)).cast(pl.Float64, strict=False) + minutes / sixty
            signed = size * pl.when(text.str.contains(f"(?i){sides[0]}$")).then(1).otherwise(-1)
            return pl.when(is_packed & (minutes <= 60) & (size <= limit)).then(signed)

        expected = f"a {field} of the form {digits}MM.MM, then {' or '.join(sides)}"
        return self.read(column, field, degrees, "position", expected, required=required, unit="°")


def _raw(column: int) -> pl.Expr:
    return pl.col(f"field_{column}")


def _start(column: int) -> pl.Expr:
    """Where a field's text starts. Null if the record has no such field."""
    end = pl.sum_horizontal(_raw(each).str.len_chars() for each in range(column + 1)) + column
    return end - _raw(column).str.strip_chars_start().str.len_chars()


def _number(text: pl.Expr) -> pl.Expr:
    return pl.when(text.str.contains(_NUMBER)).then(text.cast(pl.Float64, strict=False))


def _less_last_slash(text: pl.Expr) -> pl.Expr:
    """Spaces at the end of a text that has no closing slash stay, since it may be continued."""
    bare = text.str.strip_chars_end()
    return pl.when(bare.str.ends_with("/")).then(bare.str.strip_suffix("/")).otherwise(text)

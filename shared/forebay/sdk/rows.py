"""Lines that are split into cells, and how fields are read from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import polars as pl

from forebay.findings import Findings
from forebay.jobs import Kind
from forebay.queries import collected
from forebay.records import Batch

MAX_QUOTED_CHARACTERS = 80
FEW_NAMES = 500


def cell(column: int) -> pl.Expr:
    """The text of a column, counted from 0. For use in a `Field` that lists that column."""
    return pl.col(str(column))


def selected(frame: pl.DataFrame, *columns: str | pl.Expr) -> pl.DataFrame:
    return collected(frame.lazy().select(columns), frame.height)


def mostly_distinct(names: pl.Series) -> pl.Series:
    """Each name at least once. A few are sooner looked through than made distinct."""
    return names.unique() if names.len() > FEW_NAMES else names


def quoted(text: pl.Expr) -> pl.Expr:
    """A raw value as messages show it."""
    is_long = text.str.len_chars() > MAX_QUOTED_CHARACTERS
    ending = pl.when(is_long).then(pl.lit("…")).otherwise(pl.lit(""))
    return pl.format("'{}{}'", text.str.head(MAX_QUOTED_CHARACTERS), ending)


@dataclass(frozen=True, eq=False)
class Field:
    """Which columns a value comes from, and how it is read from them."""

    name: str
    columns: tuple[int, ...]
    #: Null where the cells are wrong or the value is missing.
    value: pl.Expr
    rule: str
    #: Follows the quoted cells in an error message, as in "is not a number".
    problem: str | pl.Expr
    #: True where a null value is no error.
    missing: pl.Expr | None = None

    def optional(self, *tokens: str) -> Self:
        """Take these words, in any letter case, for an unknown value."""
        return replace(self, missing=_is_one_of(self.columns[0], tokens))

    def times(self, factor: float) -> Self:
        return replace(self, value=self.value * factor)


@dataclass(frozen=True, eq=False)
class Rows:
    """A chunk of records: a frame of `line`, where each starts, and `cells`, a list of texts."""

    frame: pl.DataFrame
    findings: Findings
    #: Whether cells may have spaces around them, which fields do not see.
    padded: bool = True

    def __len__(self) -> int:
        return self.frame.height

    def where(self, condition: pl.Expr | pl.Series) -> Self:
        return replace(self, frame=self.frame.filter(condition))

    def text(self, column: int) -> pl.Expr:
        """A column as an expression over `frame`. Null in a row that is too short."""
        text = pl.col("cells").list.get(column, null_on_oob=True)
        return (text.str.strip_chars() if self.padded else text).alias(str(column))

    def texts_at(self, rows: pl.Series, columns: pl.Series) -> pl.Series:
        """The cell at each pair of a row's index and a column. Null for a null column."""
        widths = self.frame["cells"].list.len()
        places = (widths.cum_sum() - widths).gather(rows) + columns
        texts = self.frame["cells"].explode(empty_as_null=False).gather(places)
        return texts.str.strip_chars() if self.padded else texts

    def at_least(self, count: int, what: str) -> Self:
        """Report the rows with fewer cells, and return the others."""
        if (self.frame["cells"].list.len() >= count).all():
            return self
        return self._without(count > _COUNT, f"{what} needs at least {count}")

    def exactly(self, count: int, spare: int = 0, what: str = "the header") -> Self:
        """Report the rows of another width. Up to `spare` empty cells may follow the last."""
        if (self.frame["cells"].list.len() == count).all():
            return self
        surplus = pl.col("cells").list.slice(count).list.join("").str.strip_chars()
        misfit = ~_COUNT.is_between(count, count + spare) | (surplus != "")
        return self._without(misfit, f"{what} has {count}")

    def read(self, **fields: Field) -> pl.DataFrame:
        """Each row's `line`, the fields, and `sound`, which is false if an error was reported."""
        columns = {column for field in fields.values() for column in field.columns}
        texts = self.frame.with_columns(self.text(column) for column in columns)
        named = (field.value.alias(key) for key, field in fields.items())
        values = selected(texts, "line", *named, pl.lit(True).alias("sound"))
        for key, field in fields.items():
            if values[key].has_nulls():
                wrong = self._report(field, texts, values[key].is_null())
                values = values.with_columns(values["sound"] & ~wrong)
        if self.findings.trace:
            for key, field in fields.items():
                if not key.startswith("_"):
                    self.mark(field.name, field.columns, values[key], _unit_of(key))
        return values

    def mark(self, field: str, columns: Sequence[int], values: pl.Series, unit: str = "") -> None:
        """Note for the highlighted source that each row's value came from these columns."""
        if not (trace := self.findings.trace):
            return
        wanted = self.frame["line"].is_between(trace.lines[0], trace.lines[-1])
        wanted &= values.is_not_null()
        rows = self.frame.filter(wanted).select("line", "cells").iter_rows()
        for (line, cells), value in zip(rows, values.filter(wanted), strict=True):
            cells = [text.strip() for text in cells]
            starts = trace.starts_of(line, cells)
            shown = f"{value:.12g}" if isinstance(value, float) else value
            for column in columns:
                if column < len(cells) and (start := starts[column]) is not None:
                    trace.mark(line, start, cells[column], field, f"{shown}{unit}")

    def batch(self, kind: Kind, /, **fields: Field) -> Batch:
        """The sound rows. A field whose key starts with `_` is checked but not kept."""
        values = self.read(**fields)
        if not values["sound"].all():
            values = values.filter("sound")
        return Batch(kind, values[["line", *(key for key in fields if not key.startswith("_"))]])

    def _report(self, field: Field, texts: pl.DataFrame, wrong: pl.Series) -> pl.Series:
        if field.missing is not None:
            wrong = wrong & ~texts.with_columns(missing=field.missing)["missing"]
        if wrong.any():
            problem = pl.lit(field.problem) if isinstance(field.problem, str) else field.problem
            cells = [cell(column) for column in field.columns]
            raw = pl.concat_str(cells or [pl.lit("")], separator=" ")
            self.mark(field.name, field.columns, pl.select(pl.when(wrong).then(pl.lit("")))[:, 0])
            self.findings.errors(
                texts.with_columns(problem=problem).filter(wrong).drop("cells"),
                pl.format("{} {}", quoted(raw), "problem"),
                rule=field.rule,
                field=field.name,
            )
        return wrong

    def _without(self, misfit: pl.Expr, expectation: str) -> Self:
        misfits = self.frame.select("line", count=_COUNT, misfit=misfit)
        if not misfits["misfit"].any():
            return self
        noun = pl.when(pl.col("count") == 1).then(pl.lit("field")).otherwise(pl.lit("fields"))
        message = pl.format("The line has {} {}, but {}.", "count", noun, pl.lit(expectation))
        self.findings.errors(misfits.filter("misfit"), message, rule="fields")
        return self.where(~misfits["misfit"])


@lru_cache
def _is_one_of(column: int, words: tuple[str, ...]) -> pl.Expr:
    return cell(column).str.to_lowercase().is_in([word.lower() for word in words])


def _unit_of(key: str) -> str:
    endings = {"_m_s": " m/s", "_m": " m", "_hz": " Hz", "_deg": "°", "itude": "°"}
    return next((unit for ending, unit in endings.items() if key.endswith(ending)), "")


_COUNT = pl.col("cells").list.len()

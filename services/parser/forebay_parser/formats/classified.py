"""Reads a format's value columns: validators, codes, scales, flags, maxima and minima."""

from collections.abc import Sequence
from typing import cast

import polars as pl

from forebay.formats.model import Classification
from forebay.sdk import Body, Rows, ValueColumns
from forebay.sdk.codes import LIKELY_CODES, MISSING_WORDS, Codes
from forebay.sdk.decimals import Decimals
from forebay.sdk.rows import quoted
from forebay_parser.formats.channels import FIGURES, Channel

_VALUE = pl.col("value")


class Classified(ValueColumns):
    def __init__(self, body: Body, channels: Sequence[Channel]) -> None:
        super().__init__(body, channels, missing=MISSING_WORDS, suspect=LIKELY_CODES)
        self._channels = cast(list[Channel], self._columns)
        self._readers = {
            Decimals(body.sheet, list, "comma" if comma else "point", thousands=thousands): slots
            for (comma, thousands), slots in self._slots_by(
                lambda each: (_rules(each).decimal_comma, _rules(each).thousands)
            ).items()
        }
        self._codes = self._slots_by(lambda each: Codes.of(_rules(each).codes))
        self._extremes = {
            key: Classified(body, parts)
            for key in ("maximum", "minimum")
            if (parts := [part for each in self._channels if (part := getattr(each, key))])
        }
        self._verdicts: tuple[pl.Series, pl.Series] | None = None

    def numbers(self, rows: Rows) -> pl.DataFrame:
        cells = super().numbers(rows)
        is_code = self._found(self._codes, cells)
        if any(each.factor != 1 for each in self._channels):
            factor = self._of_cells(cells, "factor", pl.Float64)
            scaled = (_VALUE * factor).round_sig_figs(FIGURES)
            value = pl.when(is_code | (factor == 1)).then(_VALUE).otherwise(scaled)
            cells = cells.with_columns(value=value)
        if is_code.any():
            cells = _condemned(cells, is_code, pl.format("{} is a code, not a measurement", "text"))
        if self._verdicts and (failed := self._verdicts[1]).any():
            said = pl.lit(self._verdicts[0])
            cells = _condemned(cells, failed, pl.format("its validator is {}", quoted(said)))
            flags_now = pl.col("source_flag") if "source_flag" in cells else None
            cells = cells.with_columns(
                source_flag=pl.coalesce(flags_now, pl.when(failed, said != "").then(said))
            )
        if self._findings.trace:
            self._mark_flags(rows)
        return cells.with_columns(self._extreme(key, rows, cells) for key in self._extremes)

    def _extreme(self, key: str, rows: Rows, cells: pl.DataFrame) -> pl.Series:
        """One that is bad is left out, since a reading has only one quality."""
        reader = self._extremes[key]
        parts = reader.numbers(rows)
        if "quality" in parts:
            parts = parts.with_columns(value=pl.when(pl.col("quality").is_null()).then(_VALUE))
        if self._findings.trace:
            reader._mark(rows, parts.drop_nulls("value"), rows.frame["line"])
        slots = {id(part): slot for slot, part in enumerate(reader._channels)}
        places = pl.Series(
            [slots.get(id(getattr(c, key))) for c in self._channels], dtype=pl.UInt32
        )
        return parts["value"].gather(cells["row"] * len(slots) + places[cells["slot"]]).alias(key)

    def _read(self, cells: pl.DataFrame) -> pl.Series:
        values = pl.repeat(None, cells.height, dtype=pl.Float64, eager=True)
        for reader, slots in self._readers.items():
            if len(slots) == len(self._channels):
                return reader.read(cells["text"])
            places = self._places(cells, slots)
            values = values.scatter(places, reader.read(cells["text"].gather(places)))
        return values

    def _is_missing(self, rows: Rows, cells: pl.DataFrame) -> pl.Series:
        """Where the validator fails, a logger may write anything for the value."""
        is_missing = super()._is_missing(rows, cells)
        if all(each.validator is None for each in self._channels):
            return is_missing
        said = rows.texts_at(cells["row"], self._of_cells(cells, "validator", pl.UInt32))
        failed = said.is_not_null()
        for texts, slots in self._slots_by(lambda each: cast(Channel, each).valid_texts).items():
            if texts:
                failed &= ~(said.is_in(_spellings(texts)) & cells["slot"].is_in(slots))
        self._verdicts = said, failed
        return is_missing | (failed & cells["value"].is_null())

    def _of_cells(self, cells: pl.DataFrame, key: str, kind: type[pl.DataType]) -> pl.Series:
        return pl.Series([getattr(each, key) for each in self._channels], dtype=kind)[cells["slot"]]

    def _mark_flags(self, rows: Rows) -> None:
        for key in ("validator", "flag"):
            for column in {getattr(each, key) for each in self._channels} - {None}:
                rows.mark(key, [column], rows.frame.select(rows.text(column)).to_series())

    def _remedy(self, slot: int) -> str:
        rules = self._channels[slot].rules
        return (
            f" with a decimal {'comma' if rules.decimal_comma else 'point'}. If it stands for a"
            " missing value, list it under 'missing'. For other spellings of numbers, a format has"
            " decimal_comma and thousands."
        )


def _rules(column: object) -> Classification:
    return cast(Channel, column).rules


def _spellings(texts: tuple[str, ...]) -> list[str]:
    """Other programs save `true` as `TRUE`, and 1 as 1.0. The case of a lone letter is a code."""
    words = [text for text in texts if len(text) > 1]
    cased = [spelt(word) for word in words for spelt in (str.lower, str.upper, str.capitalize)]
    return [*texts, *cased, *(f"{text}.0" for text in texts if text.isdigit())]


def _condemned(cells: pl.DataFrame, where: pl.Series, reason: pl.Expr) -> pl.DataFrame:
    return cells.with_columns(
        pl.when(where).then(value).otherwise(key if key in cells else None).alias(key)
        for key, value in (("quality", pl.lit("bad")), ("reason", reason))
    )

"""Words and numbers that stand for something other than a measured value."""

import contextlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import polars as pl

from forebay.findings import Findings

#: The `reason` of a reading that is 0 because its cell meant "too little to measure".
TRACE = "trace"
#: What spreadsheets and statistics programs write for no value.
MISSING_WORDS = ("NaN", "NA", "N/A", "#N/A", "NULL")
#: Seldom measured, so they are asked about. The last two are those of Campbell's loggers.
LIKELY_CODES = (-999, -999.9, -999.99, -999.999, -9999, -9999.9, -9999.99, -99999, -6999, -7999)


def ask_if_missing(findings: Findings, value: float, line: int) -> None:
    """About one of `LIKELY_CODES`."""
    question = (
        f"Does '{value:g}' on line {line} stand for a missing value? "
        "Give all such codes, with commas between them, or 'none'."
    )
    findings.ask("missing", question, f"{value:g}")


def all_false(length: int) -> pl.Series:
    """`pl.repeat` runs a query, which takes ten times as long for a small file."""
    return pl.Series([False]).new_from_index(0, length)


@dataclass(frozen=True)
class Codes:
    words: frozenset[str]
    numbers: frozenset[float]
    ranges: frozenset[tuple[float, float]]

    @classmethod
    def of(cls, texts: Iterable[str | float], setting: str | None = None) -> Self:
        """Each is a word in any case, a number however spelt, or a range such as `-1000..-999`."""
        words = {str(text).strip().lower() for text in texts}
        words |= set(setting.split(",")) if setting else set()
        numbers, ranges = set(), set()
        for word in words:
            with contextlib.suppress(ValueError):
                ends = [float(end) for end in word.replace(",", ".").split("..", 1)]
                if len(ends) == 2:
                    ranges.add((min(ends), max(ends)))
                elif math.isfinite(ends[0]):
                    numbers.add(ends[0])
        return cls(frozenset(words), frozenset(numbers), frozenset(ranges))

    def found(self, texts: pl.Series, values: pl.Series) -> pl.Series:
        """Which cells hold a code. `values` is null where a text is no number."""
        found = all_false(values.len())
        for number in self.numbers:
            found |= values.eq_missing(number)
        for least, most in self.ranges:
            found |= values.is_between(least, most).fill_null(False)
        if self.words and values.has_nulls():
            others = values.is_null().arg_true()
            is_word = texts.gather(others).str.to_lowercase().is_in(list(self.words))
            found = found.scatter(others.filter(is_word), True)
        return found

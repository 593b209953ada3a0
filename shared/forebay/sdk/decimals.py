"""Reads numbers as people write them, with a decimal point or comma and marks between thousands."""

import math
from collections.abc import Callable, Iterable
from functools import cache

import polars as pl

from forebay.sdk.fields import finite
from forebay.sdk.sheets import Sheet

_TEXT = pl.col("text")
_SPACES = " '\u00a0\u202f\u2019"
_ENOUGH_PROOF = 1000
_MARKED = f"^[-+\u2212]?[0-9{_SPACES}]*[.,][0-9{_SPACES}.,]*([eE][-+]?[0-9]+)?$"
_ONLY_BY_POINT = r"^[-+]?0?\.|\.([0-9]{0,2}|[0-9]{4,})$"


class Decimals:
    """One file has one decimal mark: `mark` ("point" or "comma") if its format fixes that.

    Otherwise the setting `decimal` gives it, or the numbers that can be read only one way.
    `look_ahead` yields the texts of the whole file, for when the first of them prove nothing.
    Unless `thousands`, a number with marks between its thousands is no number.
    """

    def __init__(
        self,
        sheet: Sheet,
        look_ahead: Callable[[], Iterable[pl.Series]],
        mark: str | None = None,
        *,
        thousands: bool = True,
    ) -> None:
        self._thousands = thousands
        self.mark = mark
        self._may_be_mixed = False
        self._sheet = sheet
        self._look_ahead = look_ahead

    def read(self, texts: pl.Series) -> pl.Series:
        """Null for a text that is not a finite number."""
        values = _finite(texts)
        if self.mark is None and (marked := self._marked(texts)).len():
            given = self._sheet.file.setting("decimal")
            self.mark = given or _proven(marked.head(_ENOUGH_PROOF)) or self._mark_of_whole_file()
            self._may_be_mixed = not given and self._sheet.separator != ","
        if self._may_be_mixed:
            self._ask_if_mixed(texts)
        if self.mark == "comma" and self._sheet.separator:
            return _spelt(texts, "comma", self._thousands)
        if values.has_nulls() and (others := (values.is_null() & (texts != "")).arg_true()).len():
            spelt = _spelt(texts.gather(others), self.mark or "point", self._thousands)
            values = values.scatter(others, spelt)
        return values

    def _marked(self, texts: pl.Series) -> pl.Series:
        """The texts that depend on the mark. A workbook's own numbers do not."""
        if self._sheet.separator is None:
            texts = texts.filter(texts.cast(pl.Float64, strict=False).is_null())
        return texts.filter(texts.str.contains(_MARKED))

    def _mark_of_whole_file(self) -> str:
        doubtful = None
        for texts in self._look_ahead():
            marked = self._marked(texts)
            if mark := _proven(marked):
                return mark
            # A lone point between thousands is only likely where semicolons part the cells.
            if self._sheet.separator != ";":
                marked = marked.filter(marked.str.contains(",", literal=True))
            doubtful = doubtful or marked.filter(_spelt(marked, "point").is_not_null()).first()
        likely = "comma" if self._sheet.separator == ";" and "," in str(doubtful) else "point"
        if doubtful:
            self._ask(str(doubtful), likely)
        return likely

    def _ask_if_mixed(self, texts: pl.Series) -> None:
        """One value typed with the other mark must not turn all the rest into thousands."""
        other = "." if self.mark == "comma" else ","
        doubtful = texts.filter(texts.str.contains(f"^[-+]?[1-9][0-9]{{0,2}}[{other}][0-9]{{3}}$"))
        if (doubtful := self._marked(doubtful)).len():
            self._ask(doubtful[0], self.mark)

    def _ask(self, text: str, likely: str | None) -> None:
        question = f"Is the decimal mark a point or a comma? {text!r} can be read both ways."
        self._sheet.file.findings.ask("decimal", question, likely)


def _proven(marked: pl.Series) -> str | None:
    """The mark that reads more of the texts. Those that it cannot read become errors."""
    # Most files: all are plain numbers, and some point cannot stand between thousands.
    if not _finite(marked).has_nulls() and marked.str.contains(_ONLY_BY_POINT).any():
        return "point"
    by_point, by_comma = (_spelt(marked, mark).is_not_null() for mark in ("point", "comma"))
    if (by_point == by_comma).all():
        return None
    return "comma" if by_comma.sum() > by_point.sum() else "point"


def _spelt(texts: pl.Series, mark: str, thousands: bool = True) -> pl.Series:
    return _finite(texts.to_frame("text").select(text=_plain(mark, thousands)).to_series())


def all_finite(values: pl.Series) -> bool:
    """Any NaN or infinity shows in the sum, which is quicker to ask for."""
    return math.isfinite(values.sum()) or values.is_finite().all()


def _finite(texts: pl.Series) -> pl.Series:
    values = texts.cast(pl.Float64, strict=False).alias("text")
    return values if all_finite(values) else values.to_frame().select(finite(_TEXT))[:, 0]


@cache
def _plain(mark: str, thousands: bool) -> pl.Expr:
    """The text as a program would spell its number."""
    decimal, other = (",", ".") if mark == "comma" else (".", ",")
    between = f"[{other}{_SPACES}]"
    is_grouped = _TEXT.str.contains(
        f"^[-+\u2212]?[1-9][0-9]{{0,2}}({between}[0-9]{{3}})+([{decimal}][0-9]*)?$"
    )
    plain: pl.Expr = pl.when(~_TEXT.str.contains(other, literal=True)).then(_TEXT)
    if thousands:
        plain = pl.when(is_grouped).then(_TEXT.str.replace_all(between, "")).otherwise(plain)
    return plain.str.replace_many([decimal, "\u2212"], [".", "-"])

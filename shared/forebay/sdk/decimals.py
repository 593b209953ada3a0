"""Reads numbers as people write them, with a decimal point or comma and marks between thousands."""

from collections.abc import Callable, Iterable

import polars as pl

from forebay.sdk.fields import finite
from forebay.sdk.sheets import Sheet

_TEXT = pl.col("text")
_SPACES = " '\u00a0\u202f\u2019"
_MARKED = f"^[-+\u2212]?[0-9{_SPACES}]*[.,][0-9{_SPACES}.,]*([eE][-+]?[0-9]+)?$"


class Decimals:
    """One file has one decimal mark: `mark` ("point" or "comma") if its format fixes that.

    Otherwise the setting `decimal` gives it, or the first number that can be read only one way.
    `look_ahead` yields the texts of the whole file, for when the first of them prove nothing.
    """

    def __init__(
        self, sheet: Sheet, look_ahead: Callable[[], Iterable[pl.Series]], mark: str | None = None
    ) -> None:
        self.mark = mark
        self._sheet = sheet
        self._look_ahead = look_ahead

    def read(self, texts: pl.Series) -> pl.Series:
        """Null for a text that is not a finite number."""
        values = texts.to_frame("text").select(finite(_TEXT)).to_series()
        if self.mark is None and self._marked(texts).len():
            self.mark = (
                self._sheet.file.setting("decimal")
                or _proven(self._marked(texts))
                or self._mark_of_whole_file()
            )
        if self.mark == "comma" and self._sheet.separator:
            return _spelt(texts, "comma")
        if values.has_nulls() and (others := (values.is_null() & (texts != "")).arg_true()).len():
            values = values.scatter(others, _spelt(texts.gather(others), self.mark or "point"))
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
            question = f"Is the decimal mark a point or a comma? {doubtful!r} could have either."
            self._sheet.file.findings.ask("decimal", question, likely)
        return likely


def _proven(marked: pl.Series) -> str | None:
    """The mark that reads more of the texts. Those that it cannot read become errors."""
    by_point, by_comma = (_spelt(marked, mark).is_not_null() for mark in ("point", "comma"))
    if (by_point == by_comma).all():
        return None
    return "comma" if by_comma.sum() > by_point.sum() else "point"


def _spelt(texts: pl.Series, mark: str) -> pl.Series:
    decimal, other = (",", ".") if mark == "comma" else (".", ",")
    between = f"[{other}{_SPACES}]"
    is_grouped = _TEXT.str.contains(
        f"^[-+\u2212]?[1-9][0-9]{{0,2}}({between}[0-9]{{3}})+([{decimal}][0-9]*)?$"
    )
    plain = (
        pl.when(is_grouped)
        .then(_TEXT.str.replace_all(between, ""))
        .when(~_TEXT.str.contains(other, literal=True))
        .then(_TEXT)
        .str.replace_many([decimal, "\u2212"], [".", "-"])
    )
    return texts.to_frame("text").select(text=plain).select(finite(_TEXT)).to_series()

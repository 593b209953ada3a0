"""Counts the missing values that a feed sends beside a real one for the same series and time."""

import polars as pl

from forebay.findings import Findings
from forebay.records import SERIES_NAMES


class Twins:
    """Only neighbouring rows are compared, since that is where such feeds put them."""

    def __init__(self) -> None:
        self._count = 0
        self._first_line: int | None = None
        self._last: tuple[pl.DataFrame, pl.Series] | None = None

    def note(self, rows: pl.DataFrame, has_value: pl.Series) -> None:
        """`has_value` has an entry for each value cell of the rows, in file order."""
        width = has_value.len() // rows.height
        rows = rows[[name for name in ("line", "time", *SERIES_NAMES) if name in rows]]
        if self._last:
            rows = pl.concat([self._last[0], rows], how="diagonal")
            has_value = pl.concat([self._last[1], has_value])
        self._last = rows[-1], has_value.tail(width)
        if has_value.all():
            return
        keys = pl.exclude("line")
        is_repeat = pl.all_horizontal(keys.eq_missing(keys.shift(1))) & pl.col("time").is_not_null()
        repeats = rows.select(is_repeat).to_series()
        if repeats.any():
            cells = (has_value != has_value.shift(width)).arg_true() // width
            if (twins := cells.filter(repeats.gather(cells))).len():
                self._count += twins.len()
                self._first_line = self._first_line or rows["line"][twins[0]]

    def warn(self, findings: Findings) -> None:
        if self._count:
            times = "1 time comes" if self._count == 1 else f"{self._count:,} times come"
            message = f"{times} twice, once without a value. The value was kept."
            findings.warn(message, rule="repeat", line=self._first_line)

"""Counts on where a log's clock starts again from zero, as at the end of a day or a week."""

import polars as pl

from forebay.sdk import InputFile

HOUR_US = 3_600_000_000
_LATE_US = 60_000_000


def is_sorted(file: InputFile, line: int, period: str, likely: str) -> bool:
    """Asked where a stamp that does not name its `period` could lie in either of two."""
    question = (
        f"The time of line {line} does not say its {period}, and the row may be out of order. Give"
        f" 'sorted' if the rows run forward in time, so that a step back starts the next {period},"
        " or 'unsorted' if not."
    )
    return file.require("row_order", question, likely) == "sorted"


class Rollover:
    """Only a step from the very end of the period to its start counts, so rows may be unsorted."""

    def __init__(self, period_us: int, previous_us: int = 0) -> None:
        self._period_us = period_us
        self._previous_us = previous_us
        self._turns = 0

    def continued(self, clocks: pl.Series) -> pl.Series:
        """Microseconds since the start of the first period. Null stays null."""
        if not clocks.len():
            return clocks
        known = clocks.forward_fill().fill_null(self._previous_us)
        steps = known - known.shift(1, fill_value=self._previous_us)
        # A row from just before the turn may be logged just after it.
        changes = (steps < HOUR_US - self._period_us).cast(pl.Int64)
        changes -= (steps > self._period_us - _LATE_US).cast(pl.Int64)
        turns = changes.cum_sum() + self._turns
        turns -= turns.cum_min().clip(upper_bound=0)
        self._previous_us, self._turns = known[-1], turns[-1]
        return clocks + turns * self._period_us

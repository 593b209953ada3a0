"""Which spans of a file's text were used, and for what. Ingesting does not pay for it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from forebay.jobs import Finding

if TYPE_CHECKING:
    import polars as pl


class Span(NamedTuple):
    line: int
    #: Characters of the line, counted from 0, with `end` just past the last.
    start: int
    end: int
    text: str
    importer: str
    field: str
    value: str


class Trace:
    """Collects the spans on `lines`. Importers find it at `file.findings.trace`, or None."""

    def __init__(self, lines: range, importer: str = "") -> None:
        self.lines = lines
        self.importer = importer
        self.spans: list[Span] = []
        #: Whether `InputFile.lines` may leave out what lies between the file's head and `lines`.
        self.may_skip = False
        #: Spans that start further along their line are of no interest.
        self.max_column = math.inf
        #: Errors on these lines, which may lie beyond those that a job lists.
        self.errors: list[Finding] = []
        #: The wanted lines that `InputFile.lines` has given.
        self.texts: dict[int, str] = {}

    def mark(self, line: int, start: int, text: str, field: str, value: object) -> None:
        """`text` stands at `start` on the line, and may go on over further lines."""
        for part in text.split("\n"):
            if part and line in self.lines and start < self.max_column:
                end = start + len(part)
                self.spans.append(Span(line, start, end, part, self.importer, field, str(value)))
            line, start = line + 1, 0

    def mark_each(self, rows: pl.DataFrame, field: str, unit: str = "") -> None:
        """A span for each row: its `text`, which is not empty, stands at `start` on its `line`.

        Where its `value` is a number, `unit` is shown after that.
        """
        import polars as pl

        line, start, text = pl.col("line"), pl.col("start"), pl.col("text")
        rows = rows.filter(line.is_between(self.lines[0], self.lines[-1]), start < self.max_column)
        values = rows["value"]
        if values.dtype.is_float():
            distinct = values.unique()
            shown = [f"{value:.12g}{unit}" for value in distinct]
            values = values.replace_strict(distinct, shown, return_dtype=pl.String)
        elif values.dtype == pl.Datetime:
            values = values.dt.strftime("%F %T%.f%:z")
        spans = rows.with_columns(
            values,
            end=start + text.str.len_chars(),
            importer=pl.lit(self.importer),
            field=pl.lit(field),
        )
        self._keep(spans.select(Span._fields))

    def _keep(self, spans: pl.DataFrame) -> None:
        self.spans += map(Span._make, spans.iter_rows())

    def starts_of(self, line: int, cells: Sequence[str]) -> list[int | None]:
        """Where each of a line's cells starts. None for one that is not there as it stands."""
        text, position, starts = self.texts.get(line, ""), 0, list[int | None]()
        for cell in cells:
            found = text.find(cell, position)
            starts.append(found if found >= 0 else None)
            position = found + len(cell) if found >= 0 else position
        return starts

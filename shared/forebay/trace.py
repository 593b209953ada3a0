"""Which spans of a file's text were used, and for what. Ingesting does not pay for it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from forebay.jobs import Finding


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

    def drain(self) -> list[Span]:
        """Hand over the spans so far, and forget the lines before them."""
        spans, self.spans = self.spans, []
        first = min((span.line for span in spans), default=0)
        self.texts = {line: text for line, text in self.texts.items() if line >= first}
        return spans

    def starts_of(self, line: int, cells: Sequence[str]) -> list[int | None]:
        """Where each of a line's cells starts. None for one that is not there as it stands."""
        text, position, starts = self.texts.get(line, ""), 0, list[int | None]()
        for cell in cells:
            found = text.find(cell, position)
            starts.append(found if found >= 0 else None)
            position = found + len(cell) if found >= 0 else position
        return starts

"""Which spans of a file's text were used, and for what. Ingesting does not pay for it."""

from collections.abc import Sequence
from typing import NamedTuple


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

    def __init__(self, lines: range) -> None:
        self.lines = lines
        self.importer = ""
        self.spans: list[Span] = []
        #: Whether `InputFile.lines` may leave out what lies between the file's head and `lines`.
        self.may_skip = False
        #: The wanted lines of the chunk that `InputFile.lines` gave last.
        self.texts: dict[int, str] = {}

    def mark(self, line: int, start: int, text: str, field: str, value: object) -> None:
        """`text` stands at `start` on the line, and may go on over further lines."""
        for part in text.split("\n"):
            if part and line in self.lines:
                end = start + len(part)
                self.spans.append(Span(line, start, end, part, self.importer, field, str(value)))
            line, start = line + 1, 0

    def starts_of(self, line: int, cells: Sequence[str]) -> list[int | None]:
        """Where each of a line's cells starts. None for one that is not there as it stands."""
        text, position, starts = self.texts.get(line, ""), 0, list[int | None]()
        for cell in cells:
            found = text.find(cell, position)
            starts.append(found if found >= 0 else None)
            position = found + len(cell) if found >= 0 else position
        return starts

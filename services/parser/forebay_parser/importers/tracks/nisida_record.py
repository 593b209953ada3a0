"""One line of a Nisida file with its continuations, and how values are read from its fields."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import TypeVar

from forebay.findings import Findings

Value = TypeVar("Value")

_NO_VALUE = ("", "-")
_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)")


class NisidaRecord:
    """Reading a field reports its fault, if any, and marks it for the highlighted source."""

    def __init__(self, line: int, text: str, findings: Findings) -> None:
        self.line = line
        self.is_sound = True
        #: The line of each, where its text starts, and that text.
        self.continuations: list[tuple[int, int, str]] = []
        self._findings = findings
        self._raw = text.split("/")
        self.cells = [cell.strip() for cell in self._raw]

    def error(self, message: str, rule: str, field: str | None = None) -> None:
        self.is_sound = False
        self._findings.error(message, rule=rule, line=self.line, field=field)

    def has_at_least(self, count: int, what: str) -> bool:
        if (found := len(self.cells)) < count:
            noun = "field" if found == 1 else "fields"
            self.error(f"The line has {found} {noun}, but {what} needs at least {count}.", "fields")
        return found >= count

    def gives(self, *columns: int) -> bool:
        return any(self.cells[column] not in _NO_VALUE for column in columns)

    def read(
        self,
        column: int,
        field: str,
        parse: Callable[[str], Value | None],
        rule: str,
        expected: str,
        *,
        required: bool = False,
        unit: str = "",
    ) -> Value | None:
        """`parse` gives None or raises `ValueError` for a text that is not what is `expected`."""
        text = self.cells[column]
        if text in _NO_VALUE and not required:
            return None
        try:
            value = None if text in _NO_VALUE else parse(text)
        except ValueError:
            value = None
        if value is None:
            self.error(f"{text[:80]!r} is not {expected}", rule, field)
        elif trace := self._findings.trace:
            shown = f"{value:.12g}{unit}" if isinstance(value, float) else value
            trace.mark(self.line, self._start(column), text, field, shown)
        return value

    def name(self, column: int, field: str, *, required: bool = False) -> str | None:
        def printable(text: str) -> str | None:
            return unicodedata.normalize("NFC", text) if text.isprintable() else None

        return self.read(column, field, printable, "name", "a name", required=required)

    def code(self, column: int, field: str, codes: Mapping[str, str], required: bool) -> str | None:
        expected = f"one of {', '.join(codes)}"
        return self.read(
            column, field, lambda text: codes.get(text.upper()), "code", expected, required=required
        )

    def number(
        self, column: int, field: str, factor: float, unit: str, *, required: bool = False
    ) -> float | None:
        def scaled(text: str) -> float:
            return _number(text) * factor + 0.0

        return self.read(column, field, scaled, "number", "a number", required=required, unit=unit)

    def angle(self, column: int, field: str, *, required: bool = False) -> float | None:
        def turned(text: str) -> float:
            degrees = _number(text)
            return degrees + 360 * ((degrees < 0) - (degrees > 360))

        return self.read(column, field, turned, "number", "a number", required=required, unit="°")

    def position(self, column: int, *, required: bool = False) -> dict[str, float | None]:
        """The latitude and longitude in two columns. One without the other is an error."""
        required = required or self.gives(column, column + 1)
        return {
            "latitude": self._coordinate(column, "latitude", "DD", "NS", 90, required),
            "longitude": self._coordinate(column + 1, "longitude", "DDD", "EW", 180, required),
        }

    def text_from(self, column: int, field: str) -> str | None:
        """All from a column on, its slashes included, with what the continuations add."""
        own = _less_last_slash("/".join(self._raw[column:])).lstrip()
        own = "" if own.strip() in _NO_VALUE else own
        added = [(line, start, _less_last_slash(part)) for line, start, part in self.continuations]
        text = (own + "".join(part for *_, part in added)).strip()
        if trace := self._findings.trace:
            if own:
                trace.mark(self.line, self._start(column), own, field, text)
            for line, start, part in added:
                trace.mark(line, start, part, field, text)
        return text or None

    def _coordinate(
        self, column: int, field: str, digits: str, sides: str, limit: int, required: bool
    ) -> float | None:
        def degrees(text: str) -> float | None:
            shape = rf"([0-9]{{{len(digits)}}})([0-9]{{2}}\.[0-9]{{2}})([{sides}])"
            if not (match := re.fullmatch(shape, text.upper())) or float(match[2]) > 60:
                return None
            size = int(match[1]) + float(match[2]) / 60
            return None if size > limit else size if match[3] == sides[0] else 0.0 - size

        expected = f"a {field} of the form {digits}MM.MM, then {' or '.join(sides)}"
        return self.read(column, field, degrees, "position", expected, required=required, unit="°")

    def _start(self, column: int) -> int:
        before = sum(len(cell) + 1 for cell in self._raw[:column])
        return before + len(self._raw[column]) - len(self._raw[column].lstrip())


def _number(text: str) -> float:
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    return float(text)


def _less_last_slash(text: str) -> str:
    """Spaces at the end of a text that has no closing slash stay, since it may be continued."""
    return text.rstrip()[:-1] if text.rstrip().endswith("/") else text

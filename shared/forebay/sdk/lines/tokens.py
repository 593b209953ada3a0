"""Lines and their tokens.

A plain `Line` or `Token` is only its text, so recording costs an ordinary import nothing. The
placed kinds know where they stand: they serve the highlighted source, and importers that go
through a file in their own order.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from forebay.sdk.lines.cursor import Cursor

_WORDS = r"\S+"
_CELLS = r'(?:^|(?<=,))(?:\s*"(?:[^"]|"")*+"\s*(?=,|$)|[^,]*)'
_QUOTED = r""""(?:[^"]|"")*+"|'[^']*'"""

Pattern = str | re.Pattern[str]


class Token:
    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    @property
    def text_space_separated(self) -> str:
        return self.text

    def record(self, tool: str, field: str, value: object, units: object = None) -> None:
        """Note for the highlighted source that `value` was read from this text."""

    def __repr__(self) -> str:
        return repr(self.text)


class Line(Token):
    __slots__ = ()

    WHITESPACE_TOKENISER = _WORDS
    #: Cells between commas, trimmed. Double quotes protect commas.
    CSV_TOKENISER = _CELLS
    QUOTED_NAME_REGEX = _QUOTED

    def tokens(
        self, reg_exp: Pattern = _WORDS, strip_char: str = "", quoted_name: Pattern = _QUOTED
    ) -> list[Token]:
        """What the pattern matches, less a leading `strip_char`. A quoted name is one token."""
        text = self.text
        if quoted_name is _QUOTED and '"' not in text and "'" not in text:
            if reg_exp is _WORDS and not strip_char:
                return list(map(Token, text.split()))
            if reg_exp is _CELLS and strip_char in ("", ","):
                return list(map(Token, map(str.strip, text.split(","))))
        return [Token(word) for _, _, word in _split(text, reg_exp, strip_char, quoted_name)]


class Place(NamedTuple):
    cursor: Cursor
    line: int
    start: int
    text: str

    def record(self, field: str, value: object, units: object) -> None:
        self.cursor.follow(self.line)
        trace = self.cursor.file.findings.trace
        if trace and self.line < trace.lines.stop:
            shown = value if units is None else f"{value} {units}"
            trace.mark(self.line, self.start, self.text, field, shown)


class PlacedToken(Token):
    """Reading its text tells which line the importer is at."""

    __slots__ = ("_place", "_text")

    def __init__(self, text: str, place: Place) -> None:
        self._text = text
        self._place = place

    @property
    def text(self) -> str:
        self._place.cursor.follow(self._place.line)
        return self._text

    @text.setter
    def text(self, text: str) -> None:
        self._text = text

    def record(self, tool: str, field: str, value: object, units: object = None) -> None:
        self._place.record(field, value, units)


class PlacedLine(PlacedToken, Line):
    __slots__ = ()

    def __init__(self, cursor: Cursor, number: int, text: str) -> None:
        super().__init__(text, Place(cursor, number, 0, text))

    def tokens(
        self, reg_exp: Pattern = _WORDS, strip_char: str = "", quoted_name: Pattern = _QUOTED
    ) -> list[Token]:
        cursor, line, _, _ = self._place
        return [
            PlacedToken(word, Place(cursor, line, start, written))
            for start, written, word in _split(self.text, reg_exp, strip_char, quoted_name)
        ]


class _Combined(Token):
    __slots__ = ("_parts",)

    def __init__(self, parts: Sequence[Token]) -> None:
        self.text = "".join([part.text for part in parts])
        self._parts = parts

    @property
    def text_space_separated(self) -> str:
        return " ".join(part.text_space_separated for part in self._parts)

    def record(self, tool: str, field: str, value: object, units: object = None) -> None:
        for part in self._parts:
            if type(part) is not Token:
                part.record(tool, field, value, units)


def combine_tokens(*tokens: Token) -> Token:
    """One token of several, which may be on different lines."""
    return _Combined(tokens)


def _split(
    text: str, pattern: Pattern, strip_char: str, quoted_name: Pattern
) -> Iterator[tuple[int, str, str]]:
    """Each token's start, its text as written, and its text."""
    is_csv = pattern == _CELLS
    spans = []
    for match in re.finditer(pattern, text):
        word = match[0].removeprefix(strip_char).strip() if strip_char or is_csv else match[0]
        spans.append((text.find(word, match.start()), word))
    ends, done = {start + len(word) for start, word in spans}, 0
    name_at = re.compile(quoted_name).match
    for start, word in spans:
        if start < done:
            continue
        quoted = name_at(text, start) if word else None
        # In CSV the commas decide, so that two apostrophes cannot join cells.
        if quoted and quoted.end() in ends and (not is_csv or quoted[0] == word):
            name, done = quoted[0][1:-1].strip(), quoted.end()
            yield text.find(name, start), name, name.replace('""', '"') if is_csv else name
        else:
            yield start, word, word

"""Steps through a JSON file's outer objects and arrays, and decodes one inner value at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from forebay.sdk import FileError, InputFile

MAX_VALUE_CHARACTERS = 16 << 20

# Numbers stay text, so that "2.5" and 2.5 are read alike.
_DECODE = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).raw_decode
_SPACE = re.compile(r"[ \t\r\n]*")
_COMMA = re.compile(r"[ \t\r\n]*,[ \t\r\n]*(?=\{)")
_UNSTORABLE = re.compile("[\ud800-\udfff]")
_ESCAPE_OF_UNSTORABLE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


class Source(NamedTuple):
    """The text of a value, and where it starts."""

    line: int
    column: int
    text: str


class JsonStream:
    def __init__(self, file: InputFile) -> None:
        #: The line on which the last value started.
        self.line = 1
        #: How many characters have been read from the file.
        self.characters = 0
        self._blocks = file.blocks(whole_lines=False)
        self._text = ""
        self._at = self._start = 0
        #: The last position whose column was asked for, and that column.
        self._measured = self._column = 0
        self._may_be_unstorable = False

    def keys(self, what: str) -> Iterator[str]:
        """Those of the object that comes next. The caller takes or skips each one's value."""
        for _ in self._entries("{", "}", f"{what} must be an object"):
            if self._peek() != '"':
                raise self._malformed("a name in double quotes was expected", self._at)
            key = self.value()
            if self._peek() != ":":
                raise self._malformed("a colon was expected", self._at)
            self._at += 1
            yield key

    def items(self, what: str) -> Iterator[None]:
        """Pause before each item of the array that comes next. A null has none."""
        if self._peek() == "n":
            self.value()
        else:
            yield from self._entries("[", "]", f"{what} must be a list")

    def value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = _DECODE(self._text, self._at)
                # A number may go on in the next block.
                if not isinstance(value, str) or end + 2 < len(self._text) or not self._fill():
                    break
            except json.JSONDecodeError as problem:
                is_cut = problem.msg.startswith("Unterm") or problem.pos + 10 > len(self._text)
                if not is_cut:
                    raise self._malformed(problem.msg.lower(), problem.pos) from None
                if not self._fill():
                    raise self._malformed("the file ends too early", problem.pos) from None
            except RecursionError:
                message = "A value is nested too deeply."
                raise FileError(message, rule="limit", line=self._line_at(self._at)) from None
        self.line += self._text.count("\n", self._start, self._at)
        self._start, self._at = self._at, end
        if self._may_be_unstorable and _ESCAPE_OF_UNSTORABLE.search(self._text, self._start, end):
            self._check_storable(value)
        return value

    def skip(self) -> None:
        """Pass over the next value. A list may be of any length."""
        for _ in self.items("") if self._peek() == "[" else [None]:
            self.value()

    def source(self) -> Source:
        """Of the last value."""
        return Source(self.line, self._column_at(self._start), self._text[self._start : self._at])

    def finish(self) -> None:
        if self._peek():
            raise self._malformed("there is more after its end", self._at)

    def _entries(self, opening: str, closing: str, demand: str) -> Iterator[None]:
        if self._peek() != opening:
            raise FileError(f"{demand}.", rule="json", line=self._line_at(self._at))
        self._at += 1
        while self._peek() != closing:
            yield
            while comma := _COMMA.match(self._text, self._at):
                self._at = comma.end()
                yield
            if self._peek() == ",":
                self._at += 1
            elif not self._peek():
                raise self._malformed("the file ends too early", self._at)
            elif self._peek() != closing:
                raise self._malformed(f"',' or {closing!r} was expected", self._at)
        self._at += 1

    def _peek(self) -> str:
        """Move to the next character that is no space, and return it. Empty at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def _fill(self) -> bool:
        """Read on, and forget what has been taken. False at the end of the file."""
        rest = self._text[self._at :]
        if len(rest) > MAX_VALUE_CHARACTERS:
            message = f"A value is over {MAX_VALUE_CHARACTERS:,} characters."
            raise FileError(message, rule="limit", line=self._line_at(self._at))
        if not (more := next(self._blocks, b"").decode()):
            return False
        self.line, self._column = self._line_at(self._at), self._column_at(self._at)
        self._text, self._at, self._start, self._measured = rest + more, 0, 0, 0
        self.characters += len(more)
        self._may_be_unstorable = "\\u" in self._text
        return True

    def _check_storable(self, value: object) -> None:
        text = json.dumps(value, ensure_ascii=False).replace("\\\\", "")
        if _UNSTORABLE.search(text) or "\\u0000" in text:
            message = "A text has a \\u escape that stands for NUL or for half a character."
            raise FileError(message, rule="encoding", line=self.line)

    def _line_at(self, position: int) -> int:
        return self.line + self._text.count("\n", self._start, position)

    def _column_at(self, position: int) -> int:
        """It searches on from the last position, since the whole file may be one line."""
        if (end_of_line := self._text.rfind("\n", self._measured, position)) >= 0:
            self._measured, self._column = end_of_line + 1, 0
        self._measured, self._column = position, self._column + position - self._measured
        return self._column

    def _malformed(self, reason: str, position: int) -> FileError:
        message = f"The JSON is malformed at column {self._column_at(position) + 1}: {reason}."
        return FileError(message, rule="json", line=self._line_at(position))

"""What an importer is given: the file's name, its text, its settings and a place for findings."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TextIO

import polars as pl

from forebay.errors import FileError
from forebay.findings import Findings

CHUNK_CHARACTERS = 8 << 20
HEAD_CHARACTERS = 256 << 10
MAX_LINE_CHARACTERS = 16 << 20


class InputFile:
    """A snapshot of a dropped file. `path` holds its bytes, and `name` is what it was called."""

    def __init__(
        self,
        path: Path,
        name: str,
        settings: Mapping[str, str],
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        self.path = path
        self.name = PurePosixPath(name).name
        self.suffix = PurePosixPath(name).suffix.lower()
        self.findings = Findings()
        self.on_progress = on_progress
        #: What the rows depend on besides the bytes. Equal bytes and equal inputs are a duplicate.
        self.inputs: dict[str, str] = {}
        self._settings = settings

    def setting(self, key: str) -> str | None:
        """Read a setting only where the file leaves it unsaid, since it then counts as an input."""
        value = self._settings.get(key)
        if value is not None:
            self.inputs[key] = value
        return value

    def require(self, key: str, question: str, suggestion: str) -> str:
        """The setting, or else ask for it. The suggestion then stands in, to find any errors."""
        value = self.setting(key)
        if value is None:
            self.findings.ask(key, question, suggestion)
        return value or suggestion

    @cached_property
    def head(self) -> list[str]:
        """The first lines, for recognising a format. Bytes that are not text become U+FFFD."""
        with self._open(errors="replace") as stream:
            return stream.read(HEAD_CHARACTERS).split("\n")

    def lines(self) -> Iterator[pl.DataFrame]:
        """Every physical line, in chunks with the columns `line` (from 1) and `text`."""
        size, first_line = self.path.stat().st_size, 1
        # Bad bytes become surrogates here, so that the error can name their line.
        with self._open(errors="surrogateescape") as stream:
            while chunk := stream.read(CHUNK_CHARACTERS):
                if not chunk.endswith("\n"):
                    chunk += stream.readline(MAX_LINE_CHARACTERS + 1)
                lines = pl.read_lines(_checked_utf8(chunk, first_line), name="text")
                numbers = pl.int_range(first_line, first_line + lines.height, dtype=pl.Int32)
                yield lines.select(numbers.alias("line"), "text")
                first_line += lines.height
                self.on_progress(stream.buffer.tell() / size)

    def _open(self, errors: str) -> TextIO:
        encoding = self._settings.get("encoding", "utf-8")
        return self.path.open(
            encoding="utf-8-sig" if encoding == "utf-8" else encoding, errors=errors
        )


def _checked_utf8(chunk: str, first_line: int) -> bytes:
    def fault(position: int, rule: str, message: str) -> FileError:
        return FileError(message, rule=rule, line=first_line + chunk.count("\n", 0, position))

    remedy = "If the file is sound, name its encoding in the setting 'encoding' (cp1252, utf-16)."
    if len(chunk) - chunk.rfind("\n") > MAX_LINE_CHARACTERS + 1:
        raise fault(len(chunk), "limit", f"The line is over {MAX_LINE_CHARACTERS:,} characters.")
    try:
        encoded = chunk.encode()
    except UnicodeEncodeError as bad:
        message = f"The line has bytes that are not text in this encoding. {remedy}"
        raise fault(bad.start, "encoding", message) from None
    if (position := chunk.find("\0")) >= 0:
        raise fault(position, "encoding", f"The line has a NUL character. {remedy}")
    return encoded

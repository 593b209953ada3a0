"""Makes `open` and `gzip.open` tell which line of a file in `rawdir` is being read."""

import builtins
import contextlib
import gzip
import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from forebay.errors import FileError
from forebay.processes import whereabouts
from forebay.sdk.graphs.graph import Place, Spot
from forebay.sdk.input_file import ENCODING_REMEDY

#: A longer line would have to be searched once for each of its many triples.
MAX_LINE_CHARACTERS = 20_000
_NOWHERE = Place()

Listener = Callable[[Spot], None]


class _Counting:
    """Lines are counted for as long as the file is read by whole lines from its start."""

    _name = ""
    _listener: Listener
    _count: int | None = 0
    _text = ""

    def watched(self, name: str, listener: Listener) -> Any:
        self._name, self._listener = name, listener
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    def readline(self, size: int | None = -1, /) -> Any:
        if size is not None and size >= 0:
            self._count = None
        try:
            line = super().readline(-1 if size is None else size)  # type: ignore[misc]
        except UnicodeDecodeError as problem:
            raise self._not_text(problem) from None
        if not line or self._count is None:
            self._leave()
            return line
        whereabouts.line[0] = self._count = self._count + 1
        before = self._text
        if len(line) > MAX_LINE_CHARACTERS:
            self._text = ""
        else:
            self._text = line if type(line) is str else line.decode(errors="replace")
        self._listener((self._name, self._count, self._text, before))
        return line

    def read(self, size: int | None = -1, /) -> Any:
        self._lose_count()
        try:
            return super().read(size)  # type: ignore[misc]
        except UnicodeDecodeError as problem:
            raise self._not_text(problem) from None

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> Any:
        self._lose_count()
        if (offset, whence) == (0, os.SEEK_SET):
            self._count, self._text = 0, ""
        return super().seek(offset, whence)  # type: ignore[misc]

    def close(self) -> None:
        self._lose_count()
        super().close()  # type: ignore[misc]

    def _not_text(self, problem: UnicodeDecodeError) -> FileError:
        # Text is decoded in blocks, so the line that was asked for is not the one at fault.
        self._lose_count()
        message = f"{self._name} is not {problem.encoding} text. {ENCODING_REMEDY}"
        return FileError(message, rule="encoding")

    def _lose_count(self) -> None:
        self._count = None
        self._leave()

    def _leave(self) -> None:
        self._listener(_NOWHERE)
        whereabouts.line[0] = 0

    def __exit__(self, kind: object, *details: object) -> None:
        line = whereabouts.line[0]
        self.close()
        # So that the message about an exception names the line.
        whereabouts.line[0] = line if kind else 0


class _CountingBytes(_Counting):
    def read1(self, size: int = -1, /) -> Any:
        self._lose_count()
        return super().read1(size)  # type: ignore[misc]

    def readinto(self, buffer: Any, /) -> Any:
        self._lose_count()
        return super().readinto(buffer)  # type: ignore[misc]


class _Text(_Counting, io.TextIOWrapper):
    pass


class _Bytes(_CountingBytes, io.BufferedReader):
    pass


class _Gzip(_CountingBytes, gzip.GzipFile):
    pass


@contextlib.contextmanager
def watching(rawdir: Path, default_encoding: str, listener: Listener) -> Iterator[None]:
    """It changes the whole process, so it is for workers."""
    plain_open, gzip_open = builtins.open, gzip.open

    def name_of(file: object, mode: str) -> str | None:
        if not isinstance(file, str | os.PathLike) or mode not in ("r", "rt", "rb"):
            return None
        path = Path(os.fsdecode(file)).resolve()
        return path.relative_to(rawdir).as_posix() if path.is_relative_to(rawdir) else None

    def text(binary: Any, encoding: str | None, errors: str | None, newline: str | None) -> _Text:
        # pathlib says "locale" for an encoding that was not given.
        encoding = default_encoding if encoding in (None, "locale") else encoding
        # A byte-order mark is no part of the first cell.
        is_utf8 = str(encoding).lower().replace("_", "-") in ("utf-8", "utf8")
        return _Text(binary, "utf-8-sig" if is_utf8 else encoding, errors, newline)

    def watched_open(
        file: Any,
        mode: str = "r",
        buffering: int = -1,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        *more: Any,
        **named: Any,
    ) -> Any:
        if buffering == 0 or more or named or not (name := name_of(file, mode)):
            return plain_open(file, mode, buffering, encoding, errors, newline, *more, **named)
        if mode == "rb":
            return _Bytes(io.FileIO(file)).watched(name, listener)
        return text(plain_open(file, "rb"), encoding, errors, newline).watched(name, listener)

    def watched_gzip_open(
        filename: Any,
        mode: str = "rb",
        compresslevel: int = 9,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
    ) -> Any:
        if not (name := name_of(filename, mode)):
            return gzip_open(filename, mode, compresslevel, encoding, errors, newline)
        packed = plain_open(filename, "rb")
        unpacked = (gzip.GzipFile if mode == "rt" else _Gzip)(fileobj=packed)
        unpacked.myfileobj = packed  # type: ignore[assignment]
        stream: Any = text(unpacked, encoding, errors, newline) if mode == "rt" else unpacked
        return stream.watched(name, listener)

    builtins.open = io.open = watched_open
    gzip.open = watched_gzip_open
    try:
        yield
    finally:
        builtins.open = io.open = plain_open
        gzip.open = gzip_open

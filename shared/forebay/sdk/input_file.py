"""What an importer is given: the file's name, its text, its settings and a place for findings."""

import hashlib
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal, TextIO, TypeVar, overload

import polars as pl

from forebay.catalogue.model import Catalogue
from forebay.companions import AWAITED, companion_name
from forebay.errors import FileError
from forebay.findings import Findings
from forebay.manifest import Declarations
from forebay.trace import Trace

Result = TypeVar("Result")

CHUNK_CHARACTERS = 4 << 20
HEAD_CHARACTERS = 256 << 10
#: A wide table's head grows up to this, to hold its titles and first rows.
WIDE_HEAD_CHARACTERS = 2 << 20
WIDE_HEAD_LINES = 12
NEIGHBOURS = 100
CHUNKS_AT_ONCE = min(os.cpu_count() or 1, 4)
SEARCH_BYTES = 64 << 10
MAX_LINE_CHARACTERS = 16 << 20

_NO_CATALOGUE = Catalogue.model_construct()
_FILE_MARKS = re.compile("^[\x1a\ufeff]+|(?<!\x1a)\x1a+\\Z", re.MULTILINE)

ENCODING_REMEDY = (
    "If the file is sound, name its encoding in the setting 'encoding' (cp1252, utf-16)."
)


class InputFile:
    """A snapshot of a dropped file. `path` holds its bytes, and `name` is what it was called."""

    def __init__(
        self,
        path: Path,
        name: str,
        settings: Mapping[str, str],
        on_progress: Callable[[float], None] = lambda share: None,
        companions: Mapping[str, Path] | None = None,
    ) -> None:
        self.path = path
        self.name = PurePosixPath(name).name
        self.suffix = PurePosixPath(name).suffix.lower()
        self.findings = Findings()
        self.on_progress = on_progress
        #: What the rows depend on besides the bytes. Equal bytes and equal inputs are a duplicate.
        self.inputs: dict[str, str] = {}
        self.declared = Declarations()
        self.catalogue = _NO_CATALOGUE
        #: A format that declares its own encoding sets this.
        self.encoding = settings.get("encoding", "utf-8")
        self._settings = settings
        self._companions = companions or {}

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

    @overload
    def companion(self, name: str, required: Literal[True] = True) -> Path: ...
    @overload
    def companion(self, name: str, required: bool) -> Path | None: ...
    def companion(self, name: str, required: bool = True) -> Path | None:
        """The snapshot of a file that came with this one: by its suffix, or by its whole name.

        Without one that is required, reading stops here and the job waits for it.
        """
        wanted = companion_name(self.name, name)
        found = [one for one in self._companions if one.lower() == wanted.lower()]
        found = [one for one in found if Path(one).stem == Path(wanted).stem] or found
        if len(found) > 1:
            message = f"{' and '.join(found)} differ only in letter case. Remove one of them."
            raise FileError(message, rule="ambiguous")
        if not found:
            if required:
                raise FileError(f"The file needs {wanted} beside it.", rule=AWAITED, field=wanted)
            return None
        path = self._companions[found[0]]
        if (key := f"companion {name.lower()}") not in self.inputs:
            with path.open("rb") as stream:
                self.inputs[key] = hashlib.file_digest(stream, "sha256").hexdigest()
        return path

    @cached_property
    def head(self) -> list[str]:
        """The first lines, for recognising a format. Bytes that are not text become U+FFFD."""
        with self.open(errors="replace") as stream:
            try:
                text = stream.read(size := HEAD_CHARACTERS)
                while len(text) == size < WIDE_HEAD_CHARACTERS and _is_wide_text(text):
                    text, size = text + stream.read(size), 2 * size
            except UnicodeError:
                return [""]
        # Without its NULs a UTF-16 file is recognised, and `lines` can then name the remedy.
        lines = without_file_marks(text.replace("\0", "")).split("\n")
        return lines[:-1] if len(text) == size and len(lines) > 1 else lines

    def may_contain(self, text: str) -> bool:
        """False only if no line holds the text. It costs a small part of what `lines` does."""
        if self.encoding != "utf-8":
            return True
        wanted = text.encode()
        block = b""
        with self.path.open("rb") as stream:
            while following := stream.read(SEARCH_BYTES):
                block = block[-len(wanted) :] + following
                # Looking for one byte is many times faster than looking for several.
                if wanted[0] in block and wanted in block:
                    return True
        return False

    def lines(self, *, noisy: bool = False, memory: str | None = None) -> Iterator[pl.DataFrame]:
        """Every physical line, in chunks with the columns `line` (from 1) and `text`.

        `noisy` is for formats with checksums: bytes that are not text become U+FFFD, not an error.
        `memory` is a pattern for the only lines on which distant ones depend. A page of the
        highlighted source is then made from those and its neighbours alone.
        """
        first_line, trace = 1, self.findings.trace
        for block in self.blocks(noisy=noisy):
            texts = split_lines(block)
            end = first_line + texts.len()
            numbers = pl.int_range(first_line, end, dtype=pl.Int32, eager=True)
            lines = pl.DataFrame({"line": numbers, "text": texts})
            if (lines := _needed(lines, trace, memory) if trace else lines).height:
                yield lines
            first_line = end
            if trace and (trace.may_skip or memory) and end >= trace.lines.stop + NEIGHBOURS:
                return

    def blocks(
        self, *, noisy: bool = False, as_written: bool = False, whole_lines: bool = True
    ) -> Iterator[bytes]:
        """The text as UTF-8, in pieces of bounded size. Line ends are LF unless `as_written`."""
        size, done = self.path.stat().st_size, 0
        # Bad bytes become surrogates here, so that the error can name their line.
        errors = "replace" if noisy else "surrogateescape"
        with self.open(errors, newline="" if as_written else None) as stream:
            while chunk := _read_chunk(stream, whole_lines):
                if not chunk.isascii():
                    self.setting("encoding")
                chunk = chunk.replace("\0", "\ufffd") if noisy else chunk
                block = _checked_utf8(chunk, stream, done)
                if whole_lines and ("\x1a" in chunk or "\ufeff" in chunk):
                    block = without_file_marks(chunk).encode()
                if block:
                    yield block
                done += len(chunk)
                self.on_progress(stream.buffer.tell() / size)

    def each_chunk(
        self, read: Callable[[pl.DataFrame, Findings], Result], *, noisy: bool = False
    ) -> Iterator[Result]:
        """`read` of each chunk of `lines`, in order, where no chunk depends on another.

        Several chunks at once use the cores far better than sharing out one. So `read` must
        report to the findings that it is given, and change nothing else.
        """
        if self.findings.trace or self.path.stat().st_size <= CHUNK_CHARACTERS:
            yield from (read(lines, self.findings) for lines in self.lines(noisy=noisy))
            return
        started: deque[tuple[Future[Result], Findings]] = deque()

        def oldest() -> Result:
            reading, findings = started.popleft()
            result = reading.result()
            self.findings.absorb(findings)
            return result

        with ThreadPoolExecutor(CHUNKS_AT_ONCE) as threads:
            try:
                for lines in self.lines(noisy=noisy):
                    started.append((threads.submit(read, lines, own := Findings()), own))
                    if len(started) > CHUNKS_AT_ONCE:
                        yield oldest()
            except FileError:
                while started:
                    oldest()
                raise
            while started:
                yield oldest()

    def open(self, errors: str, newline: str | None = None) -> TextIO:
        """The text in the file's encoding. The arguments are as for the built-in `open`."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        return self.path.open(encoding=encoding, errors=errors, newline=newline)


def split_lines(block: bytes) -> pl.Series:
    """The lines of UTF-8 text whose line ends are LF."""
    if len(block) < SEARCH_BYTES and b"\r" not in block:
        # polars' reader takes longer to start than this does in all.
        texts = block.decode().split("\n")
        return pl.Series("text", texts if texts[-1] else texts[:-1], pl.String)
    # polars would take a block that starts like a zlib stream ("x^") for one.
    return pl.read_lines(b"\n" + block, name="text").to_series()[1:]


def is_plain_text(start: str) -> bool:
    """Neither binary, nor JSON or XML, which may well be one long line."""
    return "\0" not in start and start.lstrip()[:1] not in "<[{"


def without_file_marks(text: str) -> str:
    """Files that are joined keep their byte-order marks, and the end-of-file bytes of DOS."""
    return _FILE_MARKS.sub("", text) if "\x1a" in text or "\ufeff" in text else text


def _is_wide_text(start: str) -> bool:
    return start.count("\n") < WIDE_HEAD_LINES and is_plain_text(start)


def _needed(lines: pl.DataFrame, trace: Trace, memory: str | None) -> pl.DataFrame:
    """What an importer has to read of a chunk for the sake of the traced lines."""
    line, first, last = pl.col("line"), trace.lines[0], trace.lines[-1]
    trace.texts.update(lines.filter(line.is_between(first, last)).iter_rows())
    near = line.is_between(first - NEIGHBOURS, last + NEIGHBOURS)
    if memory:
        return lines.filter(near | pl.col("text").str.contains(memory))
    is_far = lines["line"][0] > 1 and not lines.select(near.any()).item()
    return lines.clear() if trace.may_skip and is_far else lines


def _read_chunk(stream: TextIO, whole_lines: bool) -> str:
    try:
        text = stream.read(CHUNK_CHARACTERS)
        if text.endswith("\n") or not whole_lines:
            return text
        return text + stream.readline(MAX_LINE_CHARACTERS + 1)
    except UnicodeError as problem:
        message = f"The file is not {stream.encoding} text ({problem}). {ENCODING_REMEDY}"
        raise FileError(message, rule="encoding") from None


def _line_at(stream: TextIO, position: int) -> int:
    """Reads the text again up to a character, so that sound files need no counting."""
    stream.seek(0)
    line, last = 1, ""
    while text := stream.read(min(position, CHUNK_CHARACTERS)):
        line += text.count("\n") + text.count("\r") - (last + text).count("\r\n")
        position, last = position - len(text), text[-1]
    return line


def _checked_utf8(chunk: str, stream: TextIO, start: int) -> bytes:
    def fault(position: int, rule: str, message: str) -> FileError:
        return FileError(message, rule=rule, line=_line_at(stream, start + position))

    last_line = chunk[-MAX_LINE_CHARACTERS - 1 :]
    if len(last_line) > MAX_LINE_CHARACTERS and "\n" not in last_line and "\r" not in last_line:
        raise fault(len(chunk), "limit", f"The line is over {MAX_LINE_CHARACTERS:,} characters.")
    try:
        encoded = chunk.encode()
    except UnicodeEncodeError as bad:
        message = f"The line has bytes that are not text in this encoding. {ENCODING_REMEDY}"
        raise fault(bad.start, "encoding", message) from None
    if (position := chunk.find("\0")) >= 0:
        raise fault(position, "encoding", f"The line has a NUL character. {ENCODING_REMEDY}")
    return encoded

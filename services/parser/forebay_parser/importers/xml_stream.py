"""Feeds an XML file to expat in blocks, within limits, and marks the spans that were used."""

import codecs
import re
from collections.abc import Callable, Iterator
from io import TextIOWrapper
from typing import NamedTuple
from xml.parsers import expat

from forebay.errors import FileError
from forebay.sdk import input_file
from forebay.sdk.input_file import InputFile

MAX_DEPTH = 256
MAX_NAMES = 10_000
MAX_TOKEN_BYTES = 16 << 20
TRACED_BLOCK_CHARACTERS = 64 << 10
#: An element that starts on a traced line is taken to end within so many lines, and conversely.
TRACE_MARGIN_LINES = 500

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")
_ROOT = re.compile(r"(?:[\s\ufffd]|<!--.*?-->|<[?!][^>]*>)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL)
_ATTRIBUTES = rb"""<[^\s/>]+(?:\s+[^\s=]+\s*=\s*(?:"[^"]*"|'[^']*'))*"""
_ELEMENT_TEXT = re.compile(_ATTRIBUTES + rb"\s*>\s*(?:<!\[CDATA\[(.*?)\]\]>|([^<]*))", re.DOTALL)


def root_element(file: InputFile) -> str | None:
    """The name of the first element, without its prefix, if the file starts like XML."""
    found = _ROOT.match("\n".join(file.head[:100]))
    return found[1] if found else None


class Place(NamedTuple):
    """Where a start tag stands."""

    line: int
    column: int
    byte: int


class XmlStream:
    """The file's text is decoded as it says itself. Nothing outside the file is ever read.

    A trace sees only what is near its lines, unless elements `depend_on_earlier` ones. A stream
    that `looks_ahead` of another ignores the trace.
    """

    def __init__(
        self, file: InputFile, *, depend_on_earlier: bool = False, looks_ahead: bool = False
    ) -> None:
        self.parser = expat.ParserCreate("utf-8")
        self.parser.buffer_text = True
        self.parser.StartDoctypeDeclHandler = self._refuse_definitions
        self.parser.SkippedEntityHandler = self._refuse_entity
        #: The character data since the reader last cleared it.
        self.texts: list[str] = []
        #: Whether a trace began below the root, so that there are end tags without start tags.
        self.skipped = False
        #: Whether the last block lies far before the traced lines, so that its values are unwanted.
        self.is_far = False
        self.trace = None if looks_ahead else file.findings.trace
        self._may_skip = not depend_on_earlier
        self._file = file
        self._fed = 0
        self._traced = bytearray()
        self._traced_from = 0

    def blocks(
        self, start: Callable[[str, dict[str, str]], None], end: Callable[[str], None]
    ) -> Iterator[None]:
        """Call the handlers, and pause after each block.

        Names keep their prefixes. `start` must refuse more than `MAX_DEPTH` open elements.
        """
        trace, parser, next_line = self.trace, self.parser, 1
        for block in self._read():
            if trace:
                last, column = trace.lines[-1], parser.CurrentColumnNumber
                is_out_of_sight = column > trace.max_column + TRACED_BLOCK_CHARACTERS
                if next_line > last + TRACE_MARGIN_LINES or (next_line >= last and is_out_of_sight):
                    return
                next_line += block.count(b"\n")
                self.is_far = next_line < trace.lines[0] - TRACE_MARGIN_LINES
                if self.is_far:
                    self._traced[:], self._traced_from = b"", self._fed
                self._traced += block
                if self.is_far and self._may_skip:
                    self.skipped = True
                    self._feed(block)
                    continue
            parser.StartElementHandler, parser.EndElementHandler = start, end
            parser.CharacterDataHandler = self.texts.append
            self._feed(block)
            if sum(map(len, self.texts)) > MAX_TOKEN_BYTES:
                raise self.fault(f"A text is over {MAX_TOKEN_BYTES:,} characters.", "limit")
            yield

    def place(self) -> Place:
        parser = self.parser
        return Place(parser.CurrentLineNumber, parser.CurrentColumnNumber, parser.CurrentByteIndex)

    def fault(self, message: str, rule: str) -> FileError:
        return FileError(message, rule=rule, line=self.parser.CurrentLineNumber)

    def check_depth(self, open_elements: int) -> None:
        if open_elements > MAX_DEPTH:
            raise self.fault(f"Elements are nested over {MAX_DEPTH} deep.", "limit")

    def mark_text(self, element: Place, field: str, value: object) -> None:
        self._mark(_ELEMENT_TEXT, element, field, value)

    def mark_attribute(self, element: Place, name: str, field: str, value: object) -> None:
        attribute = rb"""?\s+%s\s*=\s*(?:"\s*([^"]*)|'\s*([^']*))""" % re.escape(name).encode()
        self._mark(re.compile(_ATTRIBUTES + attribute), element, field, value)

    def _mark(self, pattern: re.Pattern[bytes], element: Place, field: str, value: object) -> None:
        trace, offset = self.trace, element.byte - self._traced_from
        if not trace or offset < 0 or element.column >= trace.max_column:
            return
        if found := pattern.match(self._traced, offset):
            group = found.lastindex or 0
            *above, before = self._traced[offset : found.start(group)].decode().split("\n")
            start = len(before) + (0 if above else element.column)
            trace.mark(
                element.line + len(above), start, found[group].decode().rstrip(), field, value
            )

    def _read(self) -> Iterator[bytes]:
        """Blocks of UTF-8, then an empty one. Bad bytes stay, so that expat names their line."""
        file, encoding = self._file, self._encoding()
        size, characters = file.path.stat().st_size, input_file.CHUNK_CHARACTERS
        if self.trace:
            characters = min(characters, TRACED_BLOCK_CHARACTERS)
        try:
            with (
                file.path.open("rb") as raw,
                TextIOWrapper(raw, encoding, "surrogateescape") as stream,
            ):
                file.encoding = encoding
                while text := stream.read(characters):
                    yield text.encode(errors="surrogatepass")
                    file.on_progress(raw.tell() / size)
        except (LookupError, UnicodeError) as problem:
            message = f"The file cannot be read in the encoding {encoding!r}: {problem}."
            raise FileError(message, rule="encoding", line=1) from None
        yield b""

    def _encoding(self) -> str:
        with self._file.path.open("rb") as stream:
            start = stream.read(1024)
        if marked := [name for mark, name in _MARKS.items() if start.startswith(mark)]:
            return marked[0]
        if declared := _DECLARED.match(start):
            return declared[1].decode()
        return self._file.setting("encoding") or "utf-8"

    def _feed(self, block: bytes) -> None:
        try:
            self.parser.Parse(block, not block)
        except expat.ExpatError as problem:
            reason = expat.ErrorString(problem.code)
            if reason == expat.errors.XML_ERROR_INVALID_TOKEN:
                reason = (
                    "a character is not allowed there, or is not in the file's encoding. If the "
                    "file declares none, name it in the setting 'encoding' (latin-1, cp1252)"
                )
            elif not block:
                reason = "the file ends before its last element does"
            message = f"The XML is malformed at column {problem.offset + 1}: {reason}."
            raise FileError(message, rule="xml", line=problem.lineno) from None
        self._fed += len(block)
        if block and self._fed - self.parser.CurrentByteIndex > MAX_TOKEN_BYTES:
            raise self.fault(f"A tag or comment is over {MAX_TOKEN_BYTES:,} bytes.", "limit")
        # expat keeps every name that it has seen.
        if len(self.parser.intern) > MAX_NAMES:
            raise self.fault(f"The XML has over {MAX_NAMES:,} different names.", "limit")

    def _refuse_definitions(
        self, name: str, system: str | None, public: str | None, has_subset: int
    ) -> None:
        if has_subset:
            raise self.fault("A DOCTYPE that defines entities or defaults is not read.", "xml")

    def _refuse_entity(self, name: str, is_parameter: int) -> None:
        raise self.fault(f"The entity &{name[:40]}; is defined outside the file.", "xml")

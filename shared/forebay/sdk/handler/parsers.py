"""The kinds of parser. Each is an importer that leaves all but finding values to the handler."""

import contextlib
import shutil
import struct
import tempfile
from abc import abstractmethod
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import BinaryIO

from forebay.databases import kind_of
from forebay.databases.reader import DatabaseReader
from forebay.errors import FileError
from forebay.processes import whereabouts
from forebay.records import Batch
from forebay.sdk.database_file import database_in
from forebay.sdk.handler.content_handler import ContentHandler
from forebay.sdk.handler.conversion import Conversion
from forebay.sdk.handler.server import Server
from forebay.sdk.handler.spool import Spool
from forebay.sdk.importer import ColumnImporter
from forebay.sdk.input_file import InputFile

LINES_PER_BEAT = 100


class Parser(ColumnImporter):
    """Each file gets a new instance."""

    #: Patterns for the names of its files, in any letter case. Or else define `claims`.
    files: str | Collection[str] = ()

    def claims(self, file: InputFile) -> bool:
        name = file.name.lower()
        return any(fnmatchcase(name, pattern.lower()) for pattern in _listed(self.files))

    def read(self, file: InputFile) -> Iterator[Batch]:
        if file.findings.trace and not isinstance(self, TextParser):
            return
        progress = _Progress(file)
        with contextlib.closing(Spool()) as spool:
            handler, fault = ContentHandler(file, spool, progress.beat), None
            try:
                self._report(file, handler)
            except FileError as problem:
                fault = problem
            except (StopIteration, EOFError, struct.error) as problem:
                message = f"The file ends before {self.name} has read all that it needs"
                message += f" ({problem})." if str(problem) else "."
                fault = FileError(message, rule="truncated", line=handler.line or handler.count + 1)
            whereabouts.line[0] = 0
            handler.finish()
            # What came before a fault may have errors of its own, which are listed too.
            for batch in Conversion(file, spool):
                progress.beat(handler.count)
                yield batch
            if fault:
                raise fault

    @abstractmethod
    def _report(self, file: InputFile, handler: ContentHandler) -> None: ...


class TextParser(Parser):
    skips_blank_lines = True

    @abstractmethod
    def parse(self, lines: Iterator[str], handler: ContentHandler) -> None:
        """`lines` have no endings. A report is traced to the line that was taken last."""

    def _report(self, file: InputFile, handler: ContentHandler) -> None:
        reported_at_end: list[tuple[int, int]] = []

        def lines() -> Iterator[str]:
            shared = whereabouts.line
            for chunk in file.lines():
                if self.skips_blank_lines:
                    chunk = chunk.filter(chunk["text"].str.contains(r"\S"))
                numbers, texts = chunk["line"].to_list(), chunk["text"].to_list()
                for number, text in zip(numbers, texts, strict=True):
                    handler.line = shared[0] = number
                    yield text
                    if not number % LINES_PER_BEAT:
                        handler.show_life()
            reported_at_end.append((handler.line, handler.count))

        self.parse(lines(), handler)
        if reported_at_end == [(handler.line, 0)] and handler.line > 1 and handler.count > 1:
            message = "The parser read all lines before it reported, so its rows have the last."
            file.findings.warn(message, rule="provenance")


class BinaryParser(Parser):
    @abstractmethod
    def parse(self, stream: BinaryIO, handler: ContentHandler) -> None:
        """Reports are numbered from 1, unless the parser sets `handler.line`."""

    def _report(self, file: InputFile, handler: ContentHandler) -> None:
        with file.path.open("rb") as stream:
            self.parse(stream, handler)


class FileParser(Parser):
    @abstractmethod
    def parse(self, path: Path, handler: ContentHandler) -> None:
        """`path` is a copy under the file's own name, for a library that wants to open it."""

    def _report(self, file: InputFile, handler: ContentHandler) -> None:
        file.inputs["name"] = file.name
        with tempfile.TemporaryDirectory() as folder:
            # Not a link, since a library may write to what it opens.
            self.parse(Path(shutil.copyfile(file.path, Path(folder, file.name))), handler)


class DatabaseParser(Parser):
    #: It claims a database of any name that has all these tables, unless `files` narrows that.
    tables: str | Collection[str] = ()

    def claims(self, file: InputFile) -> bool:
        is_named = super().claims(file) if self.files else bool(self.tables)
        if not is_named or not kind_of(file.path):
            return False
        try:
            with database_in(file) as database:
                present = {table.lower() for table in database.tables()}
        except FileError:
            # A broken database is better rejected with its fault than left unmatched.
            return True
        return present >= {table.lower() for table in _listed(self.tables)}

    @abstractmethod
    def parse(self, database: DatabaseReader, handler: ContentHandler) -> None: ...

    def _report(self, file: InputFile, handler: ContentHandler) -> None:
        with database_in(file) as database:
            self.parse(database, handler)


class ServerParser(Parser):
    def claims(self, file: InputFile) -> bool:
        return False

    @abstractmethod
    def parse(self, server: Server, handler: ContentHandler) -> None: ...

    def _report(self, file: InputFile, handler: ContentHandler) -> None:
        message = f"{self.name} reads from a server, not a file. Name it in a [[sources]] table."
        raise FileError(message, rule="format")


class _Progress:
    """`file.lines` reports only after each chunk, which a slow parser may take long over."""

    def __init__(self, file: InputFile) -> None:
        self._pulse = whereabouts.Pulse(file.on_progress)
        self._share = 0.0
        file.on_progress = self._note

    def beat(self, reports: int) -> None:
        self._pulse.beat(self._share)

    def _note(self, share: float) -> None:
        self._share = share


def _listed(some: str | Collection[str]) -> Collection[str]:
    return [some] if isinstance(some, str) else some

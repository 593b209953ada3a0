"""Runs a line importer as a column importer, so that all later stages serve both."""

import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from forebay.records import Batch
from forebay.sdk.importer import ColumnImporter
from forebay.sdk.input_file import InputFile
from forebay.sdk.lines.cursor import Cursor
from forebay.sdk.lines.data_store import DataStore
from forebay.sdk.lines.datafile import Datafile
from forebay.sdk.lines.importer import CANCEL_IMPORT, HighlightLevel, Importer
from forebay.sdk.lines.memory import attributes_of, keeps_no_memory
from forebay.sdk.lines.problems import NotANumberError
from forebay.sdk.lines.source import FileObject, contents_of
from forebay.sdk.lines.tokens import Line, PlacedLine

#: Lines that are always read, after which an importer is judged to keep a memory or not.
TRIAL_LINES = 1000
#: A token may be recorded some lines after its own, when its measurement is complete.
LINES_PAST_TRACE = 200
# Importers only hand it on. The writer records the change.
_CHANGE_ID = None


class LineAdapter(ColumnImporter):
    def __init__(self, importer: Importer) -> None:
        self.importer = importer
        self.name = importer.short_name
        self.validation = importer.validation_level
        self.privacy = importer.default_privacy
        self.settings = importer.settings
        self.stores_extractions = importer.highlighting_level == HighlightLevel.DATABASE

    def claims(self, file: InputFile) -> bool:
        importer, name = self.importer, PurePosixPath(file.name)
        return bool(
            importer.can_load_this_type(name.suffix)
            and importer.can_load_this_filename(name.stem)
            and importer.can_load_this_header(file.head[0] + "\n" * (len(file.head) > 1))
            and importer.can_load_this_file(contents_of(file))
        )

    def read(self, file: InputFile) -> Iterator[Batch]:
        importer, trace = self.importer, file.findings.trace
        if trace and importer.highlighting_level == HighlightLevel.NONE:
            return
        file.inputs["name"] = importer.basename = file.name
        importer.error_type = f"{importer.short_name} - Parsing error on {file.name}"
        by_line = type(importer)._load_this_file is Importer._load_this_file
        cursor = Cursor(file, lambda: importer.errors, driven=by_line)
        datafile = Datafile(cursor)
        try:
            if by_line:
                yield from self._by_line(cursor, datafile)
            else:
                self._whole(cursor, datafile)
        finally:
            cursor.report_errors()
        yield from datafile.last_batches()

    def _by_line(self, cursor: Cursor, datafile: Datafile) -> Iterator[Batch]:
        load, store = self.importer._load_this_line, DataStore(cursor)
        for number, line in self._traced(cursor) if cursor.file.findings.trace else _plain(cursor):
            cursor.move_to(number)
            try:
                if load(store, number, line, datafile, _CHANGE_ID) is CANCEL_IMPORT:
                    return cursor.note_cancelled()
            except NotANumberError as problem:
                cursor.fault(str(problem), "number")
            if datafile.has_batches:
                yield from datafile.finished_batches()

    def _traced(self, cursor: Cursor) -> Iterator[tuple[int, Line]]:
        """The lines that the wanted ones may depend on, the wanted ones, and a few more."""
        trace = cursor.file.findings.trace
        assert trace
        at_first, first = attributes_of(self.importer), 0
        for chunk in cursor.file.lines():
            while chunk.height:
                chunk = chunk.filter(chunk["line"] >= first)
                for number, text in chunk.head(TRIAL_LINES).iter_rows():
                    if number >= trace.lines.stop + LINES_PAST_TRACE:
                        return
                    is_wanted = number in trace.lines
                    yield number, PlacedLine(cursor, number, text) if is_wanted else Line(text)
                    if number == TRIAL_LINES and keeps_no_memory(self.importer, at_first):
                        first = trace.lines.start
                chunk = chunk.slice(TRIAL_LINES)

    def _whole(self, cursor: Cursor, datafile: Datafile) -> None:
        with tempfile.TemporaryDirectory() as folder:
            # Importers take dates and platforms from the path, and a snapshot's says nothing.
            path = Path(folder, cursor.file.name)
            path.symlink_to(cursor.file.path.resolve())
            try:
                self.importer._load_this_file(
                    DataStore(cursor), str(path), FileObject(cursor), datafile, _CHANGE_ID
                )
            except NotANumberError as problem:
                cursor.fault(str(problem), "number")
                cursor.note_cancelled()
        if not cursor.line and not cursor.file.findings.error_count:
            message = "The importer did not read through file_object, so its rows have line 1."
            cursor.file.findings.warn(message, rule="provenance")


def _plain(cursor: Cursor) -> Iterator[tuple[int, Line]]:
    for chunk in cursor.file.lines():
        yield from zip(chunk["line"].to_list(), map(Line, chunk["text"].to_list()), strict=True)

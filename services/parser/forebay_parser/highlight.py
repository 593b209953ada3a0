"""Makes a page of the highlighted source, by running the file's importers with a trace."""

import contextlib
from collections.abc import Callable
from functools import partial

from forebay.errors import FileError
from forebay.jobs import Finding
from forebay.processes import whereabouts
from forebay.processes.source_requests import SOURCE_SETTING
from forebay.sdk import WORKBOOK_SUFFIXES, ColumnImporter, InputFile
from forebay.sdk.input_file import without_file_marks
from forebay.source.page import PAGE_LINES, SourceLine, SourcePage, SourceSpan
from forebay.trace import Trace
from forebay_parser.matching import importers_for
from forebay_parser.request import PageRequest

MAX_SHOWN_CHARACTERS = 20_000
MAX_VALUE_LENGTH = 200
_DOWNLOAD = "To look at it, use 'Download original' on the job's page."
_WORKBOOK = (
    f"A workbook has no source page. A line is the number of a row in its sheet. {_DOWNLOAD}"
)
_BINARY = (
    "This is not a text file, and binary files have no source page."
    f" If it is text, its encoding has to be set. {_DOWNLOAD}"
)


def plain(request: PageRequest, on_progress: Callable[[float], None]) -> SourcePage:
    return _text(InputFile(request.path, request.name, request.settings), request.first_line)


def _text(file: InputFile, first_line: int) -> SourcePage:
    page, number = SourcePage(first_line=first_line), 1
    with file.open(errors="replace") as stream, contextlib.suppress(UnicodeError):
        if "\0" in stream.read(1024):
            page.note = _WORKBOOK if file.suffix in WORKBOOK_SUFFIXES else _BINARY
            return page
        stream.seek(0)
        for piece in iter(partial(stream.readline, MAX_SHOWN_CHARACTERS), ""):
            if number >= page.first_line + PAGE_LINES:
                page.next_line = number
                break
            if number >= page.first_line + len(page.lines):
                # As the importers see it, or their spans would be out by the length of a mark.
                text = without_file_marks(piece).removesuffix("\n")
                page.lines.append(SourceLine(number=number, text=text))
            elif page.lines and piece != "\n":
                page.lines[-1].is_cut = True
            number += piece.endswith("\n")
    if not page.lines:
        page.note = f"The file ends before line {page.first_line}."
    return page


def highlighted(request: PageRequest, on_progress: Callable[[float], None]) -> SourcePage:
    file = InputFile(request.path, request.name, request.settings, on_progress, request.companions)
    file.catalogue = request.catalogue
    trace = file.findings.trace = Trace(range(request.first_line, request.first_line + PAGE_LINES))
    trace.max_column = MAX_SHOWN_CHARACTERS
    # A table's cells are stored as they are, so there is nothing to mark.
    has_importers = not {"domain", SOURCE_SETTING} & request.settings.keys()
    if file.suffix not in WORKBOOK_SUFFIXES and has_importers:
        for importer in importers_for(file, request):
            try:
                _read_past(importer, file, trace)
            except FileError:
                break
            except Exception as problem:
                # What it had marked by then shows its author how far it got.
                message = f"{importer.name} raised {type(problem).__name__}: {problem}"
                line = whereabouts.here().line or request.first_line
                trace.errors.append(Finding(line=line, rule="fault", message=message))
    # Only now, since an importer may have found the encoding.
    page = _text(file, request.first_line)
    lines = {line.number: line for line in page.lines}
    for span in dict.fromkeys(span for span in trace.spans if span.line in lines):
        marked = span._asdict() | {"value": span.value[:MAX_VALUE_LENGTH]}
        lines[span.line].spans.append(SourceSpan(**marked))
    for error in trace.errors:
        if error.line in lines:
            lines[error.line].errors.append(error)
    return page


def _read_past(importer: ColumnImporter, file: InputFile, trace: Trace) -> None:
    trace.importer, trace.may_skip = importer.name, importer.independent_lines
    for batch in importer.read(file):
        # Not at the first such batch: others of the same chunk may still hold wanted lines.
        if batch.rows.height and (batch.rows["line"] >= trace.lines.stop).all():
            return

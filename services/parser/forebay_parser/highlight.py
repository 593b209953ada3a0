"""Makes a page of the highlighted source, by running the file's importers with a trace."""

import contextlib
from collections.abc import Callable
from functools import partial

from forebay.errors import FileError
from forebay.sdk import ColumnImporter, InputFile
from forebay.source.page import PAGE_LINES, SourceLine, SourcePage, SourceSpan
from forebay.trace import Trace
from forebay_parser.matching import importers_for
from forebay_parser.request import PageRequest

MAX_SHOWN_CHARACTERS = 20_000
MAX_VALUE_LENGTH = 200


def plain(request: PageRequest, on_progress: Callable[[float], None]) -> SourcePage:
    """The page's text alone."""
    file = InputFile(request.path, request.name, request.settings)
    page, number = SourcePage(first_line=request.first_line), 1
    with file.open(errors="replace") as stream, contextlib.suppress(UnicodeError):
        if "\0" in stream.read(1024):
            page.note = "This is not a text file, or not in the encoding that was set."
            return page
        stream.seek(0)
        for piece in iter(partial(stream.readline, MAX_SHOWN_CHARACTERS), ""):
            if number >= page.first_line + PAGE_LINES:
                page.next_line = number
                break
            if number >= page.first_line + len(page.lines):
                page.lines.append(SourceLine(number=number, text=piece.removesuffix("\n")))
            elif page.lines and piece != "\n":
                page.lines[-1].is_cut = True
            number += piece.endswith("\n")
    if not page.lines:
        page.note = f"The file ends before line {page.first_line}."
    return page


def highlighted(request: PageRequest, on_progress: Callable[[float], None]) -> SourcePage:
    page = plain(request, on_progress)
    if not page.lines:
        return page
    file = InputFile(request.path, request.name, request.settings, on_progress)
    trace = file.findings.trace = Trace(range(page.first_line, page.first_line + len(page.lines)))
    trace.max_column = MAX_SHOWN_CHARACTERS
    with contextlib.suppress(FileError):
        for importer in importers_for(file, request.settings.get("format"), request.plugins):
            _read_past(importer, file, trace)
    for span in dict.fromkeys(trace.spans):
        marked = span._asdict() | {"value": span.value[:MAX_VALUE_LENGTH]}
        page.lines[span.line - page.first_line].spans.append(SourceSpan(**marked))
    for error in trace.errors:
        page.lines[(error.line or 0) - page.first_line].errors.append(error)
    return page


def _read_past(importer: ColumnImporter, file: InputFile, trace: Trace) -> None:
    trace.importer, trace.may_skip = importer.name, importer.independent_lines
    for batch in importer.read(file):
        # Not at the first such batch: others of the same chunk may still hold wanted lines.
        if batch.rows.height and (batch.rows["line"] >= trace.lines.stop).all():
            return

"""Runs a source's parser and keeps what it reports. This is what a worker process does."""

import contextlib
import tempfile
from collections.abc import Callable
from pathlib import Path

from forebay.blobs import Blobs
from forebay.databases import open_connection
from forebay.errors import FileError, UsageError
from forebay.fetching.concealing import output_without
from forebay.file_settings import did_you_mean
from forebay.processes import whereabouts
from forebay.processes.plugin_loading import load_plugins, new_importer, source_of
from forebay.sdk.handler.content_handler import ContentHandler
from forebay.sdk.handler.parsers import DatabaseParser, ServerParser
from forebay.sdk.handler.recording import write_recording
from forebay.sdk.handler.server import Server
from forebay.sdk.handler.spool import Spool
from forebay.sdk.input_file import InputFile
from forebay_watcher.sources.parser_request import ParserRequest, Recorded


class _Enough(BaseException):
    """No `Exception`, so that it passes a parser's own handlers."""


def record(request: ParserRequest, on_progress: Callable[[float], None]) -> Recorded:
    parser, pulse = _parser_for(request), whereabouts.Pulse(on_progress)
    file = InputFile(Path(), request.name, request.catalogue.with_import(request.settings))
    file.catalogue = request.catalogue

    def check_size(size: int) -> None:
        if size > request.max_bytes:
            message = f"The source gives more than max_file_bytes, {request.max_bytes:,}."
            raise FileError(f"{message} Ask it for a shorter period.", rule="limit")

    def on_beat(count: int) -> None:
        pulse.beat(0)
        check_size(spool.size)
        if request.limit and count >= request.limit:
            raise _Enough

    with contextlib.closing(Spool()) as spool, tempfile.TemporaryFile() as recording:
        handler = ContentHandler(file, spool, on_beat, request.period)
        try:
            with contextlib.suppress(_Enough), output_without(request.secrets.hidden):
                _run(parser, request, handler)
            handler.finish()
            remarks = file.findings.remarks()
            if remarks.errors:
                more = f" ({remarks.error_count:,} errors in all)" * (remarks.error_count > 1)
                return Recorded(problem=remarks.errors[0].message + more)
            for question in remarks.questions:
                return Recorded(problem=f"{question.message} Give the source {question.key!r}.")
            if not handler.count:
                return Recorded()
            told = [warning.message for warning in remarks.warnings]
            for _ in write_recording(
                recording, parser.name, spool, told, request.limit, request.secrets
            ):
                pulse.beat(0)
                check_size(recording.tell())
        except FileError as problem:
            return Recorded(problem=str(problem))
        recording.seek(0)
        defaults = {"privacy": parser.privacy, "validation": parser.validation}
        settings = {key: value for key, value in defaults.items() if value and value != "basic"}
        return Recorded(snapshot=Blobs(request.blobs).snapshot(recording), settings=settings)


def _parser_for(request: ParserRequest) -> DatabaseParser | ServerParser:
    kind, word = (ServerParser, "server") if request.url else (DatabaseParser, "database")
    plugins = [one for one in load_plugins(request.plugins).importers if issubclass(one, kind)]
    parsers = [new_importer(plugin) for plugin in plugins]
    for parser in parsers:
        if parser.name.lower() == request.parser.lower():
            assert isinstance(parser, DatabaseParser | ServerParser)
            return parser
    names = [parser.name for parser in parsers]
    hint = did_you_mean(request.parser, names) if names else "The plug-ins have none."
    raise UsageError(f"There is no {word} parser {request.parser!r}. {hint}")


def _run(
    parser: DatabaseParser | ServerParser, request: ParserRequest, handler: ContentHandler
) -> None:
    login = request.username, request.password
    with contextlib.ExitStack() as stack:
        if isinstance(parser, ServerParser):
            encoding = handler.file.setting("encoding")
            server = Server(request.url or "", *login, handler.show_life, encoding)
            stack.callback(server.close)
            whereabouts.enter(source_of(type(parser)))
            parser.parse(server, handler)
            return
        try:
            database = stack.enter_context(open_connection(request.connection or "", *login))
        except OSError as problem:
            message = f"{problem.filename} cannot be read: {problem.strerror}."
            raise FileError(message, rule="database") from None
        whereabouts.enter(source_of(type(parser)))
        parser.parse(database, handler)

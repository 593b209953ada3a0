"""Delft-FEWS PI time series in JSON, as its web service gives them."""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from forebay.sdk import Batch, ColumnImporter, FileError, InputFile
from forebay.trace import Trace
from forebay_parser.importers.series.json_stream import JsonStream, Source
from forebay_parser.importers.series.pi_namesakes import told_apart
from forebay_parser.importers.series.pi_records import ZONE_KEYS, Header, Mark, Part
from forebay_parser.importers.series.pi_series import PiSeries, warn_if_empty

#: A header or event that reaches a traced line is taken to start within so many lines of it.
TRACE_MARGIN_LINES = 100
_SIGNATURE = re.compile(
    r'[\s\ufffd]*\{(?:\s*"\w+"\s*:\s*(?:"[^"]*"|[\w.+-]+)\s*,)*+\s*"timeSeries"\s*:\s*\['
    r'\s*(?:\]|\{\s*"(?:header|events|properties|comment)")'
)
_SCALAR = r'"((?:[^"\\]|\\.)*)"|([^\s,:\[\]{}"]+)'


class PiJson(ColumnImporter):
    name = "PI-JSON"

    def claims(self, file: InputFile) -> bool:
        return bool(_SIGNATURE.match("\n".join(file.head[:100])))

    def read(self, file: InputFile) -> Iterator[Batch]:
        series = PiSeries(file, told_apart(_parts))
        yield from series.batches()
        warn_if_empty(file, series.has_values)


def _parts(file: InputFile, looks_ahead: bool) -> Iterator[Part]:
    with closing(_headers(file)) as headers_ahead:
        yield from _Walk(JsonStream(file), file, looks_ahead, headers_ahead).parts()


class _Walk:
    """Members may come in any order. With sorted keys, events precede their header and zone."""

    def __init__(
        self, stream: JsonStream, file: InputFile, looks_ahead: bool, headers: Iterator[Header]
    ) -> None:
        self._stream = stream
        self._file = file
        self._trace = None if looks_ahead else file.findings.trace
        self._headers_ahead = enumerate(headers)
        self._part = Part(zone=Header(1))
        self._handed_over = 0

    def parts(self) -> Iterator[Part]:
        stream, zone = self._stream, self._part.zone
        for key in stream.keys("The file"):
            if key in ZONE_KEYS:
                _take_zone(stream, key, zone, self._trace)
            elif key == "timeSeries":
                if not zone.texts:
                    _find_zone(self._file, zone, self._trace)
                for number, _ in enumerate(stream.items("'timeSeries'")):
                    yield from self._series(number)
                    if self._is_past_trace():
                        yield self._part
                        return
            else:
                stream.skip()
        stream.finish()
        yield self._part

    def _series(self, number: int) -> Iterator[Part]:
        stream, has_header = self._stream, False
        for key in stream.keys("A series"):
            if key == "header" and not has_header:
                self._part.add_header(_header(stream, self._trace))
                has_header = True
            elif key == "events":
                if not has_header:
                    self._part.add_header(next(h for n, h in self._headers_ahead if n == number))
                    has_header = True
                yield from self._events()
                if self._is_past_trace():
                    return
            else:
                stream.skip()
        yield from self._hand_over()

    def _events(self) -> Iterator[Part]:
        stream, trace = self._stream, self._trace
        for _ in stream.items("'events'"):
            event = stream.value()
            if stream.characters != self._handed_over:
                yield from self._hand_over()
            if trace and stream.line < trace.lines[0] - TRACE_MARGIN_LINES:
                self._part.first_event += 1
                continue
            part = self._part
            try:
                "".join(event.values())
            except (TypeError, AttributeError):
                event = _texts(_object(event, "An event", stream))
            if trace:
                if self._is_past_trace():
                    return
                if mark := _marker(stream, trace):
                    part.marks[len(part.events)] = mark
            part.events.append(event)
            part.lines.append(stream.line)

    def _hand_over(self) -> Iterator[Part]:
        """A part for each block of the file."""
        if self._stream.characters != self._handed_over:
            self._handed_over = self._stream.characters
            part, self._part = self._part, self._part.following()
            yield part

    def _is_past_trace(self) -> bool:
        trace, stream = self._trace, self._stream
        if not trace or stream.line < trace.lines[-1]:
            return False
        return stream.line > trace.lines[-1] or stream.source().column > trace.max_column


def _headers(file: InputFile) -> Generator[Header]:
    """That of each series, in a pass of its own."""
    stream = JsonStream(file)
    for key in stream.keys("The file"):
        if key != "timeSeries":
            stream.skip()
            continue
        for _ in stream.items("'timeSeries'"):
            header, line = None, 0
            for member in stream.keys("A series"):
                line = line or stream.line
                if member == "header":
                    header = _header(stream, file.findings.trace)
                else:
                    stream.skip()
            if header is None:
                raise FileError("The series has no header.", rule="header", line=line or None)
            yield header


def _find_zone(file: InputFile, zone: Header, trace: Trace | None) -> None:
    if not any(file.may_contain(f'"{key}"') for key in ZONE_KEYS):
        return
    stream = JsonStream(file)
    for key in stream.keys("The file"):
        if key in ZONE_KEYS:
            _take_zone(stream, key, zone, trace)
        elif key == "timeSeries":
            for _ in stream.items("'timeSeries'"):
                for _ in stream.keys("A series"):
                    stream.skip()
        else:
            stream.skip()


def _take_zone(stream: JsonStream, key: str, zone: Header, trace: Trace | None) -> None:
    zone.texts |= _texts({key: stream.value()})
    zone.lines[key] = stream.line
    if trace:
        source = stream.source()
        zone.mark = lambda key, field, value: _mark_scalars(trace, source, 0, 1, field, value)


def _header(stream: JsonStream, trace: Trace | None) -> Header:
    given = _object(stream.value(), "A header", stream)
    qualifiers = given.pop("qualifierId", [])
    qualifiers = qualifiers if isinstance(qualifiers, list) else [qualifiers]
    for key, inner in list(given.items()):
        if isinstance(inner, dict):
            given |= {f"{key}.{name}": text for name, text in given.pop(key).items()}
    texts = {key: text.strip() for key, text in _texts(given).items()}
    if "forecastDate" in texts:
        texts["forecastDate.date"] = texts["forecastDate"]
    names = [_text(name).strip() for name in qualifiers]
    return Header(stream.line, texts, names, mark=_marker(stream, trace) if trace else None)


def _object(value: object, what: str, stream: JsonStream) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise FileError(f"{what} must be an object.", rule="json", line=stream.line)
    return value


def _texts(members: dict[str, Any]) -> dict[str, str]:
    return {key: _text(value) for key, value in members.items()}


def _text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _marker(stream: JsonStream, trace: Trace) -> Mark | None:
    """For the members of the last value, if it is in sight."""
    if not trace.lines[0] - TRACE_MARGIN_LINES <= stream.line <= trace.lines[-1]:
        return None
    source = stream.source()
    return partial(_mark_member, trace, source) if source.column < trace.max_column else None


def _mark_member(trace: Trace, source: Source, key: str, field: str, value: object) -> None:
    if found := _member_pattern(key).search(source.text):
        _mark_scalars(trace, source, found.end(), None if found[1] else 1, field, value)


@lru_cache(maxsize=100)
def _member_pattern(key: str) -> re.Pattern[str]:
    names = r"\s*:\s*\{[^}]*".join(f'"{name}"' for name in key.split("."))
    return re.compile(names + r"\s*:\s*(\[)?")


def _mark_scalars(
    trace: Trace, source: Source, start: int, count: int | None, field: str, value: object
) -> None:
    """So many from `start`, or all up to the end of their list."""
    scalars = re.compile(rf"{_SCALAR}|\]").finditer(source.text, start)
    for found in islice(scalars, count):
        if found.lastindex is None:
            return
        *above, before = source.text[: found.start(found.lastindex)].split("\n")
        column = len(before) + (0 if above else source.column)
        trace.mark(source.line + len(above), column, found[found.lastindex], field, value)

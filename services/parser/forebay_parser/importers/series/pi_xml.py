"""Delft-FEWS PI time series in XML, with their values as events or in a `.bin` file."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from forebay.sdk import Batch, ColumnImporter, InputFile
from forebay_parser.importers.series.pi_binary import binary_batches
from forebay_parser.importers.series.pi_namesakes import told_apart
from forebay_parser.importers.series.pi_records import ZONE_KEYS, Header, Part
from forebay_parser.importers.series.pi_series import PiSeries, warn_if_empty
from forebay_parser.importers.tracks.tally import Tally
from forebay_parser.importers.xml_stream import Place, XmlStream, root_element

MAX_QUALIFIERS = 1000
_HEADER_PATH = ["TimeSeries", "series", "header"]


class PiXml(ColumnImporter):
    name = "PI-XML"

    def claims(self, file: InputFile) -> bool:
        if root_element(file) != "TimeSeries":
            return False
        head = "\n".join(file.head)
        return "wldelft.nl/fews/PI" in head or "parameterId>" in head

    def read(self, file: InputFile) -> Iterator[Batch]:
        series = PiSeries(file, walk := told_apart(_parts))
        yield from series.batches()
        has_values = series.has_values
        if not series.has_events and not file.findings.trace and not file.findings.error_count:
            for batch in binary_batches(file, walk):
                has_values |= bool(batch.rows.height)
                yield batch
        warn_if_empty(file, has_values)


def _parts(file: InputFile, looks_ahead: bool) -> Iterator[Part]:
    walk = _Walk(XmlStream(file, depend_on_earlier=True, looks_ahead=looks_ahead))
    for _ in walk.stream.blocks(walk.start, walk.end):
        if not walk.wants_text:
            walk.stream.texts.clear()
        part, walk.part = walk.part, walk.part.following()
        if not walk.stream.is_far and (part.events or len(part.headers) > walk.carried):
            yield part
        walk.carried = len(walk.part.headers) * (not walk.stream.is_far)
    if not looks_ahead:
        walk.passed.warn(file.findings)


class _Walk:
    """The handlers. Names are compared without their prefixes."""

    def __init__(self, stream: XmlStream) -> None:
        self.stream = stream
        self.passed = Tally("Elements")
        self.wants_text = False
        #: How many headers of `part` have been handed over already.
        self.carried = 0
        self._places: defaultdict[str, list[Place]] = defaultdict(list)
        self._header = self._new_header()
        self.part = Part(zone=self._header)
        self._path: list[str] = []
        self._expects_events = False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        path = self._path
        if ":" in name:
            name = name.rpartition(":")[2]
        if name == "event" and self._expects_events and len(path) == 2:
            part, line = self.part, self.stream.parser.CurrentLineNumber
            if (trace := self.stream.trace) and trace.lines[0] - 20 <= line <= trace.lines[-1]:
                self._trace_event()
            part.events.append(attributes)
            part.lines.append(line)
        elif path == _HEADER_PATH or (len(path) == 1 and name in ZONE_KEYS):
            self._start_text(name, attributes)
        else:
            self._start_other(name)
        path.append(name)

    def end(self, _: str) -> None:
        name = self._path.pop()
        if self.wants_text:
            self.wants_text = False
            text = "".join(self.stream.texts).strip()
            if name != "qualifierId":
                self._header.texts[name] = text
            elif len(self._header.qualifiers) < MAX_QUALIFIERS:
                self._header.qualifiers.append(text)
            else:
                raise self.stream.fault(
                    f"A header has over {MAX_QUALIFIERS:,} qualifiers.", "limit"
                )
        elif name == "header" and self._path == _HEADER_PATH[:2]:
            self.part.add_header(self._header)
            self._expects_events = True
        elif len(self._path) == 1:
            self._expects_events = False

    def _start_text(self, name: str, attributes: dict[str, str]) -> None:
        header = self._header
        if len(self._path) == 1 and header is not self.part.zone:
            raise self.stream.fault("The time zone must come before the first series.", "xml")
        header.lines[name] = self.stream.parser.CurrentLineNumber
        for key, text in attributes.items():
            header.texts[f"{name}.{key}"] = text.strip()
        if self.stream.trace:
            self._places[name].append(self.stream.place())
        self.stream.texts.clear()
        self.wants_text = True

    def _start_other(self, name: str) -> None:
        path = self._path
        self.stream.check_depth(len(path))
        self.wants_text = False
        if not path and name != "TimeSeries":
            raise self.stream.fault(f"The root element is {name[:40]!r}, not 'TimeSeries'.", "xml")
        if name == "event":
            raise self.stream.fault("An event must follow the header of its series.", "xml")
        if [*path, name] == _HEADER_PATH:
            self._header = self._new_header()
        elif len(path) in (1, 2) and [*path, name] != _HEADER_PATH[:2]:
            self.passed.add(name[:40])

    def _new_header(self) -> Header:
        header = Header(self.stream.parser.CurrentLineNumber)
        if self.stream.trace:
            self._places = defaultdict(list)
            header.mark = partial(self._mark_header, self._places)
        return header

    def _trace_event(self) -> None:
        trace, place = self.stream.trace, self.stream.place()
        if trace and place.column < trace.max_column:
            self.part.marks[len(self.part.events)] = partial(self.stream.mark_attribute, place)

    def _mark_header(
        self, places: dict[str, list[Place]], key: str, field: str, value: object
    ) -> None:
        name, _, attribute = key.partition(".")
        for place in places.get(name, ()):
            if attribute:
                self.stream.mark_attribute(place, attribute, field, value)
            else:
                self.stream.mark_text(place, field, value)

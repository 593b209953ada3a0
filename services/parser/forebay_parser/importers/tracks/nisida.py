"""Nisida reports: positions, detections, attacks, narrative and sensor times, split by slashes."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from forebay.findings import Findings
from forebay.jobs import Kind
from forebay.sdk import Batch, ColumnImporter, FileError, InputFile
from forebay.units import KNOT_M_S, NAUTICAL_MILE_M
from forebay_parser.importers.tracks.nisida_record import NisidaRecord
from forebay_parser.importers.tracks.passed_over import warn_of_passed_over
from forebay_parser.importers.tracks.row_batches import RowBatches

_UNIT = re.compile(r"[\s\ufffd]*UNIT\s*/", re.IGNORECASE)
# Looser than a sound time, so that a record with a faulty one is an error and not passed over.
_TIMED = re.compile(r"\s*[0-9]{4}\w{0,4}\s*(?:/|$)")
_TIME = re.compile(r"(\d\d)(\d\d)(\d\d)Z", re.ASCII | re.IGNORECASE)
_CLOCK = re.compile(r"(\d?\d):(\d\d)", re.ASCII)
_MONTH_NAMES = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES.split(), 1)}
_SECTIONS = ("POS", "TACT")

_SOURCES = {source: source for source in ("GPS", "DR", "IN")}
_SENSORS = {
    "RDR": "Radar",
    "PSON": "Passive Sonar",
    "ASON": "Active Sonar",
    "VDS": "Variable Depth Sonar",
    "HSON": "Helo Sonar",
    "HRDR": "Helo Radar",
    "TAS": "Array Sonar",
    "VIS": "Visible",
    "IR": "Infrared",
    "OTHER": "Generic",
}
# The fewest fields of each kind of record, and what its comment or geometry is called.
_KINDS = {
    "NAR": (3, "Narrative"),
    "COC": (3, "CO Comments"),
    "ENV": (2, "Environment"),
    "DET": (9, "Detection"),
    "ATT": (9, "Attack"),
    "DIP": (7, "Dip"),
    "SSQ": (7, "Buoy"),
    "SEN": (5, ""),
    "EXP": (5, ""),
}


class Nisida(ColumnImporter):
    name = "Nisida"
    stores_extractions = True

    def claims(self, file: InputFile) -> bool:
        first = next((text for text in file.head if text.strip()), "")
        # A table may well start with a title such as "Unit/Sensor".
        is_likely = file.suffix == ".txt" and first.startswith("UNIT/")
        return is_likely or (bool(_UNIT.match(first)) and first.count("/") >= 3)

    def read(self, file: InputFile) -> Iterator[Batch]:
        report = _Report(file.findings)
        for lines in file.lines(memory=r"(?i)^\W*UNIT\s*/"):
            for line, text in lines.iter_rows():
                report.read_line(line, text)
            yield from report.rows.take()
        report.finish_record()
        yield from report.rows.take()
        warn_of_passed_over(file.findings, "Lines that are no records", report.ignored)


class _Report:
    """A record is read only when the next begins, since further lines may continue it."""

    def __init__(self, findings: Findings) -> None:
        self.rows = RowBatches()
        self.ignored: Counter[str] = Counter()
        self._findings = findings
        self._unit: tuple[str, datetime] | None = None
        self._pending: NisidaRecord | None = None

    def read_line(self, line: int, text: str) -> None:
        if text.lstrip().startswith("//"):
            self._continue(line, text)
        elif _TIMED.match(text):
            self.finish_record()
            self._pending = NisidaRecord(line, text, self._findings)
        elif _UNIT.match(text):
            self.finish_record()
            self._unit = _unit(NisidaRecord(line, text, self._findings))
        elif text.strip() and text.strip("/ \t").upper() not in _SECTIONS:
            word = re.match("[A-Z]{1,4}(?=/)", text)
            self.ignored[word[0] if word else "other"] += 1

    def finish_record(self) -> None:
        record, self._pending = self._pending, None
        if record and not self._unit:
            raise FileError("No UNIT line comes before it.", rule="header", line=record.line)
        if record and self._unit and record.has_at_least(2, "a record"):
            for kind, row in _Reading(record, *self._unit).rows():
                self.rows.add(kind, **row)

    def _continue(self, line: int, text: str) -> None:
        if self._pending and "".join(self._pending.cells[1:2]).upper() in _KINDS:
            start = text.index("//") + 2
            self._pending.continuations.append((line, start, text[start:]))
        else:
            message = "The line continues a text, but the record before it has no text or remarks."
            self._findings.error(message, rule="continuation", line=line)


def _unit(record: NisidaRecord) -> tuple[str, datetime]:
    """The platform and the start of the month."""

    def first_day(text: str) -> datetime:
        month = _MONTHS.get(text[:3].upper())
        return datetime.strptime(f"{month} {text[3:]}", "%m %y").replace(tzinfo=UTC)

    if record.has_at_least(4, "a UNIT line"):
        platform = record.name(1, "platform", required=True)
        month = record.read(2, "month", first_day, "time", "a month such as OCT03", required=True)
        if platform and month:
            return platform, month
    message = "Nothing after this UNIT line can be read. Its form is UNIT/name/MONYY/kind/."
    raise FileError(message, rule="header", line=record.line)


class _Reading:
    """The rows that one record makes."""

    def __init__(self, record: NisidaRecord, platform: str, month: datetime) -> None:
        self._record = record
        self._month = month
        self._code = record.cells[1].upper()
        self._width, self._label = _KINDS.get(self._code, (7, ""))
        self._rows: list[tuple[Kind, dict[str, object]]] = []
        expected = f"a day and time of {month:%B %Y} of the form DDHHMMZ"
        self._time = record.read(0, "time", self._day_and_time, "time", expected, required=True)
        self._stamp = {"line": record.line, "time": self._time, "platform": platform}

    def rows(self) -> list[tuple[Kind, dict[str, object]]]:
        record, code = self._record, self._code
        if code.isalpha() and code not in _KINDS:
            message = f"{code[:80]!r} is neither a latitude nor one of {', '.join(_KINDS)}"
            record.error(message, "code", "kind")
        elif record.has_at_least(self._width, f"a {code} record" if code in _KINDS else "a state"):
            match code:
                case "NAR" | "COC":
                    record.read(1, "comment type", lambda _: self._label, "code", "")
                    self._comment(2)
                case "ENV":
                    self._comment(1)
                case "DET" | "ATT":
                    self._engagement()
                case "DIP" | "SSQ":
                    self._point(**record.position(5), remarks=record.text_from(7, "remarks"))
                    self._comment(1)
                case "SEN" | "EXP":
                    self._activation()
                case _:
                    self._state()
        return self._rows if record.is_sound else []

    def _add(self, of_kind: Kind, /, **columns: object) -> None:
        self._rows.append((of_kind, self._stamp | columns))

    def _state(self) -> None:
        record = self._record
        self._add(
            "states",
            **record.position(1),
            sensor=record.code(3, "position source", _SOURCES, required=False),
            course_deg=record.angle(4, "course"),
            speed_m_s=record.number(5, "speed", KNOT_M_S, " m/s"),
            elevation_m=record.number(6, "depth", -1, " m"),
        )

    def _comment(self, column: int) -> None:
        text = self._record.text_from(column, "text")
        if not text:
            self._record.error("The record has no text.", "text", "text")
        self._add("comments", comment_type=self._label, text=text)

    def _engagement(self) -> None:
        record = self._record
        bearing = record.angle(3, "bearing", required=True)
        range_m = record.number(4, "range", NAUTICAL_MILE_M, " m", required=True)
        own, remarks = record.position(6, required=True), record.text_from(9, "remarks")
        source = record.code(8, "position source", _SOURCES, required=False)
        self._add("states", **own, sensor=source)
        if self._code == "DET":
            self._add(
                "contacts",
                sensor=record.code(2, "sensor", _SENSORS, required=False),
                bearing_deg=bearing,
                range_m=range_m,
                track_number=record.name(5, "track number"),
                remarks=remarks,
            )
        else:
            self._comment(1)
        if record.is_sound:
            from geographiclib.geodesic import Geodesic

            end = Geodesic.WGS84.Direct(own["latitude"], own["longitude"], bearing, range_m)
            self._point(end["lat2"], end["lon2"], remarks=remarks)

    def _point(self, latitude: float | None, longitude: float | None, remarks: str | None) -> None:
        if latitude is not None and longitude is not None:
            self._add(
                "geometries",
                start_time=self._time,
                end_time=self._time,
                latitude=latitude,
                longitude=longitude,
                wkt=f"POINT ({longitude:.9f} {latitude:.9f})",
                category="Tactical",
                kind=self._label,
                remarks=remarks,
            )

    def _activation(self) -> None:
        record, expected = self._record, "a time of the form HH:MM"
        if not record.gives(3, 4):
            record.error("The record gives neither a start nor an end time.", "time", "time")
        start = record.read(3, "start time", self._on_same_day, "time", expected)
        end = record.read(4, "end time", self._on_same_day, "time", expected)
        if start and end and self._time and end < start:
            # Across midnight. The time that is nearer to the record's is the one on its day.
            if abs(self._time - end) < abs(self._time - start):
                start -= timedelta(days=1)
            else:
                end += timedelta(days=1)
        self._add(
            "activations",
            sensor=record.code(2, "sensor", _SENSORS, required=True)
            if self._code == "SEN"
            else record.name(2, "mast", required=True),
            start_time=start,
            end_time=end,
            remarks=record.text_from(5, "remarks"),
        )

    def _day_and_time(self, text: str) -> datetime | None:
        if not (match := _TIME.fullmatch(text)):
            return None
        return self._month.replace(day=int(match[1]), hour=int(match[2]), minute=int(match[3]))

    def _on_same_day(self, text: str) -> datetime | None:
        if not (match := _CLOCK.fullmatch(text)):
            return None
        return (self._time or self._month).replace(hour=int(match[1]), minute=int(match[2]))

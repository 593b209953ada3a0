"""Solinst Levelogger XLE: a header for each channel, then a `Log` element for each time."""

import re
from collections.abc import Iterator

import polars as pl

from forebay.names import as_it_reads
from forebay.records import NAME
from forebay.sdk import Batch, ColumnImporter, Field, FileError, InputFile, cell, fields
from forebay_parser.importers.series.missing_values import or_missing
from forebay_parser.importers.series.record_texts import RecordTimes, as_rows
from forebay_parser.importers.xml_stream import Place, XmlStream, root_element

_CHANNEL_HEADER = re.compile(r"(ch\d+)_data_header")
_LOCATION = ("instrument_info_data_header", "location")
_CELL = {"record": pl.Int64, "name": pl.String, "text": pl.String, "line": pl.Int32}
_CLOCK_PARTS = ("date", "time", "ms")
_MILLISECONDS = Field(
    "ms",
    (2,),
    pl.when(cell(2).str.contains("^[0-9]{1,3}$")).then(cell(2).cast(pl.Int64, strict=False)),
    "time",
    "is not a number of milliseconds from 0 to 999",
).optional("")


class SolinstXle(ColumnImporter):
    name = "XLE"

    def claims(self, file: InputFile) -> bool:
        return file.suffix == ".xle" or root_element(file) == "Body_xle"

    def read(self, file: InputFile) -> Iterator[Batch]:
        logs = _Logs(XmlStream(file, depend_on_earlier=True))
        times = RecordTimes(file, lambda: _clocks_ahead(file))
        has_readings = False
        for records, cells in logs.frames():
            batch = _readings(file, logs, times, records, cells)
            has_readings |= bool(batch.rows.height)
            yield batch
        logs.mark_names()
        if not has_readings:
            file.findings.warn("The file holds no readings.", rule="empty")


class _Logs:
    """Walks the file. Names are in lower case, since their spelling varies with the version."""

    def __init__(self, stream: XmlStream) -> None:
        self.stream = stream
        #: The texts outside `Data`, by the names of their parents and their own.
        self.names: dict[tuple[str, str], str] = {}
        #: While tracing, where those start, and the children of the last frame's records.
        self.places: dict[tuple[str | int, str], Place] = {}

    def frames(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Each block's records, with the texts of their clocks, and the cells of their channels."""
        # The handlers run for every element, so what they use most is in local variables.
        stream, parser, texts = self.stream, self.stream.parser, self.stream.texts
        path: list[str] = []
        values: list[object] = []
        record = line = finished = 0
        in_log = False

        def start(name: str, attributes: dict[str, str]) -> None:
            nonlocal record, line, in_log
            path.append(name := name.lower())
            texts.clear()
            line = parser.CurrentLineNumber
            if len(path) == 3 and name == "log":
                record, in_log = record + 1, True
                values.extend((record, "", "", line))
            elif len(path) == 1 and name != "body_xle":
                raise stream.fault(f"The root element is {name[:40]!r}, not 'Body_xle'.", "xml")
            elif name == "log":
                raise stream.fault("A Log must stand directly in Data.", "xml")
            elif len(path) > 4:
                stream.check_depth(len(path))
            elif stream.trace and len(path) > 2 and not (in_log and stream.is_far):
                self.places[record if in_log else path[1], name] = stream.place()

        def end(_: str) -> None:
            nonlocal in_log, finished
            name = path.pop()
            if in_log and len(path) == 3:
                values.extend((record, name, "".join(texts), line))
            elif in_log and len(path) == 2:
                in_log, finished = False, len(values)
            elif len(path) == 2 and name in ("identification", "unit", "location"):
                self.names[path[1], name] = as_it_reads("".join(texts))

        for _ in stream.blocks(start, end):
            if in_log and len(values) - finished > 100_000:
                raise stream.fault("A Log has over 25,000 elements.", "limit")
            if finished and not stream.is_far:
                columns = [values[column : finished : len(_CELL)] for column in range(len(_CELL))]
                yield _apart(pl.DataFrame(columns, schema=_CELL, orient="col"))
            del values[:finished]
            finished = 0

    def channels(self) -> pl.DataFrame:
        """The `variable` and `unit` of each channel's `name`."""
        found = (_CHANNEL_HEADER.fullmatch(parent) for parent, _ in self.names)
        rows = [
            (name, *(self.names.get((parent, key)) or None for key in ("identification", "unit")))
            for parent, name in {match[0]: match[1] for match in found if match}.items()
        ]
        schema = dict.fromkeys(("name", "variable", "unit"), pl.String)
        variable = pl.coalesce("variable", "name")
        told_apart = pl.when(variable.is_duplicated()).then(variable + " " + pl.col("name"))
        return pl.DataFrame(rows, schema, orient="row").with_columns(
            pl.col("unit").cast(NAME), variable=told_apart.otherwise(variable).cast(NAME)
        )

    def mark_names(self) -> None:
        for key, text in self.names.items():
            if key in self.places and (key == _LOCATION or _CHANNEL_HEADER.fullmatch(key[0])):
                field = "variable" if key[1] == "identification" else key[1]
                self.stream.mark_text(self.places.pop(key), field, text)

    def mark(self, record: int, name: str, field: str, value: object) -> None:
        if place := self.places.pop((record, name), None):
            self.stream.mark_text(place, field, value)


def _apart(cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    name = pl.col("name")
    records = cells.filter(name == "").select("record", "line", series=pl.lit(""))
    for part in _CLOCK_PARTS:
        texts = cells.filter(name == part).select("record", pl.col("text").alias(part), at="line")
        records = records.join(texts.unique("record"), "record", "left", maintain_order="left")
        records = records.with_columns(line=pl.coalesce("at", "line") if part == "date" else "line")
        records = records.drop("at")
    return records, cells.filter(~name.is_in(["", *_CLOCK_PARTS]))


def _clocks_ahead(file: InputFile) -> Iterator[pl.DataFrame]:
    return (records for records, _ in _Logs(XmlStream(file, looks_ahead=True)).frames())


def _readings(
    file: InputFile, logs: _Logs, times: RecordTimes, records: pl.DataFrame, cells: pl.DataFrame
) -> Batch:
    rows = as_rows(records, file.findings, *_CLOCK_PARTS)
    clocks = rows.read(time=times.field(records), ms=_MILLISECONDS).select(
        record=records["record"],
        time=pl.col("time") + pl.duration(milliseconds=pl.col("ms").fill_null(0)),
    )
    cells = cells.join(logs.channels(), "name", "left", maintain_order="left")
    if cells["variable"].has_nulls():
        name, line = cells.filter(pl.col("variable").is_null()).select("name", "line").row(0)
        message = f"No header before this line says what {name[:40]!r} measures."
        raise FileError(message, rule="header", line=line)
    # The software writes the decimal mark of its computer's locale, and never groups digits.
    cells = cells.with_columns(pl.col("text").str.replace(",", ".", literal=True))
    rows = as_rows(cells, file.findings, "text")
    values = rows.read(value=or_missing(fields.number("value", 0), (), rows, file))
    file.declared.missing += values["value"].null_count()
    readings = (
        cells.with_columns(
            values["value"], location=pl.lit(logs.names.get(_LOCATION) or None, NAME)
        )
        .join(clocks, "record", "left", maintain_order="left")
        .drop_nulls(["time", "value"])
    )
    if logs.stream.trace:
        logs.mark_names()
        for reading in readings.iter_rows(named=True):
            shown = f"{reading['value']:.12g} {reading['unit'] or ''}".rstrip()
            logs.mark(reading["record"], reading["name"], reading["variable"], shown)
            for part in _CLOCK_PARTS:
                logs.mark(reading["record"], part, "time", reading["time"])
    return Batch("readings", readings.drop("record", "name", "text"))

"""Kisters' ZRXP: blocks of `#` keyword lines, each followed by the rows of one series."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple

import polars as pl

from forebay.findings import Findings
from forebay.sdk import (
    WHITESPACE,
    Batch,
    ColumnImporter,
    Field,
    FileError,
    InputFile,
    Rows,
    fields,
    text_sheet,
)
from forebay_parser.importers.series.blocks import BlockFile, Part, Stamp
from forebay_parser.importers.series.missing_values import or_missing
from forebay_parser.importers.series.zones import unambiguous_zone

_NAMING = ("ZRXPVERSION", "SANR", "SNAME", "REXCHANGE", "TSPATH")
_KEYWORDS = (*_NAMING, "TSNAME", "CNAME", "CNR", "CUNIT", "RINVAL", "TZ", "LAYOUT")
_VALUE = r"(?:[^|;]++|\|(?!\*\|)|;(?!\*;))*+"
_ENTRY = re.compile(rf"(?:^\s*#|\|\*\||;\*;)\s*({'|'.join(_KEYWORDS)})({_VALUE})", re.I)
_SIGNATURE = re.compile(r"(?i)\s*#(ZRXPVERSION|REXCHANGE|.*(\|\*\||;\*;))")
_FIXED_ZONES = {"MEZ": "+01:00", "MESZ": "+02:00", "UTC0": "UTC", "GMT0": "UTC"}
_STATUSES = ("status", "primary_status")
_READ = ("timestamp", "value", "forecast", "member", "remark", *_STATUSES)


class _Shape(NamedTuple):
    layout: tuple[str, ...]
    zone: str | None
    invalid: str


@dataclass(frozen=True)
class _Block:
    shape: _Shape
    location: str | None
    variable: str | None
    qualifiers: str | None
    unit: str | None


class Zrxp(ColumnImporter):
    name = "ZRXP"

    def claims(self, file: InputFile) -> bool:
        return any(_SIGNATURE.match(line) and _ENTRY.search(line) for line in file.head[:200])

    def read(self, file: InputFile) -> Iterator[Batch]:
        sheet = text_sheet(file, WHITESPACE)
        self._file = file
        self._blocks = BlockFile(sheet, r"^\s*#", r"^\s*[0-9]{8}", partial(_Header, file))
        self._passed_over: set[str] = set()
        yield from self._blocks.readings(self._readings)
        if self._passed_over:
            message = f"Nothing was taken from {', '.join(sorted(self._passed_over))}."
            file.findings.warn(message, rule="ignored")

    def _readings(self, part: Part[_Block]) -> Iterator[pl.DataFrame]:
        layout, zone, invalid = part.blocks[0].shape
        at = {name: column for column, name in enumerate(layout)}
        needed = max(at.get(name, 0) for name in ("timestamp", "value", "forecast", "member")) + 1
        part = part.with_rows(rows := part.rows.at_least(needed, "the layout"))
        if not rows:
            return
        self._note_unread(rows, layout)
        number = fields.number("value", at["value"])
        wanted = {"value": or_missing(number, [invalid], rows, self._file)}
        if "member" in at:
            wanted["member"] = fields.name("member", at["member"])
        if status := next((name for name in _STATUSES if name in at), None):
            wanted["source_flag"] = _optional(fields.text("status", at[status]))
        if "remark" in at:
            wanted["remarks"] = _remark(rows, at["remark"], is_last=layout[-1] == "remark")
        readings = rows.read(**wanted)

        series = tuple(at[name] for name in ("timestamp", "member") if name in at)
        stamps = {"time": Stamp("time", (at["timestamp"],), zone)}
        if "forecast" in at:
            stamps = {
                "time": Stamp("time", (at["forecast"],), zone, series),
                "forecast_time": Stamp("forecast time", (at["timestamp"],), zone),
            }
        for key, stamp in stamps.items():
            times = self._blocks.times(part, _with_pattern(stamp, rows))
            rows.mark(stamp.field, stamp.columns, times)
            sound = readings["sound"] & times.is_not_null()
            readings = readings.with_columns(times.alias(key), sound)
        yield readings.with_columns(
            location=part.names(lambda block: block.location),
            variable=part.names(lambda block: block.variable),
            qualifiers=part.names(lambda block: block.qualifiers),
            unit=part.names(lambda block: block.unit),
        )

    def _note_unread(self, rows: Rows, layout: tuple[str, ...]) -> None:
        self._passed_over |= {f"the field {name!r}" for name in layout if name not in _READ}
        if layout[-1] != "remark" and (rows.frame["cells"].list.len() > len(layout)).any():
            self._passed_over.add("the fields beyond those of LAYOUT")


def _with_pattern(stamp: Stamp, rows: Rows) -> Stamp:
    """Stamps of the usual length are read several times faster by their pattern."""
    is_usual = rows.frame.select((rows.text(*stamp.columns).str.len_bytes() == 14).all()).item()
    return stamp._replace(pattern="%Y%m%d%H%M%S") if is_usual else stamp


def _optional(field: Field) -> Field:
    """A row may end before the field."""
    return replace(field, missing=pl.lit(True))


def _remark(rows: Rows, column: int, *, is_last: bool) -> Field:
    field = (
        fields.rest_of_line("remark", column, rows) if is_last else fields.text("remark", column)
    )
    text = field.value.str.strip_chars('"')
    return _optional(replace(field, value=pl.when(text != "").then(text)))


def _entries_of(text: str) -> dict[str, tuple[str, int]]:
    """By keyword, its text and where on the line that starts."""
    return {match[1].upper(): (match[2], match.start(2)) for match in _ENTRY.finditer(text)}


def _names_of(layout: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in layout.strip("()").lower().split(","))


def _zone_of(text: str) -> str | None:
    return _FIXED_ZONES.get(text.upper()) or unambiguous_zone(text)


class _Header:
    def __init__(self, file: InputFile, findings: Findings) -> None:
        self._file, self._findings = file, findings
        self._entries: dict[str, tuple[str, int]] = {}
        self._lines: dict[str, int] = {}
        self._opening: set[str] = set()
        # Block after block says much the same.
        self._entries_of = lru_cache(_entries_of)
        self._names_of, self._zone_of = lru_cache(_names_of), lru_cache(_zone_of)

    def add(self, line: int, text: str) -> None:
        if text.lstrip().startswith("##"):
            return
        found = self._entries_of(text)
        # A block may have no rows, and must then lend nothing to the next.
        if not self._entries or self._opening & self._entries.keys() & found.keys():
            self._entries, self._opening = {}, {*_NAMING, *found}
        self._entries |= found
        self._lines |= dict.fromkeys(found, line)

    def block(self) -> _Block | None:
        if not self._entries:
            return None
        # A path is /site/station/parameter/series.
        path = self._text("TSPATH").strip("/").split("/")
        _, station, parameter, series = path if len(path) == 4 else [""] * 4
        exchange = self._text("REXCHANGE")
        location = self._used("location", "SANR") or station or self._used("location", "SNAME")
        variable = self._used("variable", "CNAME") or parameter or self._used("variable", "CNR")
        # A station often has several series of one parameter, such as readings and daily means.
        qualifiers = series or self._used("qualifiers", "TSNAME")
        if location and variable and not qualifiers:
            qualifiers = self._used("qualifiers", "REXCHANGE")
        elif exchange and not (location and variable):
            self._used("series", "REXCHANGE")
        shape = _Shape(self._layout(), self._zone(), self._used("missing", "RINVAL") or "-777")
        names = (
            location or exchange,
            variable or exchange,
            qualifiers,
            self._used("unit", "CUNIT"),
        )
        self._entries = {}
        return _Block(shape, *(name or None for name in names))

    def _text(self, keyword: str) -> str:
        return self._entries[keyword][0].strip() if keyword in self._entries else ""

    def _used(self, field: str, keyword: str) -> str:
        """The keyword's text, noted for the highlighted source."""
        if (text := self._text(keyword)) and self._findings.trace:
            raw, start = self._entries[keyword]
            self._findings.trace.mark(self._lines[keyword], start, raw.rstrip(), field, text)
        return text

    def _layout(self) -> tuple[str, ...]:
        layout = self._names_of(self._used("layout", "LAYOUT") or "timestamp,value")
        if "timestamp" not in layout or "value" not in layout:
            message = "LAYOUT must list 'timestamp' and 'value', as in LAYOUT(timestamp,value)."
            raise FileError(message, rule="header", line=self._lines["LAYOUT"])
        return layout

    def _zone(self) -> str | None:
        text = self._used("time zone", "TZ")
        zone = self._zone_of(text)
        if text and not zone:
            question = (
                f"Which time zone does {text[:40]!r} stand for? Give a name such as Europe/Berlin "
                "if its clock follows daylight saving, or an offset such as +01:00 if not."
            )
            return self._file.require("timezone", question, "+01:00" if text == "CET" else "UTC")
        return zone

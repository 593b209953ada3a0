"""WECDIS logs: own-ship states from several sources, contacts and bearing solutions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import polars as pl

from forebay.findings import Findings
from forebay.records import NAME
from forebay.sdk import Batch, ColumnImporter, Field, InputFile, Rows, cell, compact_time, fields
from forebay.units import FOOT_M, KNOT_M_S
from forebay_parser.importers.tracks.packed_positions import packed_position
from forebay_parser.importers.tracks.posl_messages import (
    HEADING,
    POSITION,
    TIME_FIELD,
    Memory,
    as_batch,
    having,
    is_wecdis,
    messages_by_type,
    read_message,
)
from forebay_parser.importers.tracks.tally import Tally

_NUMBERED = re.compile("(HDG|VEL|POS)([0-9]?)")
_MOTION = ("heading_deg", "course_deg", "speed_m_s")
_SHIP_NAMED = r'\$POSL[ "]*,[ "]*VNM[ "]*,[ "]*[^ ",*]'


def _knots(column: int) -> Field:
    return fields.number("speed", column).times(KNOT_M_S).optional("")


def _depth() -> Field:
    plain = fields.number("depth", 2).optional("")
    metres = pl.when(cell(3).str.to_uppercase() == "FT").then(FOOT_M).otherwise(1.0)
    return replace(plain, columns=(2, 3), value=plain.value * metres).times(-1)


def _solution(width: int) -> dict[str, Field]:
    """The position and the label are counted from the end of the line."""
    label = width - 1
    number = pl.concat_str(cell(4), cell(label), separator="_")
    return {
        "time": compact_time(5, 6),
        "bearing_deg": fields.angle("bearing", 7).optional(""),
        "orientation_deg": fields.angle("course", 9).optional(""),
        **packed_position(width - 11),
        "track_number": Field("track number", (4, label), number, "text", "is empty"),
    }


_SETTERS = {
    "VNM": {"platform": fields.name("platform", 2).optional("")},
    "DZA": {"time": TIME_FIELD},
}
_DEPTH = _depth()
_DEPTH_WITHOUT_UNIT = fields.number("depth", 2).times(-1).optional("")
_VELOCITY = {"course_deg": fields.angle("course", 3).optional(""), "speed_m_s": _knots(4)}
_COMPOSITE_POSITION = {
    **POSITION,
    "heading_deg": fields.angle("heading", 7).optional(""),
    "speed_m_s": _knots(8),
}
_CONTACT = {
    "track_number": fields.text("track number", 5),
    "speed_m_s": _knots(6),
    "time": compact_time(9, 10),
    "sensor": fields.name("sensor", 11).optional(""),
    **packed_position(15),
}
_SOLUTIONS = {width: _solution(width) for width in (21, 22)}


class Wecdis(ColumnImporter):
    name = "WECDIS"
    privacy = "Private"
    # A line is marked with its own value, not with what it is later joined to.
    independent_lines = True

    def claims(self, file: InputFile) -> bool:
        return is_wecdis(file)

    def read(self, file: InputFile) -> Iterator[Batch]:
        log = _Log(file)
        for lines in file.lines():
            yield from log.read(lines)
        log.passed.warn(file.findings)


class _Log:
    def __init__(self, file: InputFile) -> None:
        self.passed = Tally("Lines")
        self._file = file
        self._memory = Memory()

    def read(self, lines: pl.DataFrame) -> Iterator[Batch]:
        positions: list[tuple[pl.DataFrame, str | None]] = []
        contacts: list[pl.DataFrame] = []
        for kind, rows in messages_by_type(lines, self._file.findings):
            numbered = _NUMBERED.fullmatch(kind)
            family, source = (numbered[1], numbered[2] or "1") if numbered else (kind, "")
            if family == "POS":
                positions.append((read_message(rows, kind, **POSITION), source))
            elif family == "CPOS":
                positions.append((read_message(rows, kind, **_COMPOSITE_POSITION), None))
            elif family == "CONTACT":
                contacts.append(read_message(rows, kind, **_CONTACT))
            elif family == "TMA":
                contacts.extend(self._solutions(rows))
            else:
                self._note(family, source, rows)
        if positions:
            yield from self._states([self._with_motion(*each) for each in positions])
        if contacts:
            yield from as_batch("contacts", self._in_order_with(contacts, "platform"))
        self._memory.end_chunk()

    def _note(self, family: str, source: str, rows: Rows) -> None:
        note = self._memory.note
        if family in _SETTERS:
            note(read_message(rows, family, **_SETTERS[family]))
        elif family == "HDG":
            note(read_message(rows, family, heading_deg=HEADING), source)
        elif family == "VEL":
            moving = rows.where(rows.text(4).ne_missing(""))
            self.passed.add("VEL without a speed over ground", len(rows) - len(moving))
            note(read_message(moving, family, **_VELOCITY), source)
        elif family == "PDS":
            has_unit = rows.text(3).is_not_null()
            for depth, condition in ((_DEPTH, has_unit), (_DEPTH_WITHOUT_UNIT, ~has_unit)):
                if some := rows.where(condition):
                    note(read_message(some, family, elevation_m=depth))
        else:
            self.passed.add(family, len(rows))

    def _solutions(self, rows: Rows) -> Iterator[pl.DataFrame]:
        bearings = rows.where(rows.text(2).fill_null("BRG") == "BRG")
        self.passed.add("TMA other than BRG", len(rows) - len(bearings))
        width = pl.col("cells").list.len()
        rows.findings.errors(
            bearings.frame.filter(~width.is_in(list(_SOLUTIONS))),
            pl.format("The line has {} fields, but a TMA message has 21 or 22.", width),
            rule="fields",
        )
        for count, solution in _SOLUTIONS.items():
            if some := bearings.where(width == count):
                yield read_message(some, "TMA", **solution)

    def _with_motion(self, positions: pl.DataFrame, source: str | None) -> pl.DataFrame:
        """What a source has not given comes from source 1. `CPOS` has no source but itself."""
        if source is None:
            return positions
        return positions.with_columns(
            pl.coalesce(self._memory.recall(name + each, positions) for each in (source, "1"))
            .cast(pl.Float64)
            .alias(name)
            for name in _MOTION
        )

    def _states(self, positions: list[pl.DataFrame]) -> Iterator[Batch]:
        states = self._in_order_with(positions, "time", "platform", "elevation_m")
        return as_batch("states", having(states, "time", "DZA", self.passed))

    def _in_order_with(self, parts: list[pl.DataFrame], *remembered: str) -> pl.DataFrame:
        rows = pl.concat(parts, how="diagonal").sort("line")
        rows = rows.with_columns(self._memory.recall(name, rows).alias(name) for name in remembered)
        if rows["platform"].has_nulls() and self._first_ship:
            return rows.with_columns(pl.col("platform").cast(NAME).fill_null(self._first_ship))
        return rows

    @cached_property
    def _first_ship(self) -> str | None:
        """The lines above the first name are that ship's too. Without one, a setting names it."""
        for lines in () if self._file.findings.trace else self._file.lines():
            naming = lines.filter(pl.col("text").str.contains(_SHIP_NAMED)).head(1)
            for kind, rows in messages_by_type(naming, Findings()):
                return next(iter(read_message(rows, kind, **_SETTERS["VNM"])["platform"]), None)
        return None

"""Debrief's Replay files (REP and DSF): states, sensor contacts and narrative comments."""

import re
from collections import Counter
from collections.abc import Iterator

import polars as pl

from forebay.findings import Findings
from forebay.sdk import (
    Batch,
    ColumnImporter,
    Field,
    InputFile,
    Rows,
    cell,
    compact_time,
    fields,
    split_words,
)
from forebay.units import KNOT_M_S, YARD_M
from forebay_parser.importers.tracks.joined_lines import report_joined
from forebay_parser.importers.tracks.passed_over import warn_of_passed_over

_TEXT = pl.col("text")
_CONTACT_TAGS = (";SENSOR:", ";SENSOR2:")
_COMMENT_TAGS = (";NARRATIVE:", ";NARRATIVE2:")
_STAMP = r"[0-9]{6,8}\s+[0-9]{6}[.0-9]*\s"
_POSITION = r"(?:\s+[.0-9]+){3}\s+[NS](?:\s+[.0-9]+){3}\s+[EW]\s"
_RECORD = re.compile(
    rf";(?:SENSOR|NARRATIVE)2?:\s+{_STAMP}"
    rf'|\s*{_STAMP}\s*(?:"[^"]*"|\S+)\s+\S+{_POSITION}'
)

_STATE = {
    "time": compact_time(0, 1),
    "platform": fields.quotable_name("platform", 2),
    "_symbol": fields.matching(
        "symbol", 3, r"(?:[^\[]{2}|[^\[]{5})(?:\[[^\[]*\])?", "a symbol code of 2 or 5 characters"
    ),
    "latitude": fields.latitude(4),
    "longitude": fields.longitude(8),
    "heading_deg": fields.angle("heading", 12).optional("NULL"),
    "speed_m_s": fields.number("speed", 13).times(KNOT_M_S).optional("NULL"),
    "elevation_m": fields.number("depth", 14).times(-1).optional("NaN"),
}


def _name_or_null(field: str, column: int) -> Field:
    return fields.unknown_where(fields.quotable_name(field, column), cell(column) == "NULL")


_ANNOTATION = {"time": compact_time(1, 2), "platform": _name_or_null("platform", 3)}


class _Rep(ColumnImporter):
    validation = "enhanced"
    independent_lines = True

    def claims(self, file: InputFile) -> bool:
        if file.suffix in (".rep", ".dsf"):
            return True
        # Editors and mail programs add `.txt`. But a plug-in may be there for lines like these.
        self.gives_way = True
        return any(map(_RECORD.match, file.head[:20]))


class RepStates(_Rep):
    name = "REP"

    def read(self, file: InputFile) -> Iterator[Batch]:
        is_read = _starts_with(_CONTACT_TAGS + _COMMENT_TAGS)

        def states(lines: pl.DataFrame, findings: Findings) -> tuple[list[Batch], Counter[str]]:
            passed: Counter[str] = Counter()
            is_annotation = lines["text"].str.starts_with(";")
            if is_annotation.any():
                others = lines.filter(is_annotation, ~is_read, ~_TEXT.str.starts_with(";;"))
                passed.update(others["text"].str.extract(r"^(;[A-Za-z_]{0,30}\d?)"))
                lines = lines.filter(~is_annotation)
            rows = split_words(lines, findings).at_least(15, "a state")
            if (rows.frame["cells"].list.len() >= 2 * 15 - 1).any():
                report_joined(lines.filter(_TEXT.str.count_matches(_POSITION) > 1), findings)
            return [rows.batch("states", **_STATE)] if rows else [], passed

        ignored: Counter[str] = Counter()
        for batches, passed in file.each_chunk(states):
            ignored += passed
            yield from batches
        warn_of_passed_over(file.findings, "Annotation lines", ignored)


class RepContacts(_Rep):
    name = "REP contacts"

    def read(self, file: InputFile) -> Iterator[Batch]:
        if file.may_contain(";SENSOR"):
            for lines in file.lines():
                yield from _in_file_order(list(self._contacts(file, lines)))

    def _contacts(self, file: InputFile, lines: pl.DataFrame) -> Iterator[Batch]:
        for tag in _CONTACT_TAGS:
            tagged = _tagged(file, lines, tag)
            no_origin = tagged.text(5).str.to_uppercase().fill_null("NULL") == "NULL"
            for has_origin in (False, True):
                contact = _contact(has_origin, is_extended=tag == ";SENSOR2:")
                rows = tagged.where(no_origin != has_origin)
                if rows := rows.at_least(contact["sensor"].columns[0] + 1, f"this {tag} line"):
                    yield rows.batch("contacts", **contact)


class RepComments(_Rep):
    name = "REP comments"

    def claims(self, file: InputFile) -> bool:
        return super().claims(file) and (file.suffix != ".dsf" or file.may_contain(";NARRATIVE"))

    def read(self, file: InputFile) -> Iterator[Batch]:
        if file.may_contain(";NARRATIVE"):
            for lines in file.lines():
                yield from _in_file_order(list(self._comments(file, lines)))

    def _comments(self, file: InputFile, lines: pl.DataFrame) -> Iterator[Batch]:
        if rows := _tagged(file, lines, ";NARRATIVE:").at_least(5, "a ;NARRATIVE: line"):
            yield rows.batch("comments", **_ANNOTATION, text=fields.rest_of_line("text", 4, rows))
        if rows := _tagged(file, lines, ";NARRATIVE2:").at_least(6, "a ;NARRATIVE2: line"):
            yield rows.batch(
                "comments",
                **_ANNOTATION,
                comment_type=fields.text("comment type", 4),
                text=fields.rest_of_line("text", 5, rows),
            )


def _contact(has_origin: bool, is_extended: bool) -> dict[str, Field]:
    """The origin is one column or eight, and moves all that follows it."""
    column = 13 if has_origin else 6
    measured = {"bearing_deg": fields.angle("bearing", column)}
    if is_extended:
        measured["ambiguous_bearing_deg"] = fields.angle("ambiguous bearing", column + 1)
        measured["frequency_hz"] = fields.number("frequency", column + 2)
        column += 2
    measured["range_m"] = fields.number("range", column + 1).times(YARD_M)
    origin = {"latitude": fields.latitude(5), "longitude": fields.longitude(9)}
    return {
        **_ANNOTATION,
        **(origin if has_origin else {}),
        **{key: field.optional("NULL") for key, field in measured.items()},
        "sensor": _name_or_null("sensor", column + 2),
    }


def _starts_with(tags: tuple[str, ...]) -> pl.Expr:
    return pl.any_horizontal(_TEXT.str.starts_with(tag) for tag in tags)


def _tagged(file: InputFile, lines: pl.DataFrame, tag: str) -> Rows:
    return split_words(lines.filter(_TEXT.str.starts_with(tag)), file.findings)


def _in_file_order(batches: list[Batch]) -> Iterator[Batch]:
    if batches:
        rows = pl.concat((batch.rows for batch in batches), how="diagonal")
        yield Batch(batches[0].kind, rows.sort("line"))

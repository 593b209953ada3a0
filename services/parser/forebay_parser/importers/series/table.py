"""The general reader of timestamped tables, in delimited text or a workbook."""

from collections.abc import Iterator

import polars as pl

from forebay.sdk import (
    Batch,
    ColumnImporter,
    Field,
    FileError,
    InputFile,
    Rows,
    Timestamps,
    ValueColumns,
    fields,
)
from forebay.sdk.codes import LIKELY_CODES, MISSING_WORDS
from forebay.sdk.stray_rows import lines_between
from forebay_parser.importers.series.table_counts import count_pattern
from forebay_parser.importers.series.table_header import Header
from forebay_parser.importers.series.table_keys import LikelyKeys, qualifiers, with_series_columns
from forebay_parser.importers.series.table_layout import Layout, work_out_layout
from forebay_parser.importers.series.table_search import TableSearch
from forebay_parser.importers.series.table_times import words

# That of a TOA5 table that has lost its first line or was saved as a workbook.
_OVERFLOW_CODE = 7999
_QUALITIES = ["good", "doubtful", "bad"]
#: A track has a title of each kind. A station's table may give its position, and a wind speed.
_TRACK_WORDS = (
    {"lat", "latitude"},
    {"lon", "lng", "long", "longitude"},
    {"course", "crs", "cog", "heading", "hdg", "sog", "gnd", "gndspeed", "mmsi"},
)
_TRACK_QUESTION = (
    "The table has positions and a course, but not the titles of any track format. Give 'Table' to"
    " store its columns as readings of a location. If it is a track, mend its titles: the answer"
    " 'Aircraft', 'E-Trac', 'Link-16', 'UKTrackExchange' or 'Forebay CSV' shows which it lacks."
)


class Table(ColumnImporter):
    name = "Table"
    fallback = True

    def __init__(self) -> None:
        self._search: TableSearch | None = None

    def claims(self, file: InputFile) -> bool:
        try:
            self._search = TableSearch(file)
            return bool(self._search.headers)
        except FileError:
            # A broken workbook is better rejected with its fault than left unmatched.
            return True

    def read(self, file: InputFile) -> Iterator[Batch]:
        return (self._search or TableSearch(file)).read_chosen(self._read)

    def _read(self, header: Header) -> Iterator[Batch]:
        file = header.sheet.file
        if _is_like_a_track(header) and not file.setting("format"):
            file.findings.ask("format", _TRACK_QUESTION, self.name)
            return
        layout = with_series_columns(header, work_out_layout(header))
        keys = LikelyKeys(header, layout)
        times = Timestamps(
            layout.body,
            layout.time,
            zone=layout.stated.get("timezone"),
            pattern=count_pattern(header, layout.time),
            series=layout.series,
        )
        is_from_logger = any(row.text(layout.time[0]) == "TS" for row in header.subtitles)
        suspect = (*LIKELY_CODES, _OVERFLOW_CODE) if is_from_logger else LIKELY_CODES
        values = ValueColumns(layout.body, layout.values, missing=MISSING_WORDS, suspect=suspect)
        shared = _shared_fields(layout)
        _mark_header(header, layout)
        filled: set[int] = set()
        for rows in layout.body:
            time = times.field(rows)
            yield _with_quality(values.batch(rows, time=time, **shared))
            keys.note(rows, time)
            filled |= _filled(rows, layout.unused.keys() - filled)

        keys.ask()
        _warn_of_lines_passed_over(header)
        values.warn_of_passed_over({n: layout.unused[n] or f"column {n + 1}" for n in filled})
        if header.sample and not values.reading_count and not file.findings.error_count:
            message = "The table has rows, but no column holds a number to store as a reading."
            raise FileError(message, rule="empty", line=header.sample[0].line)


def _is_like_a_track(header: Header) -> bool:
    found = set(words(" ".join(header.titles.cells)))
    return all(found & kind for kind in _TRACK_WORDS)


def _shared_fields(layout: Layout) -> dict[str, Field]:
    shared = {key: fields.name(key, column).optional("") for key, column in layout.shared.items()}
    if "source_flag" in shared:
        shared["source_flag"] = fields.text("flag", layout.shared["source_flag"])
    if layout.keys:
        shared["qualifiers"] = qualifiers(layout)
    if "location" in layout.stated:
        shared.setdefault("location", fields.constant("location", layout.stated["location"]))
    return shared


def _with_quality(batch: Batch) -> Batch:
    if "source_flag" not in batch.rows:
        return batch
    word = pl.col("source_flag").str.to_lowercase()
    quality = pl.when(word.is_in(_QUALITIES)).then(word)
    return Batch(batch.kind, batch.rows.with_columns(quality=quality))


def _mark_header(header: Header, layout: Layout) -> None:
    for each in layout.values:
        header.sheet.mark(header.titles, each.column, "variable", each.variable)
        for record in (header.titles, *header.subtitles[:1]):
            if each.unit and each.unit in record.text(each.column):
                header.sheet.mark(record, each.column, "unit", each.unit)


def _filled(rows: Rows, columns: set[int]) -> set[int]:
    """Those of the columns that hold any text."""
    if not columns:
        return set()
    holds_text = rows.frame.select((rows.text(column) != "").any() for column in columns).row(0)
    return {column for column, holds in zip(columns, holds_text, strict=True) if holds}


def _warn_of_lines_passed_over(header: Header) -> None:
    for records, place in ((header.preamble, "above"), (header.subtitles[1:], "below")):
        if records:
            first, last = records[0].line, records[-1].line
            lines = lines_between(first, last)
            message = f"No readings were taken from {lines}, {place} the column titles."
            header.sheet.file.findings.warn(message, rule="ignored", line=first)

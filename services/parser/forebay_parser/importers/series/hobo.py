"""Onset's HOBO loggers, as exported by HOBOware and by the phone apps."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from forebay.findings import Findings
from forebay.names import as_it_reads
from forebay.sdk import (
    Batch,
    FileError,
    InputFile,
    Record,
    Rows,
    Sheet,
    Timestamps,
    ValueColumn,
    ValueColumns,
    fields,
)
from forebay.sdk.codes import MISSING_WORDS
from forebay_parser.importers.series.downloads import Opening
from forebay_parser.importers.series.hobo_rain import RainCounter
from forebay_parser.importers.series.signed_table import HEADER_LINES, SignedTable
from forebay_parser.importers.series.zones import unambiguous_zone

_TIME_TITLE = re.compile(
    r"(?i)(date[ -]?time|date|time)(\s*[,(-].*(?:GMT|UTC).*|\s*\(.*\))?|.*[,-] GMT ?[+-][0-9:]+"
)
_ZONE = re.compile(r"(?i)(?:GMT|UTC) ?[+-][0-9:]+|(?<=\()[^()]+(?=\))")
_SERIALS = re.compile(r"\s*\((?=LGR S/N|SEN S/N|LBL|#[0-9]).*\)$", re.I)
_UNIT = re.compile(r"(.+),\s*\((.*)\)|(.+?),\s*(.*)|(.+?)\s*\((.*)\)")
_EVENT = re.compile(
    r"(?i)#|coupler (at|de)tached|host connect(ed)?|stopped|started|end of file|eof"
    r"|button (down|up)|(bad|good) battery"
)
_HUMIDITY = r"(?i)\bRH\b|humid"
# The code is that of a sensor fault. The words come from tools that edited the file.
_MISSING = ("-888.88", "-888.9", *MISSING_WORDS)
_MAX_TITLE_LENGTH = 500
_WIDE_BRACKETS = str.maketrans("\uff08\uff09", "()")


class _Channel(NamedTuple):
    name: str
    unit: str | None
    #: What may tell it from another of its name, best first.
    labels: list[str]


class Hobo(SignedTable):
    name = "HOBO"
    signature = re.compile(
        r"(?i)Plot Title:|\(LGR S/N: |Date Time(,| -) GMT ?[+-][0-9]|^\W*#\W+Date-Time \("
    )
    opening = Opening(("Date", "GMT"), "^(Plot Title|Serial Number):", "^(#|Date|Date[ -]?Time.*)$")

    def fit(self, sheet: Sheet) -> int:
        """Titles hold commas, so commas may seem to part them too. Those of the rows decide."""
        titles = _titles(sheet)
        # The app's workbooks have a sheet of events beside that of readings.
        if not titles or not (sheet.separator or _channels(titles, _time_columns(titles))):
            return 0
        rows = [record for record in sheet.head if record.line > titles.line][:1]
        is_as_wide = all(len(row.cells) >= len(titles.cells) - 1 for row in rows)
        return 1 + 2 * is_as_wide + (sheet.separator != ",")

    def read_download(self, sheet: Sheet) -> Iterator[Batch]:
        if not (titles := _titles(sheet)):
            message = "There is no row of titles with one such as 'Date Time, GMT-08:00'."
            raise FileError(message, rule="header", line=sheet.head[0].line if sheet.head else None)
        file, time = sheet.file, _time_columns(titles)
        sheet = _without_details(sheet, titles)
        body = replace(sheet.body(titles, titles.line + 1), time_column=time[0])
        rain = RainCounter(file, _value_columns(sheet, titles, time))
        columns = rain.columns
        # Only with other separators does HOBOware write the decimal commas of its computer.
        decimal = "point" if sheet.separator == "," else None
        values = ValueColumns(body, columns, missing=_MISSING, decimal=decimal)
        times = Timestamps(body, time, zone=_zone(file, titles.text(time[-1])))
        location = fields.constant("location", _location(sheet, titles))
        for rows in body:
            batch = values.batch(rows, time=times.field(rows), location=location)
            yield _with_humidity_flagged(rain.scaled(batch), columns)
        values.warn_of_passed_over({})


def _titles(sheet: Sheet) -> Record | None:
    records = (record for record in sheet.head[:HEADER_LINES] if len(record.cells) > 1)
    return next(filter(_time_columns, records), None)


def _time_columns(titles: Record) -> tuple[int, ...]:
    cells = enumerate(titles.cells)
    found = [column for column, title in cells if _TIME_TITLE.fullmatch(title[:100])]
    return tuple(sorted(found[:2], key=lambda column: titles.text(column).lower() != "date"))


def _without_details(sheet: Sheet, titles: Record) -> Sheet:
    """HOBOware can print the logger's details, unquoted, to the right of the first rows."""
    width = max(column + 1 for column, title in enumerate(titles.cells) if title)
    first = next((record for record in sheet.head if record.line > titles.line), titles)
    if "details" not in map(str.lower, first.cells[width:]):
        return sheet
    cells = pl.col("cells")
    has_details = cells.list.slice(width).list.join("").str.contains(r"\p{L}")

    def split(first_line: int, findings: Findings) -> Iterator[Rows]:
        for rows in sheet.split(first_line, findings):
            if (rows.frame["cells"].list.len() > width).any():
                kept = pl.when(has_details).then(cells.list.head(width)).otherwise(cells)
                rows = replace(rows, frame=rows.frame.with_columns(kept))
                rows = rows.where(cells.list.join("").str.strip_chars() != "")
            yield rows

    return replace(sheet, split=split)


def _zone(file: InputFile, title: str) -> str | None:
    if not (match := _ZONE.search(title)):
        return None
    question = (
        f"Which time zone does {match[0]!r} stand for? Give a name such as America/Denver if the "
        "times follow daylight saving, or an offset such as -07:00 if not."
    )
    return unambiguous_zone(match[0].replace(" ", "")) or file.require("timezone", question, "UTC")


def _location(sheet: Sheet, titles: Record) -> str | None:
    """The plot title, else the logger's serial number."""
    records = [record for record in sheet.head if record.line <= titles.line]
    for pattern in (r"Plot Title:\s*(\S.*)", r"Serial Number:\s*(\w+)", r"LGR S/N: (\w+)"):
        for record in records:
            # The title may lack its quotes, and then hold the separator.
            text = (sheet.separator or ",").join(record.cells).rstrip(",;\t")
            if match := re.search(pattern, text, re.I):
                sheet.mark(record, 0, "location", match[1] if record is not titles else None)
                return as_it_reads(match[1])
    return None


def _channel(title: str) -> _Channel:
    labels = [
        match[1]
        for key in ("LBL: ([^)]+)", r"SEN S/N: ([\w-]+)", r"LGR S/N: (\w+)")
        if (match := re.search(key, title))
    ]
    title = _SERIALS.sub("", as_it_reads(title.translate(_WIDE_BRACKETS)))
    match = _UNIT.fullmatch(title)
    name, unit = [part for part in match.groups() if part is not None] if match else (title, "")
    return _Channel(name.strip(), unit.strip() or None, [*labels, unit.strip()])


def _channels(titles: Record, time: tuple[int, ...]) -> dict[int, _Channel]:
    return {
        column: channel
        for column, title in enumerate(titles.cells)
        if title and column not in time
        if not _EVENT.fullmatch((channel := _channel(title[:_MAX_TITLE_LENGTH])).name)
    }


def _value_columns(sheet: Sheet, titles: Record, time: tuple[int, ...]) -> list[ValueColumn]:
    channels = _channels(titles, time)
    names = Counter(channel.name for channel in channels.values())
    labels = Counter((each.name, label) for each in channels.values() for label in set(each.labels))
    columns = []
    for column, (name, unit, own) in channels.items():
        if names[name] > 1:
            unique = (label for label in own if label and labels[name, label] == 1)
            name = f"{name} ({next(unique, f'column {column + 1}')})"
        columns.append(ValueColumn(column, name, name, unit, is_numeric=unit is not None))
        sheet.mark(titles, column, "variable", f"{name} in {unit}" if unit else name)
    return columns


def _with_humidity_flagged(batch: Batch, columns: list[ValueColumn]) -> Batch:
    """A wet sensor reads above 100%. The number is wrong, but shows that the air was saturated."""
    names = [each.variable for each in columns if each.unit == "%"]
    names = [name for name in names if name and re.search(_HUMIDITY, name)]
    if not names or not batch.rows.height:
        return batch
    is_over = pl.col("variable").is_in(names) & (pl.col("value") > 100)
    flags = {"quality": "doubtful", "reason": "humidity above 100%"}
    flagged = {key: pl.when(is_over).then(pl.lit(text)) for key, text in flags.items()}
    return replace(batch, rows=batch.rows.with_columns(**flagged))

"""The importer that a format file stands for."""

import difflib
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

import polars as pl

from forebay.formats.model import OTHER_COLUMNS, SHARED_COLUMNS, Format
from forebay.sdk import (
    Batch,
    Body,
    ColumnImporter,
    Field,
    FileError,
    InputFile,
    Timestamps,
    cell,
    fields,
)
from forebay.sdk.sheet_choice import read_sheets
from forebay_parser.formats.channels import channels_of
from forebay_parser.formats.claiming import declares_file
from forebay_parser.formats.classified import Classified
from forebay_parser.formats.data_rows import at_first_row, data_rows
from forebay_parser.formats.placing import Placement, best_placements
from forebay_parser.formats.sheets import Sheets
from forebay_parser.formats.stated import stated

_MAX_NAMED = 20


class FormatImporter(ColumnImporter):
    def __init__(self, definition: Format, sheets: Sheets | None = None) -> None:
        self.definition, self.name, self._sheets = definition, definition.name, sheets

    def claims(self, file: InputFile) -> bool:
        return declares_file(self.definition, self._sheets_of(file))

    def read(self, file: InputFile) -> Iterator[Batch]:
        sheets = self._sheets_of(file)
        best = best_placements(self.definition, sheets)
        if not sheets.is_workbook:
            return self._read(file, best[0])
        fitting = [each.sheet for each in (best if best[0].fit == (0, True) else best[:1])]
        others = fitting if self.definition.sheet else sheets.of(best[0].layout)
        return read_sheets(
            file, fitting, others, lambda sheet: self._read(file, best[fitting.index(sheet)])
        )

    def _read(self, file: InputFile, placement: Placement) -> Iterator[Batch]:
        placement = at_first_row(placement)
        layout, titles = placement.layout, placement.titles
        file.encoding = placement.sheet.file.encoding
        placement.sheet.file.on_progress = file.on_progress
        _check_header(placement)
        shared = {titles.one(name) for name in layout.columns()}
        shared.update(placement.pattern_and_columns[1])
        ignored = set().union(*map(titles.all, layout.ignore_columns))
        channels = channels_of(placement, shared | ignored)
        used = shared.union(*(channel.columns() for channel in channels))
        numbered = [column for column in layout.ignore_columns if isinstance(column, int)]
        body = data_rows(placement, max([0, *used, *numbered]))

        names = _names(placement)
        clocks = _clocks(placement, body, names)
        values, first_line = Classified(body, channels), None
        for rows in body:
            first_line = first_line or rows.frame["line"][0]
            times = {key: _optional_if_forecast(clocks[key].field(rows)) for key in clocks}
            yield values.batch(rows, **times, **names)

        others = {n: title for n, title in enumerate(titles.texts) if title and n not in used}
        others = {n: others[n] for n in others.keys() - ignored} if placement.has_header else {}
        values.warn_of_passed_over(others)
        if not values.reading_count and not file.findings.error_count:
            if first_line or (placement.sheet.head and not placement.has_header):
                message = f"The format {self.name!r} finds no value in the file."
                raise FileError(message, rule="empty", line=first_line)
            file.findings.warn("The file holds no readings.", rule="empty")

    def _sheets_of(self, file: InputFile) -> Sheets:
        if self._sheets is None or self._sheets.file is not file:
            self._sheets = Sheets(file)
        return self._sheets


def _check_header(placement: Placement) -> None:
    titles, lacking = placement.titles, placement.lacking
    start = f"The format {placement.layout.name!r} needs"
    if not placement.sheet.head:
        raise FileError("The file is empty.", rule="empty")
    if numbers := [name for name in lacking if name.isdigit()]:
        message = f"{start} the title {numbers[0]!r}. A column's number takes no quotes."
        raise FileError(message, rule="header", field=numbers[0])
    if not titles.texts and (lacking or placement.has_header):
        wanted = ", ".join(map(repr, lacking[:_MAX_NAMED])) or OTHER_COLUMNS
        raise FileError(f"{start} a row of titles for {wanted}, and finds none.", rule="header")
    if lacking:
        mapped = set().union(*map(titles.all, placement.names))
        others = [title for n, title in enumerate(titles.texts) if title and n not in mapped]
        message = f"{start} the column {', '.join(map(repr, lacking[:_MAX_NAMED]))}."
        if others:
            message += f" It does not map {', '.join(map(repr, others[:_MAX_NAMED]))}."
        if close := difflib.get_close_matches(lacking[0], others, n=1):
            message += f" Is {close[0]!r} misspelt?"
        raise FileError(message, rule="header", line=titles.record.line, field=lacking[0])


def _names(placement: Placement) -> dict[str, Field]:
    """The fields of a long table."""
    layout, titles, names = placement.layout, placement.titles, {}
    for key in SHARED_COLUMNS:
        if key != "forecast_time" and (name := getattr(layout, f"{key}_column")) is not None:
            if key == "remark":
                names["remarks"] = fields.text(key, titles.one(name))
            else:
                names[key] = fields.name(key, titles.one(name)).optional("")
    if columns := tuple(map(titles.one, layout.qualifier_column)):
        parts = [pl.when(cell(column) != "").then(cell(column)) for column in columns]
        joined = pl.concat_list(parts).list.drop_nulls().list.sort().list.join(",")
        value = pl.when(joined != "").then(joined) if len(parts) > 1 else parts[0]
        qualifiers = fields.constant("qualifier", None)
        names["qualifiers"] = replace(qualifiers, columns=columns, value=value.cast(pl.Categorical))
    return names


def _clocks(placement: Placement, body: Body, names: dict[str, Field]) -> dict[str, Timestamps]:
    layout, (pattern, columns) = placement.layout, placement.pattern_and_columns
    zone = layout.timezone[-1].zone if layout.timezone else None
    earlier = [(rule.zone, rule.until, rule.varies) for rule in layout.timezone if rule.until]
    series = tuple(n for key in names.keys() - {"unit", "remarks"} for n in names[key].columns)
    clocks, forecast = {}, layout.forecast_time_column
    if forecast is not None or layout.forecast_time:
        issued = () if forecast is None else (placement.titles.one(forecast),)
        clocks["forecast_time"] = Timestamps(
            body,
            issued,
            zone=zone,
            earlier_zones=earlier,
            pattern=layout.forecast_date,
            date=None if issued else _needed(placement, "forecast_time"),
            name="forecast_time",
        )
        series += issued
    hour = layout.time_of_day
    clocks["time"] = Timestamps(
        body,
        columns,
        zone=zone,
        earlier_zones=earlier,
        series=series,
        pattern=pattern,
        date=_needed(placement, "date_from") if layout.date_from else None,
        delay=timedelta(hours=hour.hour, minutes=hour.minute) if hour else None,
    )
    return clocks


def _needed(placement: Placement, key: str) -> str:
    source = getattr(placement.layout, key)
    if text := stated(placement, source, key):
        return text
    where = "The file's name" if source.file_name else "No line above the data"
    fits = "does not match" if source.file_name else "matches"
    message = f"{where} {fits} {source.file_name or source.preamble!r}, which gives {key}."
    raise FileError(message, rule="time", field=key)


def _optional_if_forecast(time: Field) -> Field:
    """Observations may stand among forecasts."""
    return time.optional("") if time.name == "forecast_time" and time.columns else time

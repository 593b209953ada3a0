"""Turns the events of a PI file into readings, with what their headers say."""

from collections.abc import Iterator
from itertools import chain

import polars as pl

from forebay.sdk import Batch, InputFile, fields
from forebay_parser.importers.series.missing_values import or_missing
from forebay_parser.importers.series.pi_headers import Headers, zone_of
from forebay_parser.importers.series.pi_records import Part, Walk
from forebay_parser.importers.series.record_texts import RecordTimes, as_rows

_QUALITIES = {str(flag): ("good", "doubtful", "bad")[flag // 3] for flag in range(9)}
_MISSING_FLAGS = ("9", "10")
_NUMBERS = {"value": "value", "minValue": "minimum", "maxValue": "maximum"}
_DETECTION = {"<": "below the detection limit", ">": "above the detection limit"}
_MARKED = {
    "date": "time",
    "time": "time",
    **_NUMBERS,
    "flag": "quality",
    "comment": "remarks",
}


class PiSeries:
    def __init__(self, file: InputFile, walk: Walk) -> None:
        self.has_events = self.has_values = False
        self._file = file
        self._walk = walk

    def batches(self) -> Iterator[Batch]:
        file = self._file
        parts = self._walk(file, False)
        if (first := next((part for part in parts if part.headers), None)) is None:
            return
        zone = zone_of(first.zone, file)
        times = RecordTimes(file, lambda: (part.frame for part in self._walk(file, True)), zone)
        series, series_count = pl.DataFrame(), 0
        for part in chain([first], parts):
            # A header that goes on from the last part must not report its errors again.
            known = max(series_count - part.first_series, 0)
            series = series.tail(known)
            if part.headers[known:]:
                added = Headers(part.headers[known:], file, zone).series()
                series = pl.concat([series, added], how="vertical_relaxed") if known else added
            series_count = part.first_series + len(part.headers)
            if part.events:
                self.has_events = True
                readings = self._readings(part, series, times)
                self.has_values |= bool(readings.height)
                yield Batch("readings", readings)

    def _readings(self, part: Part, series: pl.DataFrame, times: RecordTimes) -> pl.DataFrame:
        file, events = self._file, part.frame
        if events["value"].has_nulls():
            lacking = events.filter(pl.col("value").is_null())
            message = pl.lit("The event has no value.")
            file.findings.errors(lacking, message, rule="missing", field="value")
        keys = [key for key in _NUMBERS if key in events]
        rows = as_rows(events, file.findings, "date", "time", *keys)
        numbers = {
            _NUMBERS[key]: or_missing(fields.number(key, column), (), rows, file)
            for column, key in enumerate(keys, 2)
        }
        values = rows.read(time=times.field(events), **numbers)
        readings = values.hstack(series[events["series"] - part.first_series])
        readings = readings.with_columns(
            pl.when(pl.col(name).ne_missing(pl.col("missVal"))).then(name) for name in numbers
        )
        readings = _with_remarks(_with_flags(readings, events, file), events)
        for index, mark in part.marks.items():
            reading = readings.row(index, named=True)
            for key, column in _MARKED.items():
                if reading.get(column) is not None:
                    mark(key, column, reading[column])
        is_kept = pl.col("sound") & pl.col("value").is_not_null()
        file.declared.missing += readings["value"].null_count()
        return readings.filter(is_kept).drop("sound", "missVal")


def _missing_flags(file: InputFile) -> list[str]:
    """A source may mean something else by them, which the folder's flag conversions then say."""
    name = file.setting("flag_conversions")
    own = file.catalogue.chosen("flag_conversions", {"flag_conversions": name} if name else {})
    return [flag for flag in _MISSING_FLAGS if not own or flag not in own.verdicts()]


def _with_flags(readings: pl.DataFrame, events: pl.DataFrame, file: InputFile) -> pl.DataFrame:
    """A flag that FEWS does not define is kept for the folder's flag conversion."""
    if "flag" not in events:
        return readings
    flag = pl.col("source_flag")
    source = events.select(_tidied("flagSource")).to_series() if "flagSource" in events else None
    reason = pl.concat_str(
        pl.format("flag {} in the file", flag),
        pl.format("({})", pl.lit(source, pl.String)),
        separator=" ",
        ignore_nulls=True,
    )
    return (
        readings.hstack(events.select(source_flag=_tidied("flag")))
        .with_columns(
            quality=flag.replace_strict(_QUALITIES, default=None),
            value=pl.when(~flag.is_in(_missing_flags(file)).fill_null(False)).then("value"),
        )
        .with_columns(reason=pl.when(pl.col("quality") != "good").then(reason))
    )


def _with_remarks(readings: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    parts = [_tidied("comment")] if "comment" in events else []
    if "detection" in events:
        parts.append(_tidied("detection").replace(_DETECTION))
    if not parts:
        return readings
    remarks = pl.concat_str(parts, separator="; ", ignore_nulls=True).replace("", None)
    return readings.hstack(events.select(remarks=remarks))


def _tidied(key: str) -> pl.Expr:
    return pl.col(key).str.strip_chars().replace("", None)


def warn_if_empty(file: InputFile, has_values: bool) -> None:
    if not has_values:
        file.findings.warn("The file holds no readings.", rule="empty")

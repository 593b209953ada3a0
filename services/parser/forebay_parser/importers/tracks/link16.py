"""Link-16 position reports as CSV, in both layouts. The date is in the file's name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from forebay.records import TIME
from forebay.sdk import Batch, ColumnImporter, Field, FileError, InputFile, Rows, fields
from forebay.units import FOOT_M
from forebay_parser.importers.tracks.export_table import ExportTable, Signature
from forebay_parser.importers.tracks.rollover import HOUR_US, Rollover, is_sorted

_VERSION_2 = "Xmt/Rcv"
_FIRST_TITLE = f"PPLI|{_VERSION_2}"
_SIGNATURE = Signature(rf"(?:{_FIRST_TITLE}).*[,;\t|]", (_FIRST_TITLE, r"\bSTN\b", "TOD|SlotTime"))
_COLUMNS_1 = ("TOD", "STN", "Lat", "Long", "Alt", "Hdg", "Speed")
_COLUMNS_2 = ("SlotTime", "STN", "Lat", "Long", "Alt", "Crs", "Spd")
_NAME_TIME = re.compile(r"\d\d-\d\d-\d{4}T\d\d-\d\d-\d\d", re.ASCII | re.IGNORECASE)
_CLOCK = r"^(?:[0-9]{1,2}:[0-5][0-9]|[0-5]?[0-9]):[0-5][0-9](?:[.,][0-9]+)?$"
_MINUTE_US = HOUR_US // 60


class Link16(ColumnImporter):
    name = "Link-16"
    privacy = "Private"

    def claims(self, file: InputFile) -> bool:
        return _SIGNATURE.line(file) is not None

    def read(self, file: InputFile) -> Iterator[Batch]:
        clock = _Clock(file)
        table = ExportTable(file, _SIGNATURE.line(file))
        is_version_2 = any(title.startswith(_VERSION_2.lower()) for title in table.titles)
        columns, width = (_COLUMNS_2, 28) if is_version_2 else (_COLUMNS_1, 15)
        table.find(columns, position=("Lat", "Long"))
        time, *_, angle, speed = columns
        direction = "course" if is_version_2 else "heading"
        state = {
            "platform": fields.name("platform", table["STN"]),
            "latitude": table.number("latitude", "Lat"),
            "longitude": table.number("longitude", "Long"),
            "elevation_m": table.measure("altitude", "Alt").times(FOOT_M),
            f"{direction}_deg": fields.as_angle(table.measure(direction, angle)),
            "speed_m_s": table.measure("speed", speed).times(FOOT_M),
        }
        for rows in replace(table.body(least=width), header_repeats=False):
            yield rows.batch("states", time=clock.field(rows, table[time]), **state)


class _Clock:
    """Completes times with the file name's date, and with an hour where they have none."""

    def __init__(self, file: InputFile) -> None:
        self._file, self._inputs = file, file.inputs
        self._start = start = _time_in_name(file.name)
        self._inputs["name_date"] = start.date().isoformat()
        self._midnight = pl.lit(start.replace(hour=0, minute=0, second=0), TIME)
        self._hour = start.hour
        self._previous_us = (start.minute * 60 + start.second) * 1_000_000
        #: The step to the last row. None before the first.
        self._step_us: int | None = None
        self._days = Rollover(24 * HOUR_US, start.hour * HOUR_US + self._previous_us)
        if start.hour == 23:
            self._inputs["name_time"] = start.time().isoformat()

    def field(self, rows: Rows, column: int) -> Field:
        text = pl.col(str(column))
        lacks_hour = text.str.count_matches(":", literal=True) == 1
        whole = pl.when(lacks_hour).then("00:" + text).otherwise(text)
        clock = whole.str.replace(",", ".", literal=True).str.to_time(
            "%H:%M:%S%.f", strict=False, cache=False
        )
        clocks = rows.frame.select(rows.text(column)).select(
            us=pl.when(text.str.contains(_CLOCK)).then(clock.cast(pl.Int64) // 1000),
            lacks_hour=lacks_hour,
        )
        us = clocks["us"]
        elapsed = self._days.continued(
            clocks.select(pl.when(~pl.col("lacks_hour")).then("us"))["us"]
        )
        counted = (clocks["lacks_hour"] & us.is_not_null()).arg_true()
        if counted.len():
            lines = rows.frame["line"].gather(counted)
            elapsed = elapsed.scatter(counted, self._with_hours(us.gather(counted), lines))
        time = self._midnight + pl.lit(elapsed.cast(pl.Duration("us")))
        problem = "is not a time of the form HH:MM:SS.f or MM:SS.f"
        return Field("time", (column,), time, "time", problem)

    def _with_hours(self, within_hour: pl.Series, lines: pl.Series) -> pl.Series:
        self._inputs["name_time"] = self._start.time().isoformat()
        steps = within_hour - within_hour.shift(1, fill_value=self._previous_us)
        before = steps.shift(1, fill_value=self._step_us)
        # In a sorted log each of these would mean a long silence.
        is_busy = before.is_between(0, _MINUTE_US).fill_null(False)
        is_late = (steps < 0) & ((steps > -3 * _MINUTE_US) | (is_busy & (steps > -HOUR_US // 2)))
        is_of_last_hour = (steps > 57 * _MINUTE_US) & before.is_not_null()
        turns = (steps < 0).cast(pl.Int64)
        doubted = lines.filter(is_late | is_of_last_hour)
        if doubted.len() and not is_sorted(self._file, doubted[0], "hour", "unsorted"):
            turns -= (is_late | is_of_last_hour).cast(pl.Int64)
        hours = turns.cum_sum() + self._hour
        self._hour, self._previous_us, self._step_us = hours[-1], within_hour[-1], steps[-1]
        return hours * HOUR_US + within_hour


def _time_in_name(name: str) -> datetime:
    match = _NAME_TIME.search(name)
    try:
        start = datetime.strptime(match[0] if match else "", "%d-%m-%YT%H-%M-%S")
    except ValueError:
        start = datetime.min
    if not 1000 <= start.year < 3000:
        found = f"{match[0]!r} in the file's name is no date and time" if match else None
        raise FileError(
            f"{found or 'The name of the file holds no date'}, and Link-16 rows have no date."
            " Put the time at which the log starts into the name, as DD-MM-YYYYTHH-MM-SS.",
            rule="name",
        )
    return start.replace(tzinfo=UTC)

"""EAG logs: Earth-centred positions, timed within the week that the file's name gives."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import polars as pl

from forebay.records import NAME, TIME
from forebay.sdk import (
    Batch,
    ColumnImporter,
    Field,
    FileError,
    InputFile,
    Rows,
    fields,
    split_words,
)
from forebay.sdk.rows import selected
from forebay_parser.importers.tracks.passed_over import warn_of_passed_over
from forebay_parser.importers.tracks.rollover import HOUR_US, Rollover

_COPY = r"(?: ?\([0-9]+\)| - Copy)?"
_FILE_NAME = re.compile(rf"([0-9]{{8}})[_ ]*(.*?)[._ ]*eag{_COPY}(?:\.txt){{1,2}}", re.IGNORECASE)
_WIDTH = 11
_CALLSIGN_COLUMN = 6
_MAX_MILLISECONDS = 1e12

# WGS-84.
_EQUATOR_M, _POLE_M = 6378137.0, 6356752.31424518
# Loggers write zeros when they have no fix. No vehicle is this near the Earth's centre.
_LEAST_RADIUS_M = 6_000_000


class Eag(ColumnImporter):
    name = "EAG"

    def claims(self, file: InputFile) -> bool:
        return bool(_FILE_NAME.fullmatch(file.name))

    def read(self, file: InputFile) -> Iterator[Batch]:
        week, callsign = _week_and_callsign(file)
        start = week + timedelta(seconds=float(file.setting("time_offset") or 0))
        state = {**_position(4), "heading_deg": fields.angle("heading", 9)}
        weeks = Rollover(7 * 24 * HOUR_US)
        callsigns = _Callsigns(file, callsign)
        ignored: Counter[str] = Counter()
        for lines in file.lines():
            rows = split_words(lines, file.findings)
            first, count = rows.text(0), pl.col("cells").list.len()
            is_debris, is_header = first.str.starts_with("#VALUE"), first == "A"
            if rows.frame.select((is_debris | is_header).any()).item():
                ignored["#VALUE"] += len(rows.where(is_debris))
                unusable = rows.where(is_header & (count <= _CALLSIGN_COLUMN))
                ignored["header without a callsign"] += len(unusable)
                callsigns.add(rows.where(is_header & (count > _CALLSIGN_COLUMN)))
                rows = rows.where(~is_debris & ~is_header)
            if rows := rows.exactly(_WIDTH, what="a state"):
                time = _time_since(start, rows, weeks)
                yield rows.batch("states", time=time, platform=callsigns.field(rows), **state)
        warn_of_passed_over(file.findings, "Lines", ignored)


class _Callsigns:
    """What the headers above a line call each track."""

    def __init__(self, file: InputFile, of_file: str) -> None:
        self._inputs = file.inputs
        self._of_file = of_file
        self._first_line: int | None = None
        self._headers = pl.DataFrame(schema={"line": pl.Int32, "track": str, "callsign": str})

    def add(self, rows: Rows) -> None:
        if rows:
            callsign = fields.rest_of_line("callsign", _CALLSIGN_COLUMN, rows)
            callsign = replace(callsign, value=callsign.value.str.normalize("NFC"))
            headers = rows.read(track=fields.text("track", 1), callsign=callsign).drop("sound")
            current = self._headers.unique("track", keep="last", maintain_order=True)
            self._headers = pl.concat([current, headers])
            self._first_line = self._first_line or headers["line"][0]

    def field(self, rows: Rows) -> Field:
        unlisted = pl.lit(self._of_file or None, pl.String)
        if self._first_line is None or rows.frame["line"][0] < self._first_line:
            self._inputs["name_callsign"] = self._of_file
        if self._first_line is None:
            return replace(fields.constant("platform", self._of_file or None), columns=(1,))
        unlisted = (
            pl.when(pl.col("line") > self._first_line)
            .then("CALLSIGN " + pl.col("track"))
            .otherwise(unlisted)
        )
        names = (
            rows.frame.select("line", track=rows.text(1))
            .join_asof(self._headers, on="line", by="track", check_sortedness=False)
            .select(pl.coalesce("callsign", unlisted).cast(NAME))
        )
        return Field("platform", (1,), pl.lit(names.to_series()), "name", "", pl.lit(True))


def _week_and_callsign(file: InputFile) -> tuple[datetime, str]:
    match = _FILE_NAME.fullmatch(file.name)
    try:
        day = datetime.strptime(match[1] if match else "", "%Y%m%d").replace(tzinfo=UTC)
    except ValueError:
        day = datetime.min
    if not match or not 1000 <= day.year < 3000:
        message = "The file's name must be YYYYMMDD_CALLSIGN.eag.txt, with a date that exists."
        raise FileError(message, rule="name")
    sunday = day - timedelta(days=day.isoweekday() % 7)
    file.inputs["name_week"] = sunday.date().isoformat()
    return sunday, match[2]


def _time_since(start: datetime, rows: Rows, weeks: Rollover) -> Field:
    milliseconds = fields.finite(rows.text(0))
    elapsed = pl.when(milliseconds.is_between(0, _MAX_MILLISECONDS)).then(milliseconds * 1000)
    clocks = selected(rows.frame, elapsed.round().cast(pl.Int64)).to_series()
    time = pl.lit(start, TIME) + pl.lit(weeks.continued(clocks).cast(pl.Duration("us")))
    return Field("time", (0,), time, "time", "is not a number of milliseconds since Sunday")


def _position(first: int) -> dict[str, Field]:
    """From X, Y and Z by Bowring's formula, which is within a millimetre where aircraft fly."""
    columns = (first, first + 1, first + 2)
    x, y, z = (fields.number("position", column).value for column in columns)
    a, b = _EQUATOR_M, _POLE_M
    from_axis = (x * x + y * y).sqrt()
    reduced = pl.arctan2(z * a, from_axis * b)
    latitude = pl.arctan2(
        z + (a * a - b * b) / b * reduced.sin() ** 3,
        from_axis - (a * a - b * b) / a * reduced.cos() ** 3,
    )
    sine, cosine = latitude.sin(), latitude.cos()
    height = from_axis * cosine + z * sine - ((a * cosine) ** 2 + (b * sine) ** 2).sqrt()
    radius = (from_axis * from_axis + z * z).sqrt()
    is_on_earth = radius.is_finite() & (radius > _LEAST_RADIUS_M)
    checked = Field(
        "latitude",
        columns,
        pl.when(is_on_earth).then(latitude.degrees()),
        "position",
        "is not the X, Y and Z, in metres from the Earth's centre, of a place on or above it",
    )
    # Their errors are the latitude's, which reports them once.
    derived = replace(checked, missing=pl.lit(True))
    return {
        "latitude": checked,
        "longitude": replace(derived, name="longitude", value=pl.arctan2(y, x).degrees()),
        "elevation_m": replace(derived, name="elevation", value=height),
    }

"""The rows that each kind of Nisida record makes."""

import math
from collections.abc import Iterator

import polars as pl
from geographiclib.geodesic import Geodesic

from forebay.jobs import Kind
from forebay.units import KNOT_M_S, NAUTICAL_MILE_M
from forebay_parser.importers.tracks.literals import literal
from forebay_parser.importers.tracks.nisida_fields import Records, given

_SOURCES = {source: source for source in ("GPS", "DR", "IN")}
_SENSORS = {
    "RDR": "Radar",
    "PSON": "Passive Sonar",
    "ASON": "Active Sonar",
    "VDS": "Variable Depth Sonar",
    "HSON": "Helo Sonar",
    "HRDR": "Helo Radar",
    "TAS": "Array Sonar",
    "VIS": "Visible",
    "IR": "Infrared",
    "OTHER": "Generic",
}
# The fewest fields of each kind of record, and what its comment or geometry is called.
KINDS = {
    "NAR": (3, "Narrative"),
    "COC": (3, "CO Comments"),
    "ENV": (2, "Environment"),
    "DET": (9, "Detection"),
    "ATT": (9, "Attack"),
    "DIP": (7, "Dip"),
    "SSQ": (7, "Buoy"),
    "SEN": (5, ""),
    "EXP": (5, ""),
}
#: Stand for the code of a position, which has none, and for a code that is not in `KINDS`.
STATE, UNKNOWN = "state", "unknown"
_TIME, _MONTH = pl.col("time"), pl.col("month")


class Reading:
    """Reads records of one code, which have the columns `code`, `platform` and `month`."""

    def __init__(self, records: Records, code: str) -> None:
        self._records = records
        self._code = code
        self._width, self._label = KINDS.get(code, (7, ""))
        self._rows: list[tuple[Kind, dict[str, pl.Expr]]] = []

    def rows(self) -> Iterator[tuple[Kind, pl.DataFrame]]:
        records, code = self._records, self._code
        records.keep_wide(2, "a record")
        expected = _MONTH.dt.strftime("a day and time of %B %Y of the form DDHHMMZ")
        records.read(0, "time", _day_and_time, "time", expected, required=True)
        if code == UNKNOWN:
            found = literal(pl.col("code"))
            message = found + f" is neither a latitude nor one of {', '.join(KINDS)}"
            records.error(pl.col("code").is_not_null(), message, "code", "kind")
            return
        records.keep_wide(self._width, f"a {code} record" if code in KINDS else "a state")
        match code:
            case "NAR" | "COC":
                records.read(1, "comment type", lambda _: pl.lit(self._label), "code", "")
                self._comment(2)
            case "ENV":
                self._comment(1)
            case "DET" | "ATT":
                self._engagement()
            case "DIP" | "SSQ":
                self._point(**records.position(5), remarks=records.text_from(7, "remarks"))
                self._comment(1)
            case "SEN" | "EXP":
                self._activation()
            case _:
                self._state()
        sound = records.frame.filter("sound")
        for kind, columns in self._rows:
            rows = sound.with_columns(**columns).select("line", "time", "platform", *columns)
            yield kind, _with_wkt(rows) if kind == "geometries" else rows

    def _add(self, of_kind: Kind, /, **columns: pl.Expr) -> None:
        self._rows.append((of_kind, columns))

    def _state(self) -> None:
        records = self._records
        self._add(
            "states",
            **records.position(1),
            sensor=records.code(3, "position source", _SOURCES, required=False),
            course_deg=records.angle(4, "course"),
            speed_m_s=records.number(5, "speed", KNOT_M_S, " m/s"),
            elevation_m=records.number(6, "depth", -1, " m"),
        )

    def _comment(self, column: int) -> None:
        text = self._records.text_from(column, "text")
        self._records.error(text.is_null(), pl.lit("The record has no text."), "text", "text")
        self._add("comments", comment_type=pl.lit(self._label), text=text)

    def _engagement(self) -> None:
        records = self._records
        bearing = records.angle(3, "bearing", required=True)
        range_m = records.number(4, "range", NAUTICAL_MILE_M, " m", required=True)
        own, remarks = records.position(6, required=True), records.text_from(9, "remarks")
        source = records.code(8, "position source", _SOURCES, required=False)
        self._add("states", **own, sensor=source)
        if self._code == "DET":
            self._add(
                "contacts",
                sensor=records.code(2, "sensor", _SENSORS, required=False),
                bearing_deg=bearing,
                range_m=range_m,
                track_number=records.name(5, "track number"),
                remarks=remarks,
            )
        else:
            self._comment(1)
        ends = _geodesic_ends(records.frame.select(*own.values(), bearing, range_m))
        records.frame = records.frame.with_columns(ends)
        self._point(pl.col("end latitude"), pl.col("end longitude"), remarks)

    def _point(self, latitude: pl.Expr, longitude: pl.Expr, remarks: pl.Expr) -> None:
        self._add(
            "geometries",
            start_time=_TIME,
            end_time=_TIME,
            latitude=latitude,
            longitude=longitude,
            category=pl.lit("Tactical"),
            kind=pl.lit(self._label),
            remarks=remarks,
        )

    def _activation(self) -> None:
        records, expected = self._records, "a time of the form HH:MM"
        message = pl.lit("The record gives neither a start nor an end time.")
        records.error(given(3).is_null() & given(4).is_null(), message, "time", "time")
        start = records.read(3, "start time", _on_same_day, "time", expected)
        end = records.read(4, "end time", _on_same_day, "time", expected)
        # Across midnight, the time that is nearer to the record's is the one on its day.
        is_across, day = end < start, pl.duration(days=1)
        is_end_nearer = (_TIME - end).abs() < (_TIME - start).abs()
        self._add(
            "activations",
            sensor=records.code(2, "sensor", _SENSORS, required=True)
            if self._code == "SEN"
            else records.name(2, "mast", required=True),
            start_time=pl.when(is_across & is_end_nearer).then(start - day).otherwise(start),
            end_time=pl.when(is_across & ~is_end_nearer).then(end + day).otherwise(end),
            remarks=records.text_from(5, "remarks"),
        )


def _whole(digits: pl.Expr) -> pl.Expr:
    return digits.cast(pl.Int64, strict=False)


def _day_and_time(text: pl.Expr) -> pl.Expr:
    day, hour, minute = (_whole(text.str.slice(place, 2)) for place in (0, 2, 4))
    is_sound = text.str.contains("^[0-9]{2}(?:[01][0-9]|2[0-3])[0-5][0-9][Zz]$")
    is_sound &= day.is_between(1, _MONTH.dt.days_in_month())
    return pl.when(is_sound).then(_MONTH + pl.duration(days=day - 1, hours=hour, minutes=minute))


def _on_same_day(text: pl.Expr) -> pl.Expr:
    clock = pl.duration(hours=_whole(text.str.head(-3)), minutes=_whole(text.str.tail(2)))
    is_sound = text.str.contains("^(?:[01]?[0-9]|2[0-3]):[0-5][0-9]$")
    return pl.when(is_sound).then(pl.coalesce(_TIME, _MONTH).dt.truncate("1d") + clock)


def _geodesic_ends(legs: pl.DataFrame) -> pl.DataFrame:
    """`legs` has latitude, longitude, bearing and range."""
    wanted = Geodesic.LATITUDE | Geodesic.LONGITUDE
    ends = (Geodesic.WGS84.Direct(*leg, wanted) for leg in legs.fill_null(math.nan).iter_rows())
    schema = {"end latitude": pl.Float64, "end longitude": pl.Float64}
    return pl.DataFrame([(end["lat2"], end["lon2"]) for end in ends], schema, orient="row")


def _with_wkt(points: pl.DataFrame) -> pl.DataFrame:
    points = points.drop_nulls("latitude")
    places = points.select("longitude", "latitude").iter_rows()
    texts = [f"POINT ({longitude:z.9f} {latitude:z.9f})" for longitude, latitude in places]
    return points.with_columns(wkt=pl.Series(texts, dtype=pl.String))

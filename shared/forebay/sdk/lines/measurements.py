"""Rows as objects. Each attribute is a view of a column, and checks what it is set to."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, ClassVar

from forebay.jobs import Kind
from forebay.sdk.lines.cursor import Cursor
from forebay.sdk.lines.location import Location
from forebay.sdk.lines.quantities import factor, unit

_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:E[-+]?\d+)?)"
_PAIR = rf"{_NUMBER}\s+{_NUMBER}(?:\s+{_NUMBER}){{0,2}}"
_KEYWORD = r"(?:(?:MULTI)?(?:POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION)(?:\s*(?:ZM|Z|M))?"
_POINT = re.compile(rf"POINT[\sZM]*\(\s*{_PAIR}\s*\)", re.IGNORECASE)
_SHAPE = re.compile(
    rf"(?:SRID=4326;)?\s*({_KEYWORD}\s*\((?>{_KEYWORD}|{_PAIR}(?=\s*[,)])|[\s(),])*\))\s*",
    re.IGNORECASE,
)


def _getter(column: str) -> Callable[[Measurement], Any]:
    return lambda row: row._columns.get(column)


def _text(column: str) -> Any:
    def store(row: Measurement, text: object) -> None:
        row._columns[column] = None if text is None else str(text) or None

    return property(_getter(column), store)


def _time(column: str, *, required: bool = False) -> Any:
    """Times are held in UTC without a zone, and one that has no zone is taken for UTC."""

    def store(row: Measurement, time: object) -> None:
        if isinstance(time, datetime):
            try:
                time = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
            except OverflowError:
                row._fault(
                    f"The time {time} is outside the years 1 to 9999 in UTC.", "time", "time"
                )
                return
        elif required or time is not None:
            row._fault(f"The time must be a datetime, but is {time!r}.", "time", "time")
            return
        row._columns[column] = time

    return property(_getter(column), store)


def _quantity(column: str, target: str) -> Any:
    field = re.sub("_(deg|hz|m|m_s)$", "", column).replace("_", " ")

    def load(row: Measurement) -> Any:
        value = row._columns.get(column)
        return None if value is None else unit(target) * value

    def store(row: Measurement, quantity: Any) -> None:
        row._columns[column] = None
        if quantity is None:
            return
        if (units := getattr(quantity, "_units", None)) is None:
            message = f"The {field} {quantity!r} has no unit. Multiply it by one of unit_registry."
            row._fault(message, "unit", field)
        elif (scale := factor(units, target)) is None:
            message = f"The {field} is {quantity}, which cannot be converted to {target}."
            row._fault(message, "unit", field)
        else:
            try:
                value = float(quantity._magnitude) * scale
            except (AttributeError, TypeError, ValueError):
                value = math.inf
            if math.isfinite(value):
                row._columns[column] = value
            elif math.isinf(value):
                row._fault(f"The {field} '{quantity}' is not a number", "number", field)

    return property(load, store)


class Measurement:
    """It has no attributes but these, so a misspelt one is noticed and no value is lost."""

    __slots__ = ("__weakref__", "_columns", "_cursor", "prev_location")
    KIND: ClassVar[Kind]

    def __init__(self, columns: dict[str, Any], cursor: Cursor | None = None) -> None:
        self._columns = columns
        self._cursor = cursor

    line = property(_getter("line"))
    platform_name = platform_id = property(_getter("platform"))
    sensor_name = sensor_id = property(_getter("sensor"))
    time = _time("time", required=True)
    privacy = privacy_id = _text("privacy")

    def _fault(self, message: str, rule: str, field: str) -> None:
        if self._cursor is None:
            raise ValueError(message)
        self._cursor.fault(message, rule, field)

    def _position(self, location: object) -> tuple[float | None, float | None]:
        if isinstance(location, Location):
            latitude, longitude = location._latitude, location._longitude
            if latitude is not None and longitude is not None:
                return latitude, longitude
            if not (self._cursor and self._cursor.has_error()):
                self._fault("The location lacks a latitude or longitude.", "position", "location")
        elif location is not None:
            self._fault(f"{location!r} is not a Location.", "position", "location")
        return None, None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._columns})"


class _Located(Measurement):
    __slots__ = ()
    elevation = _quantity("elevation_m", "metre")
    remarks = _text("remarks")

    @property
    def location(self) -> Location | None:
        latitude, longitude = self._columns.get("latitude"), self._columns.get("longitude")
        return None if latitude is None or longitude is None else Location.at(latitude, longitude)

    @location.setter
    def location(self, location: Location | None) -> None:
        self._columns["latitude"], self._columns["longitude"] = self._position(location)


class State(_Located):
    __slots__ = ()
    KIND = "states"
    heading = _quantity("heading_deg", "degree")
    course = _quantity("course_deg", "degree")
    speed = _quantity("speed_m_s", "metre/second")


class Contact(_Located):
    __slots__ = ()
    KIND = "contacts"
    name = _text("name")
    bearing = _quantity("bearing_deg", "degree")
    rel_bearing = _quantity("relative_bearing_deg", "degree")
    ambig_bearing = _quantity("ambiguous_bearing_deg", "degree")
    freq = _quantity("frequency_hz", "hertz")
    range = _quantity("range_m", "metre")
    major = _quantity("major_m", "metre")
    minor = _quantity("minor_m", "metre")
    orientation = _quantity("orientation_deg", "degree")
    mla = _quantity("mla_deg", "degree")
    soa = _quantity("speed_m_s", "metre/second")
    classification = _text("classification")
    confidence = _text("confidence")
    contact_type = _text("contact_type")
    track_number = _text("track_number")
    subject = subject_id = _text("subject")


class Comment(Measurement):
    __slots__ = ()
    KIND = "comments"
    content = _text("text")
    comment_type = comment_type_id = _text("comment_type")


class _Lasting(Measurement):
    __slots__ = ()
    name = _text("name")
    start = _time("start_time")
    end = _time("end_time")
    remarks = _text("remarks")


class Activation(_Lasting):
    __slots__ = ()
    KIND = "activations"
    min_range = _quantity("min_range_m", "metre")
    max_range = _quantity("max_range_m", "metre")
    left_arc = _quantity("left_arc_deg", "degree")
    right_arc = _quantity("right_arc_deg", "degree")


class Geometry(_Lasting):
    __slots__ = ()
    KIND = "geometries"
    geo_type_id = _text("category")
    geo_sub_type_id = _text("kind")
    serial_id = _text("serial")
    subject_platform_id = _text("subject")

    @property
    def sensor_platform_id(self) -> Any:
        return self._columns.get("platform")

    @sensor_platform_id.setter
    def sensor_platform_id(self, platform: Any) -> None:
        self._columns.update(platform.columns if platform else {})

    @property
    def geometry(self) -> Any:
        """Well-known text in WGS 84. It can also be set to a `Location`."""
        return self._columns.get("wkt")

    @geometry.setter
    def geometry(self, shape: object) -> None:
        wkt, position = None, self._position(shape if isinstance(shape, Location) else None)
        if isinstance(shape, Location):
            wkt = shape.to_wkt()
        elif (written := _SHAPE.fullmatch(text := str(shape))) and text.count("(") == text.count(
            ")"
        ):
            wkt = written[1]
            if point := _POINT.fullmatch(wkt):
                position = float(point[2]), float(point[1])
        else:
            self._fault(f"{shape!r} is not well-known text in WGS 84.", "position", "geometry")
        self._columns.update(wkt=wkt, latitude=position[0], longitude=position[1])


MEASUREMENTS: dict[Kind, type[Measurement]] = {
    kind.KIND: kind for kind in (State, Contact, Comment, Activation, Geometry)
}

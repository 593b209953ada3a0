"""A position that is set part by part, and reports the parts that are wrong."""

import math
from typing import Any

from forebay.sdk.lines.problems import Errors, Problem

_NORTHWARD = {"N": 1, "n": 1, "S": -1, "s": -1}
_EASTWARD = {"E": 1, "e": 1, "W": -1, "w": -1}


class Location:
    """Each `set_` method takes texts or numbers, and returns whether they were sound."""

    __slots__ = ("_latitude", "_longitude", "error_type", "errors")

    def __init__(self, errors: Errors | None = None, error_type: str | None = None) -> None:
        self.errors = [] if errors is None else errors
        self.error_type = error_type
        self._latitude: float | None = None
        self._longitude: float | None = None

    @classmethod
    def at(cls, latitude: float, longitude: float) -> "Location":
        """From decimal degrees, unchecked."""
        location = cls()
        location._latitude, location._longitude = latitude, longitude
        return location

    @property
    def latitude(self) -> float | None:
        return self._latitude

    @property
    def longitude(self) -> float | None:
        return self._longitude

    def set_latitude_decimal_degrees(self, latitude: Any) -> bool:
        self._latitude = self._decimal("latitude", 90, latitude)
        return self._latitude is not None

    def set_longitude_decimal_degrees(self, longitude: Any) -> bool:
        self._longitude = self._decimal("longitude", 180, longitude)
        return self._longitude is not None

    def set_latitude_dms(self, degrees: Any, minutes: Any, seconds: Any, hemisphere: str) -> bool:
        self._latitude = self._dms(
            "latitude", 90, _NORTHWARD, degrees, minutes, seconds, hemisphere
        )
        return self._latitude is not None

    def set_longitude_dms(self, degrees: Any, minutes: Any, seconds: Any, hemisphere: str) -> bool:
        self._longitude = self._dms(
            "longitude", 180, _EASTWARD, degrees, minutes, seconds, hemisphere
        )
        return self._longitude is not None

    def check_valid(self) -> bool:
        return self._latitude is not None and self._longitude is not None

    def to_wkt(self) -> str:
        return f"POINT ({self._longitude} {self._latitude})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Location):
            return NotImplemented
        return (self._latitude, self._longitude) == (other._latitude, other._longitude)

    def __repr__(self) -> str:
        parts = (self._latitude, self._longitude)
        return ", ".join("unknown" if part is None else f"{part:.9g}°" for part in parts)

    def _decimal(self, field: str, limit: int, text: Any) -> float | None:
        try:
            value = float(text)
        except (TypeError, ValueError):
            value = math.nan
        if -limit <= value <= limit:
            return value
        self._refuse(field, f"{text!r} is not a {field}: degrees from -{limit} to {limit}")
        return None

    def _dms(self, field: str, limit: int, signs: dict[str, int], *parts: Any) -> float | None:
        try:
            degrees, minutes, seconds = float(parts[0]), float(parts[1]), float(parts[2])
            if degrees >= 0 and 0 <= minutes <= 60 and 0 <= seconds <= 60:
                value = degrees + minutes / 60 + seconds / 3600
                if value <= limit:
                    return signs[parts[3]] * value
        except (TypeError, ValueError, KeyError):
            pass
        self._refuse(
            field,
            f"{' '.join(map(str, parts))!r} is not a {field}: degrees 0-{limit}, minutes and"
            f" seconds 0-60, then {' or '.join(filter(str.isupper, signs))}",
        )
        return None

    def _refuse(self, field: str, message: str) -> None:
        self.errors.append(Problem(self.error_type, message, "position", field))

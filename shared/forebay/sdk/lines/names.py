"""Platforms, sensors and types as an importer sees them.

Nothing is looked up while a file is read: rows carry names, which the writer resolves. So each
"id" here is the thing itself.
"""

import unicodedata
from typing import Any, Self

from forebay.sdk.lines.cursor import Cursor


class Term(str):
    """A privacy, or a type of sensor, comment or geometry."""

    @property
    def name(self) -> str:
        return str(self)

    privacy_id = sensor_type_id = comment_type_id = geo_type_id = geo_sub_type_id = name


class Platform:
    def __init__(self, cursor: Cursor, **names: object) -> None:
        self.columns = _tidied(cursor, names)
        self.name = self.columns.get("platform")
        self.identifier = self.columns.get("identifier")
        self.nationality_name = self.columns.get("nationality")
        self.platform_type_name = self.columns.get("platform_type")
        self.trigraph = self.columns.get("trigraph")
        self.quadgraph = self.columns.get("quadgraph")
        self._cursor = cursor
        self._sensors: dict[str | None, Sensor] = {}

    @property
    def platform_id(self) -> Self:
        return self

    def get_sensor(
        self,
        data_store: Any,
        sensor_name: str | None = None,
        sensor_type: str | None = None,
        privacy: str | None = None,
        change_id: Any = None,
    ) -> "Sensor":
        keep_private(self._cursor, privacy)
        sensor = self._sensors.get(sensor_name)
        if sensor is None or (sensor_type and sensor_type != sensor.sensor_type_name):
            names = _tidied(self._cursor, {"sensor": sensor_name, "sensor_type": sensor_type})
            sensor = self._sensors[sensor_name] = Sensor(self, names)
        return sensor

    def __str__(self) -> str:
        return self.name or ""


class Sensor:
    def __init__(self, host: Platform, names: dict[str, str]) -> None:
        self.host = host
        self.name = names.get("sensor")
        self.sensor_type_name = names.get("sensor_type")
        self.columns = host.columns | names

    @property
    def sensor_id(self) -> Self:
        return self

    def __str__(self) -> str:
        return self.name or ""


def keep_private(cursor: Cursor, privacy: str | None) -> None:
    """A platform's or sensor's privacy binds the whole file, whose report and source name it."""
    if privacy and str(privacy) not in (least := cursor.file.declared.least_privacies):
        least.append(str(privacy))


def _tidied(cursor: Cursor, names: dict[str, object]) -> dict[str, str]:
    """The names that are given, with their accents in one spelling."""
    tidied = {}
    for column, given in names.items():
        if given is not None and (name := unicodedata.normalize("NFC", str(given)).strip()):
            if any(unicodedata.category(character) == "Cc" for character in name):
                cursor.fault(f"{name!r} is not a name of printable characters", "name", column)
            tidied[column] = name
    return tidied

"""E-Trac's export of AIS reports."""

from collections.abc import Iterator

from forebay.sdk import Batch, ColumnImporter, Field, InputFile, fields
from forebay.sdk.timestamps import Timestamps
from forebay.units import KNOT_M_S
from forebay_parser.importers.tracks.export_table import ExportTable, Signature, with_seconds

_SIGNATURE = Signature(r"!Target\W+MMSI", ("!Target", "MMSI", "Lng"))
# The header has a comma between "prev" and "Name", but the rows have them in one field.
_COLUMNS = ("Date", "Time", "Lng", "Lat", "SOG", "COG", "Hdg", "Alt", "prev")
_WIDTH = 19

# What AIS sends for "not available".
_NO_DIRECTION, _NO_COURSE, _NO_SPEED, _NO_LATITUDE, _NO_LONGITUDE = 511, 360, 102.3, 91, 181


class ETrac(ColumnImporter):
    name = "E-Trac"
    privacy = "Public"
    independent_lines = True

    def claims(self, file: InputFile) -> bool:
        return _SIGNATURE.line(file) is not None

    def read(self, file: InputFile) -> Iterator[Batch]:
        table = ExportTable(file, _SIGNATURE.line(file))
        table.find(_COLUMNS, position=("Lat", "Lng"))
        latitude, longitude = table.number("latitude", "Lat"), table.number("longitude", "Lng")
        has_no_fix = (latitude.value == _NO_LATITUDE) & (longitude.value == _NO_LONGITUDE)
        state = {
            "platform": fields.name_within(
                "platform", table["prev"], r"[0-9]+\s+(.+)", "a record number followed by a name"
            ),
            "latitude": fields.unknown_where(latitude, has_no_fix),
            "longitude": fields.unknown_where(longitude, has_no_fix),
            "elevation_m": table.measure("altitude", "Alt"),
            "heading_deg": fields.as_angle(_but(table.measure("heading", "Hdg"), _NO_DIRECTION)),
            "course_deg": fields.as_angle(
                _but(table.measure("course", "COG"), _NO_DIRECTION, _NO_COURSE)
            ),
            "speed_m_s": _but(table.measure("speed", "SOG"), _NO_SPEED).times(KNOT_M_S),
        }
        body = table.body(least=_WIDTH)
        times = Timestamps(body, (table["Date"], table["Time"]), zone="+00:00")
        for rows in body:
            yield rows.batch("states", time=with_seconds(times.field(rows)), **state)


def _but(field: Field, *markers: float) -> Field:
    return fields.unknown_where(field, field.value.is_in(list(map(float, markers))))

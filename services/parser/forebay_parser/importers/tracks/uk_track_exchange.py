"""UK Track Exchange CSV, as Debrief writes it."""

from collections.abc import Iterator

from forebay.sdk import Batch, ColumnImporter, InputFile, fields
from forebay.sdk.times import exact_time
from forebay.units import KNOT_M_S
from forebay_parser.importers.tracks.export_table import ExportTable, Signature

_FIRST_LINE = "# *UK TRACK EXCHANGE FORMAT"
_BANNER = Signature(_FIRST_LINE, (f"^\\W*{_FIRST_LINE}",))
_TITLES = Signature(r"\W*Lat\W+Long\W+DTG\W+UnitName", (r"\bDTG\b", "UnitName", "CaseNumber"))
_ANY_TITLES = Signature(r"\W*Lat\b", (r"\bDTG\b",))
_COLUMNS = ("Lat", "Long", "DTG", "UnitName", "Type", "Flag", "Sensor", "Course", "Speed", "Depth")


class UkTrackExchange(ColumnImporter):
    name = "UKTrackExchange"
    independent_lines = True

    def claims(self, file: InputFile) -> bool:
        return bool(_BANNER.line(file) or _TITLES.line(file))

    def read(self, file: InputFile) -> Iterator[Batch]:
        table = ExportTable(file, _ANY_TITLES.line(file))
        table.find(_COLUMNS, position=("Lat", "Long"))
        state = {
            "time": exact_time("%Y%m%dT%H%M%SZ", table["DTG"]),
            "platform": fields.name("platform", table["UnitName"]).optional(""),
            "nationality": fields.name("nationality", table["Flag"]).optional(""),
            "platform_type": fields.name("platform type", table["Type"]).optional(""),
            "sensor": fields.name("sensor", table["Sensor"]).optional(""),
            "latitude": table.number("latitude", "Lat"),
            "longitude": table.number("longitude", "Long"),
            "elevation_m": table.number("depth", "Depth").times(-1).optional("", "NaN"),
            "course_deg": fields.as_angle(table.measure("course", "Course")),
            "speed_m_s": table.measure("speed", "Speed").times(KNOT_M_S),
        }
        for rows in table.body():
            yield rows.batch("states", **state)

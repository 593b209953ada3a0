"""An aircraft's own positions, as CSV. The file names no platform."""

from collections.abc import Iterator
from dataclasses import replace

from forebay.sdk import Batch, ColumnImporter, InputFile
from forebay.sdk.times import exact_time
from forebay.units import FOOT_M, KNOT_M_S
from forebay_parser.importers.tracks.export_table import ExportTable, Signature

_SIGNATURE = Signature(r"Date ?\(Uk\)", (r"Date ?\(Uk\)", r"Lat ?\(DegN\)"))
_COLUMNS = {
    "Date(Uk)": 0,
    "Time(Z)": 1,
    "Lat(DegN)": 4,
    "Long(DegE)": 5,
    "Altitude(ft)": 6,
    "GndSpeed(kts)": 7,
    "Course(deg)": 8,
}


class Aircraft(ColumnImporter):
    name = "Aircraft"
    independent_lines = True

    def claims(self, file: InputFile) -> bool:
        return _SIGNATURE.line(file) is not None

    def read(self, file: InputFile) -> Iterator[Batch]:
        table = ExportTable(file, _SIGNATURE)
        table.find(_COLUMNS, position=("Lat(DegN)", "Long(DegE)"))
        course = table.measure("course", "Course(deg)")
        state = {
            "time": exact_time("%d/%m/%Y %H:%M:%S", table["Date(Uk)"], table["Time(Z)"]),
            "latitude": table.number("latitude", "Lat(DegN)"),
            "longitude": table.number("longitude", "Long(DegE)"),
            "elevation_m": table.measure("altitude", "Altitude(ft)").times(FOOT_M),
            # The course counts on past 360 while the aircraft circles.
            "course_deg": replace(course, value=course.value % 360),
            "speed_m_s": table.measure("speed", "GndSpeed(kts)").times(KNOT_M_S),
        }
        for rows in table.rows_as_wide_as_header():
            yield rows.batch("states", **state)

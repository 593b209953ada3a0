"""An aircraft's own positions, as CSV. The file names no platform."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from forebay.sdk import Batch, ColumnImporter, Field, InputFile, cell
from forebay.units import FOOT_M, KNOT_M_S
from forebay_parser.importers.tracks.export_table import ExportTable, Signature, with_seconds
from forebay_parser.importers.tracks.utc_stamps import utc_stamps

_SIGNATURE = Signature(r"Date ?\(Uk\)", (r"Lat ?\(DegN\)", r"Date ?\(Uk\)|GndSpeed"))
_POSITION = ("Lat(DegN)", "Long(DegE)")
_COLUMNS = ("Date(Uk)", "Time(Z)", *_POSITION, "Altitude(ft)", "GndSpeed(kts)", "Course(deg)")


class Aircraft(ColumnImporter):
    name = "Aircraft"
    independent_lines = True

    def claims(self, file: InputFile) -> bool:
        return _SIGNATURE.line(file) is not None

    def read(self, file: InputFile) -> Iterator[Batch]:
        table = ExportTable(file, _SIGNATURE.line(file))
        table.find(_COLUMNS, _POSITION)
        course = table.measure("course", "Course(deg)")
        state = {
            "time": _time(table["Date(Uk)"], table["Time(Z)"]),
            "latitude": table.number("latitude", "Lat(DegN)"),
            "longitude": table.number("longitude", "Long(DegE)"),
            "elevation_m": table.measure("altitude", "Altitude(ft)").times(FOOT_M),
            # The course counts on past 360 while the aircraft circles.
            "course_deg": replace(course, value=course.value % 360),
            "speed_m_s": table.measure("speed", "GndSpeed(kts)").times(KNOT_M_S),
        }
        for rows in table.body():
            yield rows.batch("states", **state)


def _time(*columns: int) -> Field:
    time = utc_stamps(pl.concat_str(map(cell, columns), separator=" "), "dmy")
    problem = "is not a date and time of the form DD/MM/YYYY HH:MM:SS"
    return with_seconds(Field("time", columns, time, "time", problem))

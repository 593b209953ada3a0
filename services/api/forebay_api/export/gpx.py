"""GPX 1.0, the version that has course and speed: a track for each sensor of a platform."""

import polars as pl

from forebay_api.export.grouped_xml import XmlWriter, attribute, element, escaped
from forebay_api.export.writer import ISO_TIME, decimal


class GpxWriter(XmlWriter):
    root = "gpx"
    group_end = "</trkseg></trk>\n"
    texts = ("platform", "sensor", "remarks")

    def opening(self) -> str:
        return '<gpx version="1.0" creator="Forebay" xmlns="http://www.topografix.com/GPX/1/0">'

    def group_starts(self, firsts: pl.DataFrame) -> pl.Series:
        names = (
            element(tag, escaped(pl.col(column))).fill_null("")
            for tag, column in (("name", "platform"), ("src", "sensor"))
        )
        return firsts.select(pl.format("<trk>{}{}<trkseg>\n", *names)).to_series()

    def write(self, kind: str, rows: pl.DataFrame) -> bytes:
        is_nowhere = pl.col("latitude").is_null() | pl.col("longitude").is_null()
        rows = self.without(rows, is_nowhere, "States without a position")
        place = ("latitude", "longitude", "elevation_m")
        self.holds_only(rows, kind, "time", *place, "course_deg", "speed_m_s", *self.texts)
        return self.grouped(
            rows,
            "<trkpt",
            attribute("lat", decimal(pl.col("latitude"))),
            attribute("lon", decimal(pl.col("longitude"))),
            ">",
            element("ele", decimal(pl.col("elevation_m"))),
            element("time", pl.col("time").dt.to_string(ISO_TIME)),
            element("course", decimal(pl.col("course_deg"))),
            element("speed", decimal(pl.col("speed_m_s"))),
            element("cmt", escaped(pl.col("remarks"))),
            "</trkpt>\n",
        )

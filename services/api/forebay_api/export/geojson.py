"""GeoJSON (RFC 7946): a feature for each row, with the other columns as its properties."""

import json
import re

import polars as pl

from forebay_api.export.writer import ISO_TIME, Writer, joined

_SHAPES = {
    name.upper(): name
    for single in ("Point", "LineString", "Polygon")
    for name in (single, f"Multi{single}")
}
_WKT = re.compile(r"\s*([A-Z]+)(?: Z)?\s*(\(.*\))\s*", re.DOTALL)
_POSITION = re.compile(r"[^\s(),]+(?:\s+[^\s(),]+){1,2}")


class GeoJsonWriter(Writer):
    _is_first = True

    def start(self) -> bytes:
        return b'{"type":"FeatureCollection","features":['

    def write(self, kind: str, rows: pl.DataFrame) -> bytes:
        # GeoJSON's third number is a height over the ellipsoid, which an elevation need not be.
        geometry = '{"type":"Point","coordinates":[' + pl.format("{},{}]", "longitude", "latitude")
        geometry += "}"
        if "wkt" in rows:
            geometry = pl.lit(pl.Series(map(_geometry, rows["wkt"]), dtype=pl.String))
        rows = rows.with_columns(pl.col(pl.Datetime).dt.to_string(ISO_TIME))
        text = joined(
            rows,
            ',\n{"type":"Feature","geometry":',
            geometry.fill_null("null"),
            ',"properties":',
            pl.struct(pl.exclude("key", "latitude", "longitude")).struct.json_encode(),
            "}",
        )
        is_first, self._is_first = self._is_first, False
        return text[is_first:]

    def end(self) -> bytes:
        return b"\n]}\n"


def _geometry(wkt: str) -> str | None:
    """None for what is not a plain shape. The property `wkt` still has it."""
    found = _WKT.fullmatch(wkt.upper())
    if not found or not (shape := _SHAPES.get(found[1])):
        return None
    try:
        text = _POSITION.sub(lambda one: str(list(map(float, one[0].split()))), found[2])
        parts = json.loads(text.replace("(", "[").replace(")", "]"))
    except (ValueError, RecursionError):
        return None
    if not parts:
        return None
    if shape.endswith("Point"):
        points = [part[0] if part and isinstance(part[0], list) else part for part in parts]
        parts = points[0] if shape == "Point" else points
    return json.dumps({"type": shape, "coordinates": parts})

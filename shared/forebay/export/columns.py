"""The columns of an export. Forebay knows its own CSV files by them."""

import polars as pl

from forebay.export.formats import KINDS
from forebay.records import COLUMNS, SENSOR_NAMES, SERIES_NAMES, TIME, Columns

TEXT = pl.String()
SOURCE = ("privacy", "job_id", "file", "line")
TABLE_SOURCE = ("_job_id", "_line")

SENSOR: Columns = dict.fromkeys(("platform", "sensor", "nationality", "identifier"), TEXT)
SERIES: Columns = {
    **dict.fromkeys(("location", "variable", "unit", "qualifiers", "member"), TEXT),
    "forecast_time": TIME,
    **dict.fromkeys(("nature", "stamp"), TEXT),
    "interval_seconds": pl.Int32(),
}

_NOT_OF_A_ROW = {*SENSOR_NAMES, *SERIES_NAMES, *SOURCE, "unit", "meaning"}


def measured(kind: str) -> Columns:
    """What each row has of its own."""
    columns = next(COLUMNS[one] for one in KINDS if one == kind)
    passed_over = _NOT_OF_A_ROW | ({"time"} if "start_time" in columns else set())
    return {name: type_ for name, type_ in columns.items() if name not in passed_over}


def exported(kind: str) -> Columns:
    """Times first, then names, values, and where the row came from."""
    own = measured(kind)
    names = SERIES if kind == "readings" else SENSOR
    first = ("time", "start_time", "end_time", "location", "variable", "value")
    columns = {**names, **own} if names is SENSOR else {"unit": TEXT, **own, **names}
    leading = {name: columns[name] for name in first if name in columns}
    return {**leading, **columns, **dict.fromkeys(SOURCE, TEXT), "line": pl.Int32()}

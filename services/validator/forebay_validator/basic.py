"""Basic validation: each position and direction lies within its bounds."""

import polars as pl

from forebay.findings import Findings
from forebay.jobs import Kind
from forebay.records import COLUMNS

# Column: the field that a report names, and its bounds in degrees, both inclusive.
BOUNDS = {
    "latitude": ("latitude", -90, 90),
    "longitude": ("longitude", -180, 180),
    "heading_deg": ("heading", 0, 360),
    "course_deg": ("course", 0, 360),
}


def check_basic(kind: Kind, rows: pl.DataFrame, findings: Findings) -> None:
    """One error for each value out of bounds. An absent value passes."""
    for column, (field, lowest, highest) in BOUNDS.items():
        if column not in COLUMNS.get(kind, ()) or column not in rows:
            continue
        outside = ~rows[column].is_between(lowest, highest)
        if outside.any():
            message = pl.format(
                f"The {field} is {{}}°, but must be from {lowest}° to {highest}°.", column
            )
            faulty = rows.select("line", column).filter(outside)
            findings.errors(faulty, message, rule="range", field=field)

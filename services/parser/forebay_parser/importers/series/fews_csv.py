"""Delft-FEWS CSV: rows of location names, location ids and parameters, then a row for each time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from forebay.names import as_it_reads
from forebay.sdk import Batch, FileError, Record, Sheet, Timestamps, ValueColumn, ValueColumns
from forebay_parser.importers.series.downloads import Opening
from forebay_parser.importers.series.signed_table import HEADER_LINES, SignedTable

_LOCATIONS = re.compile(r"(?i)\ufffd*Location\s?Ids?")
_WITH_UNIT = re.compile(r"(.*?)\s*\[([^\[\]]*)\]")
_MISSING = ("NaN", "-999")


class FewsCsv(SignedTable):
    name = "FEWS-CSV"
    signature = re.compile(r'(?i)^[\ufffd" ]*Location\s?Ids?[" ]*[,;\t]')
    opening = Opening(("Time",), "^Location ?Names?$", "^Location ?Ids?$")

    def fit(self, sheet: Sheet) -> int:
        return bool(_header(sheet))

    def read_download(self, sheet: Sheet) -> Iterator[Batch]:
        if not (header := _header(sheet)):
            message = "The header needs a row that starts 'Location Ids', then one of 'Time'."
            raise FileError(message, rule="header", line=sheet.head[0].line if sheet.head else 1)
        locations, parameters = header
        body = sheet.body(max(parameters, locations, key=_width), parameters.line + 1)
        body = replace(body, time_column=0)
        columns = [_column(sheet, locations, parameters, at) for at in range(1, body.width)]
        values = ValueColumns(body, columns, missing=_MISSING, decimal=_decimal(sheet, parameters))
        times = Timestamps(body, (0,))
        for rows in body:
            yield values.batch(rows, time=times.field(rows))
        values.warn_of_passed_over({})


def _header(sheet: Sheet) -> tuple[Record, Record] | None:
    """A long table may have a column `Location Id` too, but no row `Time` below it."""
    for locations, parameters in pairwise(sheet.head[:HEADER_LINES]):
        if _LOCATIONS.fullmatch(locations.text(0)) and parameters.text(0).lower() == "time":
            return locations, parameters
    return None


def _width(record: Record) -> int:
    return max(column for column, text in enumerate(record.cells) if text)


def _column(sheet: Sheet, locations: Record, parameters: Record, column: int) -> ValueColumn:
    location, title = as_it_reads(locations.text(column)), as_it_reads(parameters.text(column))
    variable, unit = found.groups() if (found := _WITH_UNIT.fullmatch(title)) else (title, "")
    for record, name, what in (
        (locations, location, "location"),
        (parameters, variable, "parameter"),
    ):
        if not name:
            raise FileError(
                f"Column {column + 1} has no {what} id.", rule="header", line=record.line
            )
    sheet.mark(locations, column, "location", location)
    sheet.mark(parameters, column, "variable", title)
    return ValueColumn(
        column,
        f"{location} {variable}",
        variable,
        unit.strip() or None,
        is_numeric=True,
        location=location,
    )


def _decimal(sheet: Sheet, parameters: Record) -> str | None:
    """Semicolons go with decimal commas, unless a spreadsheet has saved the file again."""
    if sheet.separator == ",":
        return "point"
    rows = (record for record in sheet.head if record.line > parameters.line)
    numbers = "".join(text for record in rows for text in record.cells[1:])
    return "comma" if "," in numbers and "." not in numbers else None

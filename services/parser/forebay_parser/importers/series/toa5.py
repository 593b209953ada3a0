"""Campbell Scientific's TOA5 tables: four header rows, then one column for each variable."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, takewhile

from forebay.meaning import Meaning
from forebay.names import as_it_reads
from forebay.sdk import (
    Batch,
    FileError,
    Record,
    Sheet,
    Timestamps,
    ValueColumn,
    ValueColumns,
    fields,
)
from forebay.sdk.codes import LIKELY_CODES
from forebay_parser.importers.series.downloads import Opening
from forebay_parser.importers.series.signed_table import HEADER_LINES, SignedTable

_MISSING = (
    *("NAN", "INF", "+INF", "-INF"),
    # The largest of the logger's two-byte floats, which it writes on overflow.
    *("7999", "-7999"),
    # NAN in a whole number, and -INF once Excel has taken it for a formula.
    *("-2147483648", "#NAME?"),
)
_TIME_OF_EXTREME = ("tmx", "tmn")
# A logger stamps a record when it has finished the interval. A wind vector (WVc) is no plain mean.
_MEANINGS = {
    "tot": Meaning(nature="total", stamp="end").text(),
    "etsz": Meaning(nature="total", stamp="end").text(),
    "avg": Meaning(nature="mean", stamp="end").text(),
    "min": Meaning(nature="minimum", stamp="end").text(),
    "max": Meaning(nature="maximum", stamp="end").text(),
    "std": Meaning(stamp="end").text(),
    "wvc": Meaning(stamp="end").text(),
}


class Toa5(SignedTable):
    name = "TOA5"
    # It need not be on line 1: a general reader would store the overflow codes.
    signature = re.compile(r'^[\ufffd" ]*TOA5[" ]*[,;\t]')
    opening = Opening(("TOA5",), "^TOA5$")

    def fit(self, sheet: Sheet) -> int:
        return any(map(_is_station, sheet.head[:HEADER_LINES]))

    def read_download(self, sheet: Sheet) -> Iterator[Batch]:
        station, names, units, processing = _header(sheet)
        titles = [name.upper() for name in names.cells]
        time = titles.index("TIMESTAMP")
        body = replace(sheet.body(names, processing.line + 1), time_column=time)
        columns, passed_over = [], {}
        for column, name in enumerate(map(as_it_reads, names.cells[: body.width])):
            if processing.text(column).lower() in _TIME_OF_EXTREME or not name:
                passed_over[column] = name or f"column {column + 1}"
            elif titles[column] not in ("TIMESTAMP", "RECORD"):
                meaning = _MEANINGS.get(processing.text(column).lower())
                unit = as_it_reads(units.text(column)) or None
                columns.append(ValueColumn(column, name, name, unit, meaning=meaning))
                sheet.mark(processing, column, "meaning", meaning)
                sheet.mark(names, column, "variable", name)
                sheet.mark(units, column, "unit", unit)
        sheet.mark(station, 1, "location", station.text(1))

        # Only a spreadsheet that saved the file again can have changed the logger's points.
        decimal = "point" if sheet.separator == "," else None
        values = ValueColumns(
            body, columns, missing=_MISSING, suspect=LIKELY_CODES, decimal=decimal
        )
        times = Timestamps(body, (time,))
        location = fields.constant("location", as_it_reads(station.text(1)) or None)
        for rows in body:
            yield values.batch(rows, time=times.field(rows), location=location)
        values.warn_of_passed_over(passed_over)


def _is_station(record: Record) -> bool:
    return record.text(0).endswith("TOA5") and len(record.cells) > 1


def _header(sheet: Sheet) -> list[Record]:
    records = dropwhile(lambda record: not _is_station(record), sheet.head)
    header = list(takewhile(lambda record: not record.text(0)[:1].isdigit(), records))[:4]
    if len(header) == 3 and header[2].text(0) == "TS":
        # A row of processing with only empty cells is no record.
        header.append(Record(header[2].line, []))
    if len(header) < 4:
        message = "The header needs four rows: station, column names, units and processing."
        raise FileError(message, rule="header", line=header[-1].line if header else 1)
    names = header[1]
    if "TIMESTAMP" not in map(str.upper, names.cells):
        message = "There is no TIMESTAMP column. Export the table again with its time stamps."
        raise FileError(message, rule="header", line=names.line)
    return header

"""The US Geological Survey's RDB tables of instantaneous values, daily values and annual peaks."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import polars as pl

from forebay.sdk import (
    Batch,
    ColumnImporter,
    Field,
    FileError,
    InputFile,
    Rows,
    Sheet,
    cell,
    fields,
    text_sheet,
    workbook_sheets,
)
from forebay.sdk.sheet_choice import read_sheets
from forebay.sdk.workbooks import is_saved_as_workbook
from forebay_parser.importers.series.blocks import BlockFile, Part, Stamp
from forebay_parser.importers.series.missing_values import or_missing
from forebay_parser.importers.series.signed_table import first_lines
from forebay_parser.importers.series.usgs_rdb_header import (
    HEADER_LINES,
    TITLES,
    Site,
    SiteHeader,
    Value,
)
from forebay_parser.importers.series.zones import US_ZONE_HOURS

# The list of sites may be so long that the first titles lie beyond the file's head.
_SITE_LIST = re.compile(r"# Data for the following [0-9]+ site\(s\) are contained in this file")
_WORDS = ("Bkw", "Dis", "Dry", "Eqp", "Fld", "Ice", "Mnt", "Pmp", "Pr", "Rat", "Ssn", "Tst", "Zfl")
_MISSING = (*_WORDS, "***", "--", "-999999")
_READ = ("agency_cd", "site_no", "datetime", "tz_cd", "peak_dt", "peak_tm", "ag_dt", "ag_tm", None)
_BOUND, _ESTIMATE = "only a bound", "estimated"
_STAGE_DOUBTS = {"4": _BOUND, "5": _ESTIMATE}
#: The qualifier codes that say that a number was not measured, for time series and each peak.
_DOUBTS = {
    None: {"<": _BOUND, ">": _BOUND, "e": _ESTIMATE, "E": _ESTIMATE},
    "peak_va": {"2": _ESTIMATE, "4": _BOUND, "8": _BOUND},
    "gage_ht": _STAGE_DOUBTS,
    "ag_gage_ht": _STAGE_DOUBTS,
}
_SITE_DIGITS = 8
_MAX_PADDING = 1000
_SEARCHED_ROWS = 500


class UsgsRdb(ColumnImporter):
    name = "USGS-RDB"

    def claims(self, file: InputFile) -> bool:
        return _separator(file) is not None

    def read(self, file: InputFile) -> Iterator[Batch]:
        self._file, self._separator = file, _separator(file) or "\t"
        if is_saved_as_workbook(file) and (sheets := workbook_sheets(file, _SEARCHED_ROWS)):
            fitting = [one for one in sheets if any("site_no" in row.cells for row in one.head)]
            return read_sheets(file, fitting or sheets, sheets, self._read_sheet)
        return self._read_sheet(text_sheet(file, self._separator))

    def _read_sheet(self, sheet: Sheet) -> Iterator[Batch]:
        file, header = self._file, partial(SiteHeader, self._separator)
        self._sites = BlockFile(sheet, HEADER_LINES, r'^"?USGS"?[\t,;]', header)
        self._words: Counter[str] = Counter()
        self._unread: set[str] = set()
        yield from self._sites.readings(self._readings)
        if words := [f"{word} ({count:,})" for word, count in sorted(self._words.items())]:
            message = f"These words stand in place of values: {', '.join(words)}."
            file.findings.warn(message, rule="missing")
        if self._unread:
            message = f"No readings were taken from {', '.join(map(repr, sorted(self._unread)))}."
            file.findings.warn(message, rule="ignored")

    def _readings(self, part: Part[Site]) -> Iterator[pl.DataFrame]:
        shape = part.blocks[0].shape
        # A spreadsheet pads the rows of each site to the width of the widest.
        part = part.with_rows(rows := part.rows.exactly(len(shape.titles), _MAX_PADDING))
        if not rows:
            return
        if not shape.values:
            message = "No column is titled as a series, such as 69928_00060, or as a peak."
            raise FileError(message, rule="header", line=rows.frame["line"][0])
        for column, title in enumerate(shape.titles):
            if title not in _READ and _is_filled(rows, column).any():
                self._unread.add(title or f"column {column + 1}")
        shared = rows.read(location=_site_number(*shape.columns("site_no")))
        time = shape.columns("datetime") or shape.columns("peak_dt", "peak_tm")
        shared = shared.hstack(self._times(part, time))
        for value in shape.values:
            own, of_row = part, shared
            if value.peak == "ag_gage_ht" and (columns := shape.columns("ag_dt", "ag_tm")):
                # The year's highest stage is given only where it did not come with the peak.
                is_given = _is_filled(rows, value.column)
                if not is_given.any():
                    continue
                own = part.with_rows(rows.where(is_given))
                of_row = shared.filter(is_given).with_columns(self._times(own, columns))
            yield self._column(own, value, of_row)

    def _times(self, part: Part[Site], columns: tuple[int, ...]) -> pl.DataFrame:
        """`time`, and the `reason` to doubt it."""
        rows, shape = part.rows, part.blocks[0].shape
        zone_column, is_peak = shape.columns("tz_cd"), not shape.columns("datetime")
        zone, tidy = "UTC" if zone_column else None, _first_of_unknown if is_peak else None
        times = self._sites.times(
            part, Stamp("time", columns, zone, shape.columns("site_no"), tidy)
        )
        if zone_column:
            times -= rows.read(_offset=_offset(*zone_column))["_offset"]
        rows.mark("time", columns + zone_column, times)
        is_vague = rows.text(columns[0]).str.ends_with("-00") if is_peak else pl.lit(False)
        reason = pl.when(is_vague).then(pl.lit("day or month unknown"))
        return rows.frame.select(time=times, reason=reason)

    def _column(self, part: Part[Site], value: Value, shared: pl.DataFrame) -> pl.DataFrame:
        rows, column = part.rows, value.column
        titles = {site.titles[column] for site in part.blocks}
        title = titles.pop() if len(titles) == 1 else f"column {column + 1}"
        is_comma = (
            self._separator == ";"
            and rows.frame.select(rows.text(column).str.contains(",", literal=True).any()).item()
        )
        number = fields.number(title, column, decimal_comma=is_comma)
        wanted = {"value": or_missing(number, _MISSING, rows, self._file)}
        if value.flag_column is not None:
            wanted["source_flag"] = fields.text("qualifier", value.flag_column)
        own = rows.read(**wanted)
        if own["value"].has_nulls():
            texts = rows.frame.filter(own["value"].is_null()).select(rows.text(column))[:, 0]
            self._words.update(dict(texts.filter(texts.is_in(_WORDS)).value_counts().iter_rows()))
        reason = shared["reason"]
        if value.flag_column is not None:
            reason = reason.fill_null(_doubts(own["source_flag"], _DOUBTS[value.peak]))
        return shared.with_columns(
            own.drop("line", "sound"),
            sound=shared["sound"] & own["sound"] & shared["time"].is_not_null(),
            variable=part.names(lambda site: site.titles[column]),
            unit=part.names(lambda site: site.units.get(site.titles[column])),
            meaning=part.names(lambda site: site.meaning(column)),
            reason=reason,
            quality=pl.when(reason.is_not_null()).then(pl.lit("doubtful")),
        )


def _separator(file: InputFile) -> str | None:
    """A tab, unless a spreadsheet saved the file again. The row of widths marks the format."""
    head = first_lines(file, _SEARCHED_ROWS) if is_saved_as_workbook(file) else file.head
    if not any("site" in line.lower() for line in head[:20_000]):
        return None
    filled = [line for line in head if line.strip('\t,; "')]
    for titles, widths in pairwise(filled):
        if (match := re.match(r'(?i)[\s,;"]*[0-9]+[sdn][ "]*([\t,;])', widths)) is not None:
            return match[1] if re.match(TITLES, titles[:10_000]) else None
    return "\t" if any(map(_SITE_LIST.match, head[:100])) and filled[-1][0] == "#" else None


def _is_filled(rows: Rows, column: int) -> pl.Series:
    return rows.frame.select(rows.text(column) != "").to_series()


def _site_number(column: int) -> Field:
    """It has eight digits or more, so the zeros that a spreadsheet dropped can be put back."""
    text = cell(column)
    is_sound = text.str.contains("^[0-9A-Za-z]+$")
    value = pl.when(is_sound).then(text.str.zfill(_SITE_DIGITS)).cast(pl.Categorical())
    return Field("site_no", (column,), value, "name", "is not a site number")


def _offset(column: int) -> Field:
    minutes = {zone: round(hours * 60) for zone, hours in US_ZONE_HOURS.items()}
    east = cell(column).str.to_uppercase().replace_strict(minutes, default=None)
    problem = "is not the code of a time zone, such as EST, PDT or UTC"
    return Field("tz_cd", (column,), pl.duration(minutes=east), "time", problem)


def _first_of_unknown(stamp: pl.Expr) -> pl.Expr:
    """A historic peak has 00 for a month or day that nobody knows."""
    return stamp.str.replace_all("-00", "-01", literal=True)


def _doubts(flags: pl.Series, doubts: dict[str, str]) -> pl.Series:
    reasons = {
        flag: next((doubts[code] for code in re.split("[:, ]", flag) if code in doubts), None)
        for flag in flags.unique().drop_nulls()
    }
    return flags.replace_strict(reasons, default=None, return_dtype=pl.String)

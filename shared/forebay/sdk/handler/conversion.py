"""Reads a parser's reports by whole columns, with the code that tables and format files use."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import polars as pl

from forebay.findings import Findings
from forebay.grids import grid_batch
from forebay.records import TIME, Batch
from forebay.sdk import fields
from forebay.sdk.codes import LIKELY_CODES, TRACE, Codes, ask_if_missing
from forebay.sdk.decimals import Decimals
from forebay.sdk.handler.columns import EXACT
from forebay.sdk.handler.marking import mark_reports
from forebay.sdk.handler.reported_rows import COLUMN, OncePerLine, as_body, as_rows, as_sheet
from forebay.sdk.handler.spelling import Spelling
from forebay.sdk.handler.spool import Spool
from forebay.sdk.input_file import InputFile
from forebay.sdk.rows import Rows, quoted
from forebay.sdk.timestamps import Timestamps

Key = TypeVar("Key")

_NAMES = {
    "location": "location",
    "variable": "parameter",
    "unit": "unit",
    "qualifiers": "qualifiers",
    "member": "member",
    "source_flag": "flag",
}
_SERIES = ("location", "parameter", "qualifiers", "member", "forecast_time")
_GRID_COLUMNS = ("line", "time", "forecast_time", *_NAMES.keys() - {"source_flag"})
_BEYOND = {"<": "below the detection limit", ">": "above the detection limit"}
_REMEDY = "If it stands for a missing value, list it in the setting 'missing'."


class _Clock(NamedTuple):
    """A column of times, and one way of spelling them."""

    column: str
    pattern: str | None
    zone: str | None
    is_exact: bool


class Conversion:
    def __init__(self, file: InputFile, spool: Spool) -> None:
        self._file = file
        self._spool = spool
        self._spellings = list(spool.spellings)
        self._findings = OncePerLine(file.findings)
        self._timestamps: dict[_Clock, Timestamps] = {}
        self._decimals: dict[str | None, Decimals] = {}

    def __iter__(self) -> Iterator[Batch]:
        trace = self._file.findings.trace
        for reports in self._spool.chunks():
            if trace:
                reports = reports.filter(pl.col("line").is_between(trace.lines[0], trace.lines[-1]))
                if not reports.height:
                    continue
            rows = self._shared(reports)
            if "grid" in reports:
                is_grid = reports["grid"].is_not_null()
                yield from self._grids(reports.filter(is_grid), rows.filter(is_grid))
                reports, rows = reports.filter(~is_grid), rows.filter(~is_grid)
            if reports.height:
                rows = rows.hstack(_by_parts(_split(reports, "spelling"), self._values))
                if trace:
                    mark_reports(trace, reports, rows)
                yield Batch("readings", rows.drop_nulls("time"))

    def _shared(self, reports: pl.DataFrame) -> pl.DataFrame:
        """All but the values."""
        names = {
            key: fields.name(name, COLUMN[name]).optional("")
            for key, name in _NAMES.items()
            if name in reports and reports[name].count()
        }
        rows = as_rows(reports, self._findings).read(**names).drop("sound")
        for column in ("time", "forecast_time"):
            if column in reports:
                rows = rows.hstack(_by_parts(self._by_clock(reports, column), self._times))
        if "meaning" in reports:
            rows = rows.with_columns(reports["meaning"])
        if said := [pl.col(name) for name in ("beyond", "comment") if name in reports]:
            said[0] = said[0].replace(_BEYOND) if "beyond" in reports else said[0]
            remarks = pl.concat_str(said, separator="; ", ignore_nulls=True).replace("", None)
            rows = rows.hstack(reports.select(remarks=remarks.str.replace_all("\0", "\ufffd")))
        return rows

    def _by_clock(self, reports: pl.DataFrame, column: str) -> dict[_Clock, pl.DataFrame]:
        text = pl.col(column)
        exact = text.str.starts_with(EXACT)
        if column == "forecast_time":
            # It comes from a header, which need not spell times as the lines do.
            exact |= text.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}T")
        reports = reports.with_columns(
            text.str.strip_prefix(EXACT), is_exact=exact.fill_null(False)
        )
        parts: dict[_Clock, list[pl.DataFrame]] = {}
        for number, spelt in _split(reports, "spelling").items():
            pattern, zone, *_ = self._spellings[number]
            for is_exact, part in _split(spelt, "is_exact").items():
                clock = _Clock(column, None if is_exact else pattern, zone, bool(is_exact))
                parts.setdefault(clock, []).append(part)
        return {clock: _in_order(some) for clock, some in parts.items()}

    def _times(self, clock: _Clock, reports: pl.DataFrame) -> pl.DataFrame:
        if clock not in self._timestamps:
            # Order settles the repeated hour only for times that run on, which a forecast's do not.
            series = _SERIES if clock.column == "time" else ("ordinal",)
            self._timestamps[clock] = Timestamps(
                as_body(self._file, partial(self._all_of, clock)),
                (COLUMN[clock.column],),
                zone=clock.zone,
                pattern=clock.pattern,
                series=tuple(COLUMN[name] for name in series),
                name=clock.column,
            )
        field = self._timestamps[clock].field(_numbered(reports))
        if clock.column == "forecast_time":
            field = field.optional("")
        elif reports["time"].has_nulls():
            problem = pl.when(pl.col("time").is_null()).then(pl.lit("is no time: none was given"))
            field = replace(field, problem=problem.otherwise(field.problem))
        times = as_rows(reports, self._findings).read(**{clock.column: field})
        return times.select(pl.col(clock.column).cast(TIME))

    def _all_of(self, clock: _Clock) -> Iterator[Rows]:
        for reports in self._spool.chunks():
            if clock.column in reports:
                part = self._by_clock(reports, clock.column).get(clock)
                yield from () if part is None else [_numbered(part)]

    def _values(self, number: int, reports: pl.DataFrame) -> pl.DataFrame:
        """`value`, which is null where it is missing, and `reason` for a trace."""
        spelling = self._spellings[number]
        texts = values = pl.repeat(None, reports.height, eager=True)
        if "value" in reports:
            texts = reports["value"].str.strip_chars()
            values = self._decimals_for(spelling.decimal).read(texts.fill_null(""))
        if "number" in reports:
            values = reports["number"].fill_null(values)
        texts, values = texts.cast(pl.String).fill_null(""), values.cast(pl.Float64)
        is_trace = Codes.of(spelling.trace, self._file.setting("trace")).found(texts, values)
        is_missing = self._missing(spelling).found(texts, values)
        if (is_wrong := values.is_null() & ~is_missing & ~is_trace).any():
            wrong = reports.with_columns(text=texts).filter(is_wrong)
            message = pl.format("{} is not a number. {}", quoted(pl.col("text")), pl.lit(_REMEDY))
            self._findings.errors(wrong, message, rule="number", field="value")
        if not (spelling.missing or spelling.missing_ranges or self._file.setting("missing")):
            is_suspect = values.is_in(list(map(float, LIKELY_CODES))) & ~is_trace
            for row in is_suspect.arg_true().head(1):
                ask_if_missing(self._file.findings, values[row], reports["line"][row])
        value = pl.lit(values)
        if step := spelling.resolution:
            value = ((value / step).round() * step).round_sig_figs(15)
        return pl.select(
            value=pl.when(is_trace).then(0.0).when(~is_missing).then(value),
            reason=pl.when(is_trace).then(pl.lit(TRACE)),
        )

    def _missing(self, spelling: Spelling) -> Codes:
        codes = Codes.of(("", "nan", *spelling.missing), self._file.setting("missing"))
        return replace(codes, ranges=codes.ranges.union(spelling.missing_ranges))

    def _decimals_for(self, mark: str | None) -> Decimals:
        def all_texts() -> Iterator[pl.Series]:
            numbers = [at for at, one in enumerate(self._spellings) if one.decimal == mark]
            for reports in self._spool.chunks():
                reports = reports.filter(pl.col("spelling").is_in(numbers))
                grids = reports["grid"].drop_nulls() if "grid" in reports else ()
                yield from _texts_of(reports)
                for grid in grids:
                    yield from _texts_of(self._spool.grid(grid)[1])

        if mark not in self._decimals:
            self._decimals[mark] = Decimals(as_sheet(self._file), all_texts, mark)
        return self._decimals[mark]

    def _grids(self, reports: pl.DataFrame, rows: pl.DataFrame) -> Iterator[Batch]:
        described = rows.select(name for name in _GRID_COLUMNS if name in rows)
        kept = reports.select("spelling", "grid").iter_rows()
        for (spelling, grid), names in zip(kept, described.iter_rows(named=True), strict=True):
            geometry, cells = self._spool.grid(grid)
            values = self._values(spelling, cells.with_columns(line=names["line"]))["value"]
            if names["time"]:
                yield grid_batch(geometry, values.to_numpy(), **names)


def _split(reports: pl.DataFrame, column: str) -> dict[int, pl.DataFrame]:
    if (reports[column] == reports[column][0]).all():
        return {reports[column][0]: reports}
    return {key: part for (key,), part in reports.partition_by(column, as_dict=True).items()}


def _by_parts(
    parts: dict[Key, pl.DataFrame], read: Callable[[Key, pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    """What is read from each part, back in the order of the reports."""
    results = [read(key, part).with_columns(part["ordinal"]) for key, part in parts.items()]
    return _in_order(results).drop("ordinal")


def _in_order(parts: list[pl.DataFrame]) -> pl.DataFrame:
    return parts[0] if len(parts) == 1 else pl.concat(parts).sort("ordinal")


def _numbered(reports: pl.DataFrame) -> Rows:
    """`Timestamps` tells rows apart by their line, which several reports may share."""
    return as_rows(reports.with_columns(line="ordinal"), Findings())


def _texts_of(reports: pl.DataFrame) -> list[pl.Series]:
    return [reports["value"].drop_nulls().str.strip_chars()] if "value" in reports else []

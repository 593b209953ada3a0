"""Nisida reports: positions, detections, attacks, narrative and sensor times, split by slashes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

from forebay.jobs import Kind
from forebay.records import COLUMNS, TIME
from forebay.sdk import Batch, ColumnImporter, FileError, InputFile
from forebay_parser.importers.tracks.joined_lines import report_joined
from forebay_parser.importers.tracks.nisida_fields import Records, cell, given, printable, split
from forebay_parser.importers.tracks.nisida_rows import KINDS, STATE, UNKNOWN, Reading
from forebay_parser.importers.tracks.passed_over import warn_of_passed_over
from forebay_parser.importers.tracks.rollover import is_sorted

_UNIT = "(?i)^[\\s\ufffd]*UNIT\\s*/"
_LATE_UNIT = "/.*UNIT/[^/]+/[A-Z]{3}[0-9]{2}/"
# Looser than a sound time, so that a record with a faulty one is an error and not passed over.
_TIMED = (
    r"^\s*[0-9]{4}\w{0,4}\s*(?:/|$)"
    rf"|^[^/0-9]*[0-9][^/]*/\s*(?:{'|'.join(KINDS)}|[0-9]{{4}}\.[0-9]+[NS])\s*/"
)
_SECTION = r"(?i)^\s*$|^[/ \t]*(?:POS|TACT)[/ \t]*$"
_HALF_MONTH_DAYS = 15
_NO_MONTH = "The record could be of either of two months. Put a UNIT line above it."
_LINE, _TEXT, _CODE, _IS_UNIT = pl.col("line"), pl.col("text"), pl.col("code"), pl.col("is_unit")


class Nisida(ColumnImporter):
    name = "Nisida"
    stores_extractions = True

    def claims(self, file: InputFile) -> bool:
        first = next((text for text in file.head if text.strip()), "")
        # A table may well start with a title such as "Unit/Sensor".
        is_likely = file.suffix == ".txt" and first.startswith("UNIT/")
        return is_likely or (bool(re.match(_UNIT, first)) and first.count("/") >= 3)

    def read(self, file: InputFile) -> Iterator[Batch]:
        report = _Report(file)
        # Once the answer lets months turn, a record depends on all those before it.
        memory = None if file.setting("row_order") else r"(?i)^\W*UNIT\s*/"
        for lines in file.lines(memory=memory):
            yield from report.read(lines)
        yield from report.finish()
        warn_of_passed_over(file.findings, "Lines that are no records", report.ignored)


class _Report:
    """A record is read only when the next begins, since further lines may continue it."""

    def __init__(self, file: InputFile) -> None:
        self.ignored: Counter[str] = Counter()
        self._file, self._findings = file, file.findings
        #: The last record or UNIT line, and the continuations of that record.
        self._last = _heads(pl.DataFrame(schema={"line": pl.Int32, "text": pl.String}))
        self._continuations: list[pl.DataFrame] = []

    def read(self, lines: pl.DataFrame) -> Iterator[Batch]:
        report_joined(lines.filter(lines["text"].str.contains(_LATE_UNIT)), self._findings)
        is_head = lines["text"].str.contains(f"{_TIMED}|{_UNIT}")
        heads = pl.concat([self._last, _heads(lines.filter(is_head))])
        of_unit = pl.when(_IS_UNIT).then(pl.int_range(pl.len())).forward_fill().fill_null(0)
        heads = heads.with_columns(pl.col("platform", "month", "has_turned").gather(of_unit))
        heads = self._with_months_turned(heads)
        others = lines.filter(~is_head)
        # Reading stops at a faulty UNIT line, or when a record that has none is complete.
        is_lost = pl.col("platform").is_null() | pl.col("month").is_null()
        stops = heads.filter((is_lost & _IS_UNIT) | is_lost.shift())["line"]
        if stops.len():
            heads, others = (each.filter(stops[0] >= _LINE) for each in (heads, others))
        self._continuations.append(self._continuing(others, heads))
        if not is_head.any():
            return
        self._last = heads[-1:]
        batches = self._batches(heads[:-1])
        self._check_units(heads.filter(_IS_UNIT, lines["line"][0] <= _LINE))
        yield from batches

    def finish(self) -> list[Batch]:
        return self._batches(self._last) if self._last.height else []

    def _with_months_turned(self, heads: pl.DataFrame) -> pl.DataFrame:
        """The format wants a UNIT line for each month, which a report may well lack."""
        day = pl.when(~_IS_UNIT).then(cell(0).str.head(2).cast(pl.Int64, strict=False))
        turns = (day.diff() < -_HALF_MONTH_DAYS).fill_null(False)
        lines = heads.filter(turns)["line"]
        if lines.len() and is_sorted(self._file, lines[0], "month", "sorted"):
            count = turns.cum_sum().over(_IS_UNIT.cum_sum())
            month = pl.col("month").dt.offset_by(pl.format("{}mo", count))
            heads = heads.with_columns(month, has_turned=pl.col("has_turned") | (count > 0))
        # A later section may well start again in the month before.
        leaps = heads.filter("has_turned", day.diff() > _HALF_MONTH_DAYS)
        if "row_order" not in self._findings.questions:
            self._findings.errors(leaps, pl.lit(_NO_MONTH), rule="time", field="time")
        return heads

    def _continuing(self, lines: pl.DataFrame, heads: pl.DataFrame) -> pl.DataFrame:
        """The lines that continue a record. The others are counted or reported."""
        continues = lines["text"].str.contains(r"^\s*//")
        words = lines.filter(~continues, ~_TEXT.str.contains(_SECTION))["text"]
        self.ignored.update(words.str.extract("^([A-Z]{1,4})/").fill_null("other"))
        has_text = ~_IS_UNIT & _CODE.is_in(list(KINDS))
        owners = heads.select(_LINE, record=pl.when(has_text).then(_LINE))
        lines = lines.filter(continues).join_asof(owners, on="line")
        message = "The line continues a text, but the record before it has no text or remarks."
        strays = lines.filter(pl.col("record").is_null())
        self._findings.errors(strays, pl.lit(message), rule="continuation")
        text = _TEXT.str.strip_chars_start().str.slice(2)
        start = _TEXT.str.len_chars() - text.str.len_chars()
        return lines.drop_nulls("record").with_columns(text, start=start)

    def _batches(self, heads: pl.DataFrame) -> list[Batch]:
        records, continuations = heads.filter(~_IS_UNIT), pl.concat(self._continuations)
        self._continuations = [continuations.filter(record=self._last["line"].item())]
        if records["platform"].has_nulls():
            raise FileError("No UNIT line comes before it.", rule="header", line=records["line"][0])
        other = pl.when(_CODE.str.contains(r"^\p{L}+$")).then(pl.lit(UNKNOWN))
        read_as = pl.when(_CODE.is_in(list(KINDS))).then(_CODE).otherwise(other).fill_null(STATE)
        groups = records.with_columns(read_as=read_as).partition_by("read_as", as_dict=True)
        frames: dict[Kind, list[pl.DataFrame]] = defaultdict(list)
        for (code,), group in groups.items():
            for kind, rows in Reading(Records(group, continuations, self._findings), code).rows():
                if rows.height:
                    frames[kind].append(
                        rows.cast({name: COLUMNS[kind][name] for name in rows.columns})
                    )
        return [
            Batch(kind, pl.concat(parts, how="diagonal").sort("line"))
            for kind, parts in frames.items()
        ]

    def _check_units(self, lines: pl.DataFrame) -> None:
        if not lines.height:
            return
        units = Records(lines, pl.DataFrame(), self._findings)
        units.keep_wide(4, "a UNIT line")
        units.name(1, "platform", required=True)
        units.read(2, "month", _first_day, "time", "a month such as OCT03", required=True)
        if units.frame["sound"].sum() < lines.height:
            message = "Nothing after this UNIT line can be read. Its form is UNIT/name/MONYY/kind/."
            raise FileError(message, rule="header", line=lines["line"][-1])


def _heads(lines: pl.DataFrame) -> pl.DataFrame:
    """Records and UNIT lines in fields. The latter have a `platform` and `month`, if sound."""
    heads = split(lines).with_columns(
        is_unit=_TEXT.str.contains(_UNIT), code=cell(1).str.to_uppercase(), has_turned=False
    )
    units = heads.filter(_IS_UNIT, pl.col("width") >= 4).select(
        "line", platform=printable(given(1)), month=_first_day(given(2))
    )
    return heads.join(units, "line", "left", maintain_order="left")


def _first_day(text: pl.Expr) -> pl.Expr:
    year = text.str.tail(2)
    century = pl.when(year >= "69").then(pl.lit("19")).otherwise(pl.lit("20"))
    day = pl.format("1 {} {}{}", text.str.head(3), century, year)
    day = pl.when(text.str.contains(r"^[A-Za-z]{3}\s*[0-9]{2}$")).then(day)
    return day.str.to_date("%d %b %Y", strict=False).cast(TIME)

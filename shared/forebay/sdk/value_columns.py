"""Turns the value columns of a table into readings, one for each cell that holds a number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from forebay.jobs import MAX_FINDINGS
from forebay.records import Batch
from forebay.sdk.decimals import Decimals
from forebay.sdk.rows import Field, Rows, quoted
from forebay.sdk.sheets import Body

_TEXT, _VALUE, _SLOT = pl.col("text"), pl.col("value"), pl.col("slot")
# As in "<0.5", "(3.1)" and "1.2 m": a column of these holds measurements, not text.
_NEARLY_A_NUMBER = r"^[<>~(]? ?[-+\u2212]?[0-9][0-9.,]*([-)%]|\s*°\S*|\s+[^\s0-9]\S{0,7})?$"
_MAX_NAMED = 20


@dataclass(frozen=True)
class ValueColumn:
    column: int
    #: What messages call the column.
    title: str
    #: None if a field or the settings give it.
    variable: str | None = None
    unit: str | None = None
    #: Otherwise a column without any number is taken for text, and passed over.
    is_numeric: bool = False


class ValueColumns:
    """All the cells are read as one column, so that a wide table costs no more than a long one.

    `missing` lists the format's words and numbers for no value, and the setting adds to them.
    A number in `suspect` may be such a code, so it is asked about unless that setting is given.
    """

    def __init__(
        self,
        body: Body,
        columns: Sequence[ValueColumn],
        *,
        missing: Sequence[str] = (),
        suspect: Sequence[float] = (),
        decimal: str | None = None,
    ) -> None:
        self.reading_count = 0
        self._body = body
        self._findings = body.sheet.file.findings
        ignored = (body.sheet.file.setting("ignore_columns") or "").split(",")
        self._ignored = {each.column: each.title for each in columns if _is_listed(each, ignored)}
        self._columns = [each for each in columns if each.column not in self._ignored]
        declared = body.sheet.file.setting("missing")
        self._words = ["", *map(str.lower, missing), *(declared or "").split(",")]
        self._codes = pl.Series(self._words).cast(pl.Float64, strict=False).drop_nulls().to_list()
        self._suspect = [] if declared else list(map(float, suspect))
        self._decimals = Decimals(body.sheet, self._all_texts, decimal)
        self._numeric = {slot for slot, each in enumerate(self._columns) if each.is_numeric}
        #: The first word of each column in which no number has been seen yet.
        self._first_words: dict[int, pl.DataFrame] = {}

    def batch(self, rows: Rows, **fields: Field) -> Batch:
        """The readings of the rows. `fields` gives what those of a row share, such as `time`."""
        shared = rows.read(**fields)
        cells = self._cells(rows)
        cells = cells.with_columns(value=self._decimals.read(cells["text"]))
        self._check(cells, shared["line"])
        is_reading = cells["value"].is_not_null() & ~cells["value"].is_in(self._codes)
        if not shared["sound"].all():
            is_reading = is_reading & shared["sound"].gather(cells["row"])
        if not is_reading.all():
            cells = cells.filter(is_reading)
        if self._findings.trace:
            self._mark(rows, cells, shared["line"])
        readings = shared.drop("sound")
        if len(self._columns) != 1 or cells.height != readings.height:
            readings = readings[cells["row"]]
        for key in ("variable", "unit"):
            names = pl.Series([getattr(each, key) for each in self._columns], dtype=pl.Categorical)
            if names.count():
                of_column = pl.lit(names.gather(cells["slot"]))
                name = pl.coalesce(key, of_column) if key in fields else of_column
                readings = readings.with_columns(name.alias(key))
        self.reading_count += cells.height
        return Batch("readings", readings.hstack([cells["value"]]))

    def warn_of_passed_over(self, others: dict[int, str]) -> None:
        """After the last batch, name the columns of text and `others` (titles by column)."""
        texts = (self._columns[slot] for slot in self._first_words)
        passed = others | self._ignored | {each.column: each.title for each in texts}
        if passed:
            titles = [repr(passed[column]) for column in sorted(passed)]
            more = f" and {len(titles) - _MAX_NAMED:,} more" if len(titles) > _MAX_NAMED else ""
            message = f"No readings were taken from {', '.join(titles[:_MAX_NAMED])}{more}."
            self._findings.warn(message, rule="ignored")

    def _mark(self, rows: Rows, readings: pl.DataFrame, lines: pl.Series) -> None:
        trace = self._findings.trace
        assert trace
        wanted = lines.gather(readings["row"]).is_between(trace.lines[0], trace.lines[-1])
        for (row,), of_row in readings.filter(wanted).group_by("row"):
            line, cells = rows.frame.row(row)
            starts = trace.starts_of(line, cells := [text.strip() for text in cells])
            for slot, value in of_row.select("slot", "value").iter_rows():
                each = self._columns[slot]
                if (start := starts[each.column]) is not None:
                    shown = f"{value:.12g} {each.unit or ''}".rstrip()
                    trace.mark(line, start, cells[each.column], each.title, shown)

    def _cells(self, rows: Rows) -> pl.DataFrame:
        """The `text` of each value cell in file order, its `row`, and its column's `slot`."""
        count = len(self._columns)
        index = pl.int_range(len(rows) * count, dtype=pl.UInt32, eager=True)
        row, slot = index // max(count, 1), index % max(count, 1)
        if count == 1:
            texts = rows.frame.select(rows.text(self._columns[0].column)).to_series()
        else:
            widths = rows.frame["cells"].list.len()
            columns = pl.Series([each.column for each in self._columns], dtype=pl.UInt32)
            places = (widths.cum_sum() - widths).gather(row) + columns.gather(slot)
            texts = rows.frame["cells"].explode(empty_as_null=False).gather(places)
            texts = texts.str.strip_chars() if rows.padded else texts
        return pl.DataFrame({"row": row, "slot": slot, "text": texts})

    def _all_texts(self) -> Iterator[pl.Series]:
        return (self._cells(rows)["text"] for rows in self._body.look_ahead())

    def _check(self, cells: pl.DataFrame, lines: pl.Series) -> None:
        if self._suspect and (found := cells["value"].is_in(self._suspect).arg_true()).len():
            row, _, text, value = cells.row(found[0])
            question = (
                f"Does {text!r} on line {lines[row]} stand for a missing value? "
                "Give all such codes, with commas between them, or 'none'."
            )
            self._findings.ask("missing", question, f"{value:g}")
            self._suspect = []
        words = cells.clear()
        if cells["value"].has_nulls():
            words = cells.filter(_VALUE.is_null(), _TEXT != "")
            words = words.filter(~_TEXT.str.to_lowercase().is_in(self._words))
        if len(self._numeric) < len(self._columns):
            self._numeric.update(cells["slot"].filter(cells["value"].is_not_null()).unique())
            if words.height:
                nearly = words.filter(_TEXT.str.contains(_NEARLY_A_NUMBER))
                self._numeric.update(nearly["slot"].unique())
        if words.height or self._first_words:
            self._report(words.select("slot", "text", line=lines.gather(words["row"])))

    def _report(self, words: pl.DataFrame) -> None:
        is_numeric = _SLOT.is_in(list(self._numeric))
        firsts = words.filter(~is_numeric).unique("slot", keep="first")
        for index, slot in enumerate(firsts["slot"]):
            self._first_words.setdefault(slot, firsts[index])
        earlier = [self._first_words.pop(slot) for slot in self._numeric & set(self._first_words)]
        wrong = pl.concat([*earlier, words.filter(is_numeric)])
        listed = wrong.head(MAX_FINDINGS).select("line", "slot", quoted(_TEXT))
        mark = " with a decimal comma" if self._decimals.mark == "comma" else ""
        for line, slot, text in listed.iter_rows():
            message = (
                f"{text} is not a number{mark}. If it stands for a missing value, list it in the "
                "setting 'missing'. If the column holds text, list that in 'ignore_columns'."
            )
            self._findings.error(message, rule="number", line=line, field=self._columns[slot].title)
        self._findings.error_count += wrong.height - listed.height


def _is_listed(column: ValueColumn, names: list[str]) -> bool:
    return any(name and name.lower() in names for name in (column.title, column.variable))

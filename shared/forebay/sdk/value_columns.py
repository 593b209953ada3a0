"""Turns the value columns of a table into readings, one for each cell that holds a number."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

import polars as pl

from forebay.jobs import MAX_FINDINGS
from forebay.records import Batch
from forebay.sdk.codes import TRACE, Codes, all_false, ask_if_missing
from forebay.sdk.decimals import Decimals
from forebay.sdk.rows import Field, Rows, quoted
from forebay.sdk.sheets import Body
from forebay.sdk.twins import Twins

_TEXT, _VALUE, _SLOT = pl.col("text"), pl.col("value"), pl.col("slot")
# As in "<0.5", "(3.1)" and "1.2m": a column of these holds measurements, not text.
_NEARLY_A_NUMBER = (
    r"^[<>~(]? ?[-+\u2212]?\d[\d.,]*([-)%*]|\s*°\S*|\s+[^\s0-9]\S{0,7}|[.,]\d+\pL\S{0,7})?$"
)
_MAX_NAMED = 20
_NAMES = ("location", "variable", "qualifiers", "member", "unit", "meaning")

Key = TypeVar("Key", bound=Hashable)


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
    #: `Meaning.text()`.
    meaning: str | None = None
    location: str | None = None
    qualifiers: str | None = None
    member: str | None = None
    #: Its own codes for no value, and for too little to measure. See `Codes`.
    missing: tuple[str, ...] = ()
    trace: tuple[str, ...] = ()
    #: Its codes are all known, so none of its numbers is suspect.
    states_codes: bool = False
    #: The column of its own `source_flag`.
    flag: int | None = None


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
        self._missing = self._slots_by(
            lambda each: Codes.of(["", *missing, *each.missing], declared)
        )
        trace = body.sheet.file.setting("trace")
        self._traces = self._slots_by(lambda each: Codes.of(each.trace, trace))
        self._unsure = [slot for slot, each in enumerate(self._columns) if not each.states_codes]
        self._suspect = list(map(float, suspect)) if self._unsure and not declared else []
        self._decimals = Decimals(body.sheet, self._all_texts, decimal)
        self._missing_counts: Counter[int] = Counter()
        self._missing_count = 0
        self._twins = Twins()
        #: What the columns give their readings, by slot.
        self._names = {
            key: pl.Series(names, dtype=pl.Categorical)
            for key in _NAMES
            if (names := [getattr(each, key) for each in self._columns]).count(None) < len(names)
        }
        self._numeric = {slot for slot, each in enumerate(self._columns) if each.is_numeric}
        #: The first word of each column in which no number has been seen yet.
        self._first_words: dict[int, pl.DataFrame] = {}

    def batch(self, rows: Rows, **fields: Field) -> Batch:
        """The readings of the rows. `fields` gives what those of a row share, such as `time`."""
        shared = rows.read(**fields)
        cells = self.numbers(rows)
        is_reading = cells["value"].is_not_null()
        self._count_missing(cells["slot"].filter(~is_reading))
        self._twins.note(shared, is_reading)
        if not shared["sound"].all():
            is_reading = is_reading & shared["sound"].gather(cells["row"])
        if not is_reading.all():
            cells = cells.filter(is_reading)
        if self._findings.trace:
            self._mark(rows, cells, shared["line"])
        readings = shared[["line", *fields]]
        if len(self._columns) != 1 or cells.height != readings.height:
            readings = readings[cells["row"]]
        for key, names in self._names.items():
            of_column = pl.lit(names.gather(cells["slot"]))
            name = pl.coalesce(key, of_column) if key in fields else of_column
            readings = readings.with_columns(name.alias(key))
        self.reading_count += cells.height
        own = [column for column in cells if column.name not in ("row", "slot", "text")]
        return Batch("readings", readings.with_columns(own))

    def numbers(self, rows: Rows) -> pl.DataFrame:
        """Each cell's `row`, `slot`, `text`, `value` (null if it has none) and perhaps `reason`."""
        cells = self._cells(rows)
        cells = cells.with_columns(value=self._read(cells))
        is_trace = self._found(self._traces, cells)
        is_missing = self._is_missing(rows, cells) & ~is_trace
        if is_trace.any():
            value = pl.when(is_trace).then(0.0).otherwise(_VALUE)
            cells = cells.with_columns(value=value, reason=pl.when(is_trace).then(pl.lit(TRACE)))
        if is_missing.any():
            cells = cells.with_columns(value=pl.when(~is_missing).then(_VALUE))
        self._check(cells[["row", "slot", "text", "value"]], is_missing, rows.frame["line"])
        if any(each.flag is not None for each in self._columns):
            columns = pl.Series([each.flag for each in self._columns], dtype=pl.UInt32)
            flags = rows.texts_at(cells["row"], columns[cells["slot"]])
            cells = cells.with_columns(source_flag=pl.when(flags != "").then(flags))
        return cells

    def warn_of_passed_over(self, others: dict[int, str]) -> None:
        """After the last batch, name the columns of text and `others` (titles by column)."""
        self._twins.warn(self._findings)
        texts = (self._columns[slot] for slot in self._first_words)
        passed = others | self._ignored | {each.column: each.title for each in texts}
        if passed:
            titles = [repr(passed[column]) for column in sorted(passed)]
            more = f" and {len(titles) - _MAX_NAMED:,} more" if len(titles) > _MAX_NAMED else ""
            message = f"No readings were taken from {', '.join(titles[:_MAX_NAMED])}{more}."
            self._findings.warn(message, rule="ignored")

    def _read(self, cells: pl.DataFrame) -> pl.Series:
        return self._decimals.read(cells["text"])

    def _is_missing(self, rows: Rows, cells: pl.DataFrame) -> pl.Series:
        return self._found(self._missing, cells)

    def _slots_by(self, key: Callable[[ValueColumn], Key]) -> dict[Key, list[int]]:
        slots = defaultdict(list)
        for slot, each in enumerate(self._columns):
            slots[key(each)].append(slot)
        return slots

    def _found(self, slots_by_codes: dict[Codes, list[int]], cells: pl.DataFrame) -> pl.Series:
        """Which cells hold one of their own column's codes."""
        found = all_false(cells.height)
        for codes, slots in slots_by_codes.items():
            if len(slots) == len(self._columns):
                return codes.found(cells["text"], cells["value"])
            if codes.words:
                places = self._places(cells, slots)
                held = codes.found(cells["text"].gather(places), cells["value"].gather(places))
                found = found.scatter(places.filter(held), True)
        return found

    def _places(self, cells: pl.DataFrame, slots: list[int]) -> pl.Series:
        """The indices of these columns' cells."""
        count = len(self._columns)
        index = pl.int_range(cells.height // count * len(slots), dtype=pl.UInt32, eager=True)
        return index // len(slots) * count + pl.Series(slots, dtype=pl.UInt32)[index % len(slots)]

    def _count_missing(self, slots: pl.Series) -> None:
        """A column's gaps stop counting when it turns out to hold text."""
        self._missing_counts.update(dict(slots.value_counts().iter_rows()) if slots.len() else {})
        counts = self._missing_counts
        count = sum(counts[slot] for slot in counts if slot not in self._first_words)
        self._body.sheet.file.declared.missing += count - self._missing_count
        self._missing_count = count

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
        if count == 1:
            row, slot = index, index * 0
            texts = rows.frame.select(rows.text(self._columns[0].column)).to_series()
        else:
            row, slot = index // max(count, 1), index % max(count, 1)
            columns = pl.Series([each.column for each in self._columns], dtype=pl.UInt32)
            texts = rows.texts_at(row, columns.gather(slot))
        return pl.DataFrame({"row": row, "slot": slot, "text": texts})

    def _all_texts(self) -> Iterator[pl.Series]:
        return (self._cells(rows)["text"] for rows in self._body.look_ahead())

    def _check(self, cells: pl.DataFrame, is_missing: pl.Series, lines: pl.Series) -> None:
        # Such codes lie far out, so most files show by their range alone that they have none.
        values = cells["value"]
        least, most = cast(float, values.min()), cast(float, values.max())
        codes = [code for code in self._suspect if values.count() and least <= code <= most]
        suspects = cells.filter(_VALUE.is_in(codes)) if codes else cells.clear()
        if suspects.height and (found := suspects.filter(_SLOT.is_in(self._unsure))).height:
            ask_if_missing(self._findings, found["value"][0], lines[found["row"][0]])
            self._suspect = []
        is_word = values.is_null() & ~is_missing
        words = cells.filter(is_word) if is_word.any() else cells.clear()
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
        for line, slot, text in listed.iter_rows():
            message = f"{text} is not a number{self._remedy(slot)}"
            self._findings.error(message, rule="number", line=line, field=self._columns[slot].title)
        self._findings.error_count += wrong.height - listed.height

    def _remedy(self, slot: int) -> str:
        mark = " with a decimal comma" if self._decimals.mark == "comma" else ""
        return (
            f"{mark}. If it stands for a missing value, list it in the setting 'missing'. "
            "If the column holds text, list that in 'ignore_columns'."
        )


def _is_listed(column: ValueColumn, names: list[str]) -> bool:
    return any(name and name.lower() in names for name in (column.title, column.variable))

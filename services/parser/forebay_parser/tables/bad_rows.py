"""The rows of a file that cannot be loaded: errors, or set aside as `max_rejected_rows` allows."""

from collections.abc import Sequence

import polars as pl

from forebay.errors import FileError
from forebay.findings import Findings
from forebay.sdk import InputFile
from forebay.tables.model import Table
from forebay_parser.tables.pinning import shown
from forebay_parser.tables.shelf import Shelf

_WARNED_ROWS = 20
#: Beyond `max_rejected_rows`. The file is lost by then, and to count them all is slow.
MAX_COUNTED_ROWS = 100_000


class BadRows:
    def __init__(self, file: InputFile, shelf: Shelf) -> None:
        self._file, self._shelf = file, shelf
        self._allowed: int | None = None
        self._found = Findings()
        self._batches: list[str] = []
        self._rows = 0

    @property
    def is_too_many(self) -> bool:
        return self._found.error_count > (self._allowed or 0)

    def add(self, rows: pl.DataFrame) -> None:
        """Takes `line`, `text`, `rule` and `message`, and perhaps `field`."""
        if rows.is_empty():
            return
        self._allowed = int(self._file.setting("max_rejected_rows") or 0)
        if "field" not in rows.columns:
            rows = rows.with_columns(field=pl.lit(None, pl.String))
        for (rule, field), some in rows.group_by("rule", "field", maintain_order=True):
            self._found.errors(some, pl.col("message"), rule=rule, field=field)
        if self._found.error_count > self._allowed + MAX_COUNTED_ROWS:
            message = f"Reading stopped after {self._found.error_count:,} bad rows."
            raise FileError(message, rule="limit")
        if not self.is_too_many:
            texts = pl.col("text", "message").str.replace_all("\0", "\\0", literal=True)
            self._batches.append(self._shelf.keep(rows.select("line", texts)))
            self._rows += rows.height

    def sort_out(self, rows: pl.DataFrame, faults: Sequence[pl.Expr]) -> pl.Series:
        """Adds each row that has one of the `fault`s, with its first. Gives which are sound."""
        found = rows.select(pl.coalesce(faults).alias("fault")).to_series()
        self.add(as_bad(rows.filter(found.is_not_null()), found.drop_nulls().struct.unnest()))
        return found.is_null()

    def hand_to(self, table: Table) -> None:
        table.rejected, table.rejected_rows = self._batches, self._rows
        self._batches, self._rows = [], 0

    def report(self) -> None:
        findings, count = self._file.findings, self._found.error_count
        if self.is_too_many:
            findings.absorb(self._found)
            if self._allowed:
                message = f"{count:,} rows are bad, and max_rejected_rows is {self._allowed:,}."
                findings.error(message, rule="limit")
        elif count and not findings.error_count:
            findings.warn(f"Bad rows are set aside: {count:,}.", rule="rejected")
            for one in self._found.remarks().errors[:_WARNED_ROWS]:
                findings.warn(one.message, rule=one.rule, line=one.line, field=one.field)


def as_bad(rows: pl.DataFrame, faults: pl.DataFrame) -> pl.DataFrame:
    """Rows that were already split, joined as CSV, beside their `rule`, `field` and `message`."""
    cells = pl.DataFrame([shown(cells) for cells in rows.drop("line")])
    cell = pl.all()
    quoted = '"' + cell.str.replace_all('"', '""', literal=True) + '"'
    cells = cells.select(
        pl.when(cell.str.contains('[",\r\n]'))
        .then(quoted)
        .otherwise(cell)
        .fill_null("")
        .name.keep()
    )
    texts = cells.select(text=pl.concat_str(cell, separator=","))
    return rows.select("line").hstack(texts).hstack(faults)


def fault(rule: str, field: str, message: pl.Expr) -> pl.Expr:
    return pl.struct(rule=pl.lit(rule), field=pl.lit(field), message=message).alias("fault")

"""CSV and Parquet, which hold every column."""

import io

import polars as pl

from forebay.export.formulas import guarded, is_risky
from forebay.records import Columns
from forebay_api.export.writer import ISO_TIME, Writer

ROW_GROUP_BYTES = 32 << 20


class CsvWriter(Writer):
    def __init__(self, columns: Columns) -> None:
        super().__init__()
        self._columns = columns

    def start(self) -> bytes:
        titles = pl.DataFrame([list(self._columns)], orient="row")
        return _csv(titles)

    def write(self, kind: str, rows: pl.DataFrame) -> bytes:
        return _csv(rows[list(self._columns)])


def _csv(rows: pl.DataFrame) -> bytes:
    rows = rows.select(_spelt(column, pl.nth(at)) for at, column in enumerate(rows.iter_columns()))
    text = io.BytesIO()
    rows.write_csv(text, include_header=False, datetime_format=ISO_TIME, time_format="%H:%M:%S%.f")
    return text.getvalue()


def _spelt(column: pl.Series, cells: pl.Expr) -> pl.Expr:
    if column.dtype == pl.Binary:
        return cells.bin.encode("hex").str.replace("^", "\\x")
    if column.dtype == pl.Datetime("us", None):
        return cells.dt.to_string(ISO_TIME.removesuffix("Z"))
    if column.dtype != pl.String or column.null_count() == column.len():
        return cells
    # Names come in long runs, and few need a guard.
    runs = column.filter(column.ne_missing(column.shift())).to_frame()
    return guarded(cells) if runs.select(is_risky(pl.first()).any()).item() else cells


class ParquetWriter(Writer):
    def __init__(self, columns: Columns) -> None:
        import pyarrow.parquet as pq

        super().__init__()
        self._names = list(columns)
        self._bytes = io.BytesIO()
        self._waiting: list[pl.DataFrame] = []
        texts = [name for name, type_ in columns.items() if type_ == pl.String]
        self._file = pq.ParquetWriter(
            self._bytes,
            pl.DataFrame(schema=columns).to_arrow().schema,
            compression="zstd",
            use_dictionary=texts,  # type: ignore[arg-type]
        )

    def write(self, kind: str, rows: pl.DataFrame) -> bytes:
        self._waiting.append(rows[self._names])
        if sum(frame.estimated_size() for frame in self._waiting) >= ROW_GROUP_BYTES:
            self._write_group()
        return self._taken()

    def end(self) -> bytes:
        self._write_group()
        self._file.close()
        return self._taken()

    def _write_group(self) -> None:
        if self._waiting:
            self._file.write_table(pl.concat(self._waiting).to_arrow())
            self._waiting.clear()

    def _taken(self) -> bytes:
        taken = self._bytes.getvalue()
        self._bytes.seek(0)
        self._bytes.truncate()
        return taken

"""Parquet files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from forebay.sdk import InputFile
from forebay_parser.tables.readers import typed_cells
from forebay_parser.tables.reading import OnBadRows, OptionsOf, RawTable

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

NAME = "Parquet"
CHUNK_BYTES = 32 << 20

_MARKS = (b"PAR1", b"PARE")


def claims(file: InputFile) -> bool:
    if typed_cells.first_bytes(file, 4) not in _MARKS:
        return False
    # A text may start with these letters too.
    return file.suffix == ".parquet" or typed_cells.last_bytes(file, 4) in _MARKS


def read(file: InputFile, options_of: OptionsOf, on_bad_rows: OnBadRows) -> Iterator[RawTable]:
    import pyarrow as pa

    faults = (pa.ArrowException, OSError, UnicodeError)

    def chunks(source: ParquetFile) -> Iterator[typed_cells.Chunk]:
        try:
            yield from _chunks(file, source)
        except faults as problem:
            raise typed_cells.damaged("Parquet", problem) from None

    try:
        source = _opened(file, "us")
        schema = source.schema_arrow
        table = typed_cells.raw_table(None, schema.names, chunks(source))
    except faults as problem:
        raise typed_cells.damaged("Parquet", problem) from None
    for position, field in enumerate(schema):
        notes = field.metadata or {}
        if note := notes.get(b"description") or notes.get(b"comment"):
            table.descriptions[position] = note.decode(errors="replace")
    with source:
        yield table


def _opened(file: InputFile, int96_unit: Any) -> ParquetFile:
    from pyarrow.parquet import ParquetFile

    # With a buffer, a large row group is not read at once.
    return ParquetFile(
        file.path,
        buffer_size=1 << 16,
        pre_buffer=False,
        coerce_int96_timestamp_unit=int96_unit,
        page_checksum_verification=True,
    )


def _chunks(file: InputFile, source: ParquetFile) -> Iterator[typed_cells.Chunk]:
    from forebay_parser.tables.readers.arrow_cells import cells_of, int96_cells

    about, done = source.metadata, 0
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    fitting = max(CHUNK_BYTES * about.num_rows // (size or 1), 0)
    rows = min(typed_cells.rows_at_once(about.num_columns), fitting)
    # INT96 times lose digits as microseconds and overflow as nanoseconds, so both are read.
    leaves = map(source.schema.column, range(about.num_columns))
    old = [one.name for one in leaves if one.physical_type == "INT96" and one.path == one.name]
    finer = _opened(file, "ns").iter_batches(rows + 1, columns=old) if old else None
    for batch in source.iter_batches(rows + 1):
        batch.validate(full=True)
        nanos = dict(zip(old, next(finer).columns, strict=True)) if finer else {}
        yield typed_cells.Chunk(
            [
                int96_cells(array, nanos[name]) if name in nanos else cells_of(array)
                for name, array in zip(batch.schema.names, batch.columns, strict=True)
            ]
        )
        done += batch.num_rows
        file.on_progress(done / max(about.num_rows, done, 1))
    if done != about.num_rows:
        raise typed_cells.damaged("Parquet", f"it has {done:,} of its {about.num_rows:,} rows.")

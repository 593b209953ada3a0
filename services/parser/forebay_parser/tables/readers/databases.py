"""SQLite, Access and Firebird files: every table."""

from collections.abc import Iterator

from forebay.databases import kind_of
from forebay.databases.reader import DatabaseReader, Row
from forebay.sdk import InputFile
from forebay.sdk.database_file import database_in
from forebay_parser.tables.readers.typed_cells import (
    Cells,
    Chunk,
    from_python,
    raw_table,
    rows_at_once,
)
from forebay_parser.tables.reading import OnBadRows, OptionsOf, RawTable

NAME = "Database"
CHUNK_BYTES = 32 << 20


def claims(file: InputFile) -> bool:
    return kind_of(file.path) is not None


def read(file: InputFile, options_of: OptionsOf, on_bad_rows: OnBadRows) -> Iterator[RawTable]:
    with database_in(file) as database:
        names = database.stored_tables()
        if others := [repr(name) for name in database.tables() if name not in names]:
            message = f"Views and virtual tables are not loaded: {', '.join(others)}."
            file.findings.warn(message, rule="ignored")
        for done, name in enumerate(names):
            file.on_progress(done / len(names))
            yield _table(database, name)


def _table(database: DatabaseReader, name: str) -> RawTable:
    timed, result = database.timed_columns(name), database.rows(name)

    def chunks() -> Iterator[Chunk]:
        for rows in _batches(result.rows, rows_at_once(len(result.columns))):
            cells = (from_python([row[at] for row in rows]) for at in range(len(result.columns)))
            columns = zip(result.columns, cells, strict=True)
            yield Chunk([Cells(one.values) if title in timed else one for title, one in columns])

    return raw_table(name, result.columns, chunks())


def _batches(rows: Iterator[Row], most: int) -> Iterator[list[Row]]:
    """Of fewer rows where a sample of them is large, as pictures are."""
    batch: list[Row] = []
    size = 0
    for count, row in enumerate(rows):
        batch.append(row)
        if not count % 16:
            size += 16 * sum(len(cell) for cell in row if isinstance(cell, str | bytes))
        if len(batch) >= most or size >= CHUNK_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

"""Generated tables come back from a load as they were, and damaged ones end in a report."""

import csv
import gzip
import io
import json
import sqlite3
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import polars as pl
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forebay_parser.tables.readers.fst_extent import is_whole
from tests.archives.packing import tarred, zipped
from tests.archives.test_unpacking import COMPRESSORS, opened  # noqa: F401
from tests.in_process import command
from tests.properties.mutation import mutants
from tests.tables.made_with_r import FST, unpacked
from tests.tables.parsing import parsed

# A letter comes first, so that no text is blank or looks like a value.
TEXTS = st.text("ab ,;\t|\"'\r\n\\é水😀\x0c\u2028", max_size=6).map("x{}".format)
KINDS = [
    ("boolean", st.booleans()),
    ("integer", st.integers(1 - 10**15, 10**15 - 1)),
    ("bigint", st.integers(10**15, 2**63 - 1)),
    ("fixed", st.decimals(-(10**9), 10**9, places=2)),
    ("decimal", st.integers(2**63, 10**40).map(Decimal)),
    ("date", st.dates()),
    ("timestamp", st.datetimes()),
    ("time", st.times()),
    ("text", TEXTS),
    ("text", st.integers(0, 9999).map("{:05}".format)),
]


@st.composite
def tables(draw):
    """Types and rows. The first row is full, and the first column numbers the rows."""
    kinds = draw(st.lists(st.sampled_from(KINDS), min_size=1, max_size=6))
    first = draw(st.tuples(*(cells for _, cells in kinds)))
    more = draw(st.lists(st.tuples(*(st.none() | cells for _, cells in kinds)), max_size=5))
    rows = [[number, *row] for number, row in enumerate([first, *more])]
    return ["integer", *(kind for kind, _ in kinds)], rows


def as_csv(rows, **dialect):
    """The text, and the line on which each row starts."""
    text, lines = io.StringIO(newline=""), []
    writer = csv.writer(text, **dialect)
    writer.writerow(f"v{at}" for at in range(len(rows[0])))
    for row in rows:
        lines.append(len(text.getvalue().encode().splitlines()) + 1)
        writer.writerow(row)
    return text.getvalue(), lines


def as_json_lines(rows):
    def spelt(cell):
        return str(cell) if isinstance(cell, Decimal) else json.dumps(cell, default=str)

    pairs = ([f'"v{at}": {spelt(cell)}' for at, cell in enumerate(row)] for row in rows)
    return "".join(f"{{{', '.join(row)}}}\n" for row in pairs), list(range(1, len(rows) + 1))


def check(result, types, rows, lines):
    assert (result.types, result.lines) == (types, lines)
    assert list(map(list, zip(*map(result.column, range(len(types))), strict=True))) == rows


@given(tables(), st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_delimited_text_gives_back_its_values_types_and_lines(tmp_path, table, between, quoting):
    text, lines = as_csv(table[1], delimiter=between, quoting=quoting)
    check(parsed(tmp_path, text), *table, lines)


@given(tables())
def test_json_lines_give_back_their_values_types_and_lines(tmp_path, table):
    text, lines = as_json_lines(table[1])
    check(parsed(tmp_path, text, "t.jsonl"), *table, lines)


def test_tables_in_nested_archives_are_stored_as_they_were(tmp_path):
    drawn = []
    given(tables())(lambda table: drawn.append(table) if len(drawn) < 8 else None)()
    writers = {"csv": as_csv, "jsonl": as_json_lines}
    files = {
        f"{suffix}{number}.{suffix}": (types, rows, *write(rows))
        for number, (types, rows) in enumerate(drawn)
        for suffix, write in writers.items()
    }
    inner = tarred({name: text for name, (_, _, text, _) in files.items()}, "gz")
    (tmp_path / "a.zip").write_bytes(zipped({"b.tgz": inner}))
    done = command("load", "--domain", "d", "--data", tmp_path / "a.zip", "--home", tmp_path / "h")
    assert done.returncode == 0, done.stdout
    readers = {
        **{"boolean": bool, "date": date.fromisoformat, "timestamp": datetime.fromisoformat},
        **dict.fromkeys(("fixed", "decimal"), lambda cell: Decimal(str(cell))),
        "time": lambda cell: datetime.fromisoformat(f"2000-01-01T{cell}").time(),
    }
    with closing(sqlite3.connect(tmp_path / "h/forebay.db")) as db:
        for name, (types, rows, _, lines) in files.items():
            stored = db.execute(f"SELECT * FROM d_a_b_{name.partition('.')[0]} ORDER BY _line")
            for (_, line, *cells), row, expected in zip(stored, rows, lines, strict=True):
                values = [
                    readers[kind](cell) if cell is not None and kind in readers else cell
                    for kind, cell in zip(types, cells, strict=True)
                ]
                assert (values, line) == (row, expected)


CSV = (
    b'Visits\n\nid,zip,fee,day,at,ok,note\n1,00417,"1,234.50",25/03/2024,2024-03-25T09:15:00+01:00,'
    b'true,"a\n""b"""\n2,10115,1.5e-7,1 Mar 2024,2024-02-29 23:59:59.5Z,NA,\n'
)
RECORD = b'{"id": 1, "fee": 12.50, "day": "2024-03-25", "tags": ["a\\u00e9", {"b": null}]}'
FRAME = pl.DataFrame({"CODE": ["007", "x"], "N": [1.5, None], "DAY": [date(2024, 5, 1), None]})
PINS = {
    "columns": [
        {"source": at, "type": sql}
        for at, sql in enumerate(["INT", "VARCHAR(5)", "NUMERIC(9,2)", "DATE", "TIMESTAMPTZ"])
    ],
    "primary_key": ["id"],
}


def as_workbook(path):
    book = openpyxl.Workbook()
    for row in [FRAME.columns, *FRAME.rows()]:
        book.active.append(row)
    book.save(path)


def as_database(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            "PRAGMA page_size = 512; CREATE TABLE t (a, b DATE);"
            " INSERT INTO t VALUES (1.5, '2024-05-01'), (x'ff', NULL)"
        )


SAMPLES = {
    "t.csv": lambda path: path.write_bytes(CSV),
    "t.jsonl": lambda path: path.write_bytes(RECORD + b"\n" + RECORD + b"\n"),
    "t.json": lambda path: path.write_bytes(b'{"n": 2, "rows": [\n%s,\n%s]}' % (RECORD, RECORD)),
    "arrays.json": lambda path: path.write_bytes(b'[["a", "b"],\n[1, "x"],\n[2.5, [true]]]'),
    "t.xpt": lambda path: pyreadstat.write_xport(FRAME, path),
    "t.parquet": FRAME.write_parquet,
    "t.xlsx": as_workbook,
    "t.db": as_database,
}


def read_or_reported(result):
    """What the writer would then do to the cells must work too."""
    if not result.errors and not result.parsed.remarks.questions:
        while result.parsed.manifest.tables:
            for position in range(len(result.table.columns)):
                assert len(result.column(position)) == result.table.rows
            result.parsed.manifest.tables.pop(0)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_table_ends_in_rows_or_a_report(tmp_path, name):
    SAMPLES[name](tmp_path / name)
    for content in mutants((tmp_path / name).read_bytes(), 10):
        read_or_reported(parsed(tmp_path, content, name, max_rejected_rows=1))


def test_a_damaged_table_meets_its_pins_or_is_reported(tmp_path):
    for content in mutants(CSV, 10, seed=1):
        read_or_reported(parsed(tmp_path, content, edits=PINS, max_rejected_rows=9))


def test_the_extent_of_a_damaged_fst_file_is_found_without_a_fault(tmp_path):
    path = unpacked(FST, tmp_path)
    for content in mutants(path.read_bytes(), 100):
        path.write_bytes(content)
        with path.open("rb") as stream:
            assert is_whole(stream) in (True, False)


MEMBERS = {"a/b.csv": CSV, "c.jsonl.gz": gzip.compress(RECORD, mtime=0)}
ARCHIVES = {
    "zip": zipped(MEMBERS),
    "tar": tarred(MEMBERS)[:3072],
    "nest": zipped({"n.tar": tarred(MEMBERS)[:3072]}, 0),
    **{suffix: compress(CSV) for suffix, compress in COMPRESSORS.items()},
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_a_damaged_archive_ends_in_members_or_a_report(opened, kind):  # noqa: F811
    for content in mutants(ARCHIVES[kind], 10):
        result = opened(content)
        assert result.archive or result.remarks.errors or not result.is_archive

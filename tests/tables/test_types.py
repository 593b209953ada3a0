import random
import struct
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from itertools import product
from typing import get_args

import polars as pl
import pytest

from forebay.sdk import input_file
from forebay.tables.model import MAX_COLUMNS, ColumnType
from forebay.tables.widening import widened
from forebay_parser.tables import chunks
from forebay_parser.tables.shapes import shape_of
from tests.tables.parsing import one_column, parsed


@pytest.fixture
def load(tmp_path):
    return partial(parsed, tmp_path)


@pytest.fixture(params=["one chunk", "a chunk a line"])
def infer(request, load, monkeypatch):
    """No type may depend on where chunks end."""
    if request.param == "a chunk a line":
        whole = chunks.gathered
        monkeypatch.setattr(
            "forebay_parser.tables.importer.gathered",
            lambda parts: (row for part in whole(parts) for row in part.iter_slices(1)),
        )
    return lambda cells, **settings: load(one_column(cells), "t.tsv", **settings)


def decimals(*texts):
    return [text and Decimal(text) for text in texts]


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["0", "0"], "integer", [0, 0]),
        (["0", "1", ""], "integer", [0, 1, None]),
        ([" 1", "-2 ", " "], "integer", [1, -2, None]),
        (["1", "NA", "N/A", "null", "NULL", ".", "\\N", "NaN"], "integer", [1] + [None] * 7),
        (["1", str(2**63 - 1), str(-(2**63))], "bigint", [1, 2**63 - 1, -(2**63)]),
        (["1", str(2**63)], "decimal", [1, 2**63]),
        ([str(2**53 + 1), "0.5"], "decimal", decimals(str(2**53 + 1), "0.5")),
        (["12.50", "7", ".5"], "fixed", decimals("12.50", "7", "0.5")),
        (["1.234", "5.678"], "fixed", decimals("1.234", "5.678")),
        (["1.5", "1.5e-7", "2.5E-3", "1e7"], "float", [1.5, 1.5e-7, 2.5e-3, 1e7]),
        (["0.30000000000000004", "-inf"], "float", [0.1 + 0.2, float("-inf")]),
        (["0.10000000000000001"], "decimal", decimals("0.10000000000000001")),
        (["1.0e999", "1.0e-999"], "decimal", decimals("1e999", "1e-999")),
        (["6,718", "1,234,567", "8"], "integer", [6718, 1234567, 8]),
        (["6,718", "1,234.50"], "fixed", decimals("6718", "1234.5")),
        (["6,718", "0,5"], "fixed", decimals("6.718", "0.5")),
        (["1.234", "1.234.567", "2,5"], "fixed", decimals("1234", "1234567", "2.5")),
        (["1,5E-07", "2"], "float", [1.5e-7, 2]),
        (["true", "FALSE", "NA"], "boolean", [True, False, None]),
        (["2020-02-29", "NA"], "date", [date(2020, 2, 29), None]),
        (["04/01/2022", "13/1/2022"], "date", [date(2022, 1, 4), date(2022, 1, 13)]),
        (["04/01/2022", "1/13/2022"], "date", [date(2022, 4, 1), date(2022, 1, 13)]),
        (["4-Jan-2022", "5 MARCH 2022"], "date", [date(2022, 1, 4), date(2022, 3, 5)]),
        (["2022/1/4", "2022-03-05"], "date", [date(2022, 1, 4), date(2022, 3, 5)]),
        (
            ["2022-01-04", "2022-01-04 00:00:00", "2022-01-04T09:15:01.250000000"],
            "timestamp",
            [datetime(2022, 1, 4), datetime(2022, 1, 4), datetime(2022, 1, 4, 9, 15, 1, 250000)],
        ),
        (["1/13/2022 12:05 AM"], "timestamp", [datetime(2022, 1, 13, 0, 5)]),
        (
            ["2022-01-04T09:15:00Z", "2022-01-04 03:45-05:30"],
            "timestamptz",
            [datetime(2022, 1, 4, 9, 15, tzinfo=UTC)] * 2,
        ),
        (["09:15", "1:02:03.5", ""], "time", [time(9, 15), time(1, 2, 3, 500000), None]),
        (["", ""], "empty", [None, None]),
    ],
)
def test_a_column_gets_the_narrowest_type_that_keeps_its_values(infer, cells, kind, expected):
    result = infer(cells)
    assert (result.types[0], result.column()) == (kind, expected)
    assert result.column(target="text") == [cell or None for cell in cells]


@pytest.mark.parametrize(
    "cells",
    [
        ["10233", "00417"],
        ["1", "+441234567890"],
        ["1", "-007"],
        ["1.5", "01.5"],
        ["123", "12E3"],
        ["1", "true"],
        ["yes", "no"],
        ["GB", "NA", "null"],
        ["NA", "1", " pad "],
        ["6,718", "776"],
        ["1.5", "1,5"],
        ["192.168.100.200"],
        ["555 123 456"],
        ["\u0661\u0662"],
        ["2021-02-28", "2021-02-30"],
        ["2021-02-28", "unknown"],
        ["2021-02-28", "0000-01-01"],
        ["2021-02-28", "5"],
        ["04/01/2022 09:15:00", "06/01/2022 17:40:00"],
        ["13/01/2022", "01/13/2022"],
        ["13/01/22"],
        ["2022-01-04T09:15:00Z", "2022-01-04T09:15:00"],
        ["2022-01-04T09:15:00Z", "2022-01-04"],
        ["2022-01-04T09:15:00.1234567"],
        ["2016-12-31T23:59:60Z"],
        ["9999-12-31T23:00:00-05:00"],
        ["12:00", "24:00"],
    ],
)
def test_what_a_type_would_change_or_guess_stays_text(infer, cells):
    result = infer(cells)
    assert (result.types[0], result.column()) == ("text", cells)


@pytest.mark.parametrize(
    ("usual", "last", "kind"),
    [
        ("7", "X9", "text"),
        ("7", "1.5", "fixed"),
        ("7", "3000000000", "integer"),
        ("1.5", "1.23456", "fixed"),
    ],
)
def test_the_last_row_counts_as_much_as_the_first(load, monkeypatch, usual, last, kind):
    monkeypatch.setattr(input_file, "CHUNK_CHARACTERS", 20_000)
    result = load("ref\n" + f"{usual}\n" * 50_000 + f"{last}\n")
    assert (result.types, result.table.rows) == ([kind], 50_001)
    assert str(result.column()[-1]) == last


def test_a_column_of_markers_waits_for_a_value_to_tell_what_they_are(infer):
    result = infer(["NA", "", "null"])
    assert result.types[0] == "markers"
    assert result.column(target=widened("text", "markers")) == ["NA", None, "null"]
    assert result.column(target=widened("integer", "markers")) == [None] * 3


def test_settings_say_what_a_column_does_not_prove(infer):
    assert infer(["04/01/2022"], date_order="dmy").column() == [date(2022, 1, 4)]
    assert infer(["1/13/2022"], date_order="dmy").column() == [date(2022, 1, 13)]
    assert infer(["6,718"], decimal="point").column() == [6718]
    assert infer(["6.718"], decimal="comma").column() == [6718]
    assert infer(["1", "-999", "-999.0", "MM"], missing="-999,mm").column() == [1, None, None, None]
    assert infer(["a", "MM"], missing="mm").column() == ["a", "MM"]


def test_a_point_is_in_doubt_beside_decimal_commas(load):
    assert load("a;b\n1.234;0,5\n").types == ["text", "fixed"]


def test_cells_that_a_file_has_typed_keep_every_digit(load):
    frame = pl.DataFrame(
        {
            "unsigned": pl.Series([2**64 - 1], dtype=pl.UInt64),
            "small": pl.Series([3], dtype=pl.Int8),
            "nan": [float("nan")],
            "money": [Decimal("3.50")],
            "nanos": pl.Series([1], dtype=pl.Datetime("ns")),
            "zoned": pl.Series([1000], dtype=pl.Datetime("ns", "Asia/Tokyo")),
            "utf8": [b"007"],
            "bytes": [b"\xff"],
        }
    )
    result = load(frame)
    assert [(kind, *result.column(at)) for at, kind in enumerate(result.types)] == [
        ("decimal", 2**64 - 1),
        ("integer", 3),
        ("float", None),
        ("fixed", Decimal("3.5")),
        ("text", "1970-01-01T00:00:00.000000001"),
        ("timestamptz", datetime(1970, 1, 1, 0, 0, 0, 1, UTC)),
        ("text", "007"),
        ("binary", b"\xff"),
    ]


def test_each_key_of_json_has_a_type_of_its_own(load):
    result = load('{"q":"2.5","p":0.12345,"b":true,"n":{"a":1}}\n', "t.jsonl")
    assert result.types == ["text", "fixed", "boolean", "json"]
    assert result.column(1) == [Decimal("0.12345")]


def test_more_columns_than_a_store_holds_are_refused(load):
    frame = pl.DataFrame({f"c{at}": [1] for at in range(MAX_COLUMNS + 1)})
    assert "1,595" in load(frame).messages


def test_a_file_that_no_reader_claims_is_unmatched(load):
    result = load(bytes(range(256)), "photo.png")
    assert result.errors == [(None, None, "unmatched")]
    assert "--pattern" in result.messages


def test_widening_does_not_depend_on_the_order_of_files():
    for a, b, c in product(get_args(ColumnType), repeat=3):
        assert widened(widened(a, b), c) == widened(a, widened(c, b))
    assert widened("fixed", "integer") == "fixed"
    assert widened("bigint", "float") == "decimal"
    assert widened("timestamp", "timestamptz") == "text"


def test_only_days_of_the_calendar_are_dates():
    for year, month, day in product((4, 1900, 2000, 2023, 2024), range(14), range(33)):
        try:
            is_valid = bool(date(year, month, day))
        except ValueError:
            is_valid = False
        assert bool(shape_of(f"{year:04}-{month:02}-{day:02}")) == is_valid


def _cell(rng, style):
    moment = datetime(1, 1, 2) + timedelta(microseconds=rng.randrange(315 * 10**15))
    digits = str(rng.randrange(10 ** rng.randrange(1, 22)))
    return [
        digits,
        str(rng.choice([2**63, -(2**63), 2**53, 10**15]) + rng.randrange(-2, 3)),
        f"{rng.uniform(-1e4, 1e4):.{rng.randrange(1, 15)}f}",
        repr(struct.unpack("d", rng.randbytes(7) + bytes([rng.randrange(127)]))[0]),
        f"{digits}.5e{rng.randrange(-330, 330)}",
        "".join(rng.choices("0123456789-+.eE", k=rng.randrange(1, 5))),
        moment.date().isoformat(),
        moment.isoformat(),
        moment.isoformat(" ") + rng.choice(["Z", "+01:00", "-09:30"]),
        moment.time().isoformat(),
    ][style]


def test_every_value_survives(load):
    rng = random.Random(5)
    styles = [rng.choices(range(10), k=rng.choice([1, 1, 2])) for _ in range(600)]
    columns = [[_cell(rng, rng.choice(some)) for _ in range(4)] for some in styles]
    rows = [[f"c{at}" for at in range(len(columns))], *zip(*columns, strict=True)]
    result = load("".join("\t".join(row) + "\n" for row in rows), "t.tsv")
    (batch,) = result.frames(result.table.batches)
    result.frames = lambda names: [batch]
    meanings = {
        "text": str,
        "date": date.fromisoformat,
        "time": time.fromisoformat,
        **dict.fromkeys(("timestamp", "timestamptz"), datetime.fromisoformat),
    }
    for position, (kind, cells) in enumerate(zip(result.types, columns, strict=True)):
        meaning = meanings.get(kind, Decimal)
        wanted = [None if cell == "." and kind != "text" else meaning(cell) for cell in cells]
        for target in ("fixed", "float") if kind == "fixed" else (kind,):
            found = result.column(position, target)
            assert [None if one is None else meaning(str(one)) for one in found] == wanted
    assert {"integer", "bigint", "fixed", "float", "decimal", *meanings} <= {*result.types}


def test_json_strings_that_are_dates_with_dots_become_dates(tmp_path):
    content = '{"day": "25.03.2024", "code": "1.234.567"}'
    assert parsed(tmp_path, content, "t.json").types == ["date", "text"]

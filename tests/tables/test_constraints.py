from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import partial

import polars as pl
import pytest

from forebay_parser.tables import chunks, constraints
from tests.tables.parsing import one_column, parsed


@pytest.fixture(params=["one chunk", "a chunk a line"])
def load(request, tmp_path, monkeypatch):
    if request.param == "a chunk a line":
        whole = chunks.gathered
        monkeypatch.setattr(constraints, "GROUP_ROWS", 2)
        monkeypatch.setattr(
            "forebay_parser.tables.importer.gathered",
            lambda parts: (row for part in whole(parts) for row in part.iter_slices(1)),
        )
    return partial(parsed, tmp_path)


def pinned(sql, **more):
    return {"columns": [{"source": "v", "type": sql, **more}]}


@pytest.mark.parametrize(
    ("sql", "fitting", "misfits"),
    [
        (
            "INT",
            {"1": 1, "+2": 2, "3.0": 3, "1e3": 1000, "NA": None, "-0": 0},
            ["abc", "007", "1.5", "3000000000", "inf", "1e999"],
        ),
        ("NUMERIC(2,2)", {"0.25": Decimal("0.25")}, ["1"]),
        ("SMALLINT", {"-32768": -32768}, ["32768"]),
        ("BIGINT", {"1,234,567": 1234567, "6,718": 6718}, [str(2**63)]),
        (
            "NUMERIC(4,2)",
            {"12.500": Decimal("12.5"), "-.05": Decimal("-0.05"), "5e-2": Decimal("0.05"), "0": 0},
            ["1.234", "100", "0.001", "5e-3"],
        ),
        ("NUMERIC(40,1)", {"9" * 39: 10**39 - 1}, ["9" * 40, "0.25"]),
        ("NUMERIC", {"1,5": Decimal("1.5"), "1.234": 1234}, ["1.5"]),
        ("DOUBLE PRECISION", {"0.1": 0.1}, [str(2**53 + 1)]),
        ("VARCHAR(3)", {"007": "007", "NA": "NA", "äöü": "äöü"}, ["abcd"]),
        ("BOOLEAN", {"1": True, "no": False}, ["2"]),
        (
            "DATE",
            {"2021-02-28": date(2021, 2, 28), "2021-03-01 00:00": date(2021, 3, 1)},
            ["2021-02-30", "unknown", "2021-03-01 10:00"],
        ),
        ("DATE", {"1/2/2021": date(2021, 2, 1), "13/2/2021": date(2021, 2, 13)}, ["x"]),
        ("TIME", {"9:30": time(9, 30)}, ["25:00"]),
        ("TIMESTAMP", {"2021-02-28": datetime(2021, 2, 28)}, ["2021-02-28T00:00Z"]),
        ("TIMESTAMPTZ", {"2021-02-28T00:00Z": datetime(2021, 2, 28, tzinfo=UTC)}, ["2021-02-28"]),
        ("JSONB", {"[1]": "[1]"}, ["[1", "NaN"]),
    ],
)
def test_a_pinned_type_rejects_what_it_would_change(load, sql, fitting, misfits):
    content = one_column([*fitting, *misfits])
    result = load(content, "t.tsv", pinned(sql), max_rejected_rows=9)
    assert result.errors == []
    assert result.column() == list(fitting.values())
    assert [text.rsplit(",", 1)[0] for _, text, _ in result.rejected] == misfits


def test_a_misfit_rejects_the_file_naming_line_column_and_value(load):
    result = load("v,w\n1,a\nX9,b\n", edits=pinned("INT"))
    assert result.errors == [(3, "v", "type")]
    assert "'X9' does not fit INTEGER" in result.messages


def test_a_pinned_number_drops_leading_zeros_only_if_told(load):
    content = "v\n90210\n02134\n0\n"
    refused = load(content, edits=pinned("INT"))
    assert refused.errors == [(3, "v", "type")]
    assert "drop_zeros: true" in refused.messages
    assert load(content, edits=pinned("INT", drop_zeros=True)).column() == [90210, 2134, 0]


def test_a_pin_holds_for_cells_that_the_file_has_typed(load):
    result = load(pl.DataFrame({"v": [1.0, 1.5]}), edits=pinned("INT"), max_rejected_rows=1)
    assert (result.column(), result.table.rejected_rows) == ([1], 1)


def test_a_pinned_date_of_unknown_order_is_asked_about(load):
    content = "v\n04/01/2022\n"
    remarks = load(content, edits=pinned("DATE")).parsed.remarks
    assert [question.key for question in remarks.questions] == ["date_order"]
    assert load(content, edits=pinned("DATE"), date_order="mdy").column() == [date(2022, 4, 1)]


def test_a_primary_key_has_no_gaps_and_no_repeats(load):
    content = "k,w\n1.5,a\nNA,b\n2,c\n1.50,d\n3,e\n"
    result = load(content, edits={"primary_key": ["k"]})
    assert result.errors == [(3, "k", "key"), (5, "k", "key")]
    assert "'1.50' is already on line 2" in result.messages
    result = load(content, edits={"primary_key": ["FILE", "k"]}, max_rejected_rows=2)
    assert (result.lines, result.table.rows) == ([2, 4, 6], 3)
    assert [row[:2] for row in result.rejected] == [(3, "NA,b"), (5, "1.50,d")]
    assert load(content, edits={"primary_key": ["k", "w"]}).errors == [(3, "k", "key")]


def test_edits_that_name_no_column_are_not_passed_over(load):
    assert load("a\n1\n", edits={"primary_key": ["k"]}).errors == [(None, "k", "key")]
    assert "no column 'v'" in load("a\n1\n", edits=pinned("INT")).parsed.remarks.warnings[0].message


MIXED = 'v,who\n1,"Ann"\n2,"Bo"x\n3,"Cy"\nfour,Di\n5,Ed,extra\n6,Flo\n'


def test_bad_rows_are_set_aside_and_the_counts_add_up(load):
    result = load(MIXED, edits=pinned("INT"), max_rejected_rows=3)
    assert (result.errors, result.column()) == ([], [1, 3, 6])
    assert (result.table.rows, result.table.rejected_rows) == (3, 3)
    assert [row[:2] for row in result.rejected] == [
        (3, '2,"Bo"x'),
        (5, "four,Di"),
        (6, "5,Ed,extra"),
    ]


def test_one_bad_row_more_than_allowed_rejects_the_file(load):
    result = load(MIXED, edits=pinned("INT"), max_rejected_rows=2)
    assert [line for line, _, _ in result.errors] == [None, 3, 5, 6]
    assert "max_rejected_rows is 2" in result.messages


def test_a_limit_is_exact_and_what_follows_it_is_not_judged(load):
    result = load(MIXED, limit=1)
    assert (result.types[0], result.lines) == ("integer", [2])
    result = load(MIXED, limit=3, max_rejected_rows=1)
    assert (result.types[0], result.lines, result.table.rejected_rows) == ("integer", [2, 4], 1)


def test_a_nul_in_text_makes_a_bad_row(load):
    result = load(pl.DataFrame({"v": ["a", "b\0"]}), max_rejected_rows=1)
    assert (result.column(), result.table.rejected_rows) == (["a"], 1)


def test_the_registry_says_how_a_file_is_split(load):
    result = load('1,"a\n2,b"\n', edits={"header": False, "quoting": "none"})
    assert result.column(1) == ['"a', 'b"']

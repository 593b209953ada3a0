import asyncio
import random
from decimal import Decimal

import pytest

from forebay.tables.dropping import drop_domain
from forebay_writer import reporter
from tests.harness import idle, until

pytestmark = pytest.mark.asyncio(loop_scope="module")

LARGE = "123456789012345678901234567890"


def as_csv(cells):
    return ",".join(f"v{n}" for n in range(len(cells))) + "\n" + ",".join(cells) + "\n"


async def test_a_later_file_adds_and_widens_columns_and_says_so(load):
    await load("a.csv", "sku,fee,n\nk1,2.5,7\n", table="t")
    assert (await load("b.csv", "sku,fee,n\n0,0,8\n", table="t")).warnings == []
    job = await load("c.csv", "n,note\nX9,hi\n", table="t")
    assert {(one.rule, one.field) for one in job.warnings} == {
        ("widened", "n"),
        ("added", "note"),
        ("read_again", None),
    }
    assert await load.rows("t") == [
        *(("k1", 2.5, "7", None), ("0", 0, "8", None), (None, None, "X9", "hi"))
    ]
    assert await load.indexed("t") == ["_job", "fee", "n", "note", "sku"]


async def test_widening_to_text_names_the_first_value_that_does_not_fit(load):
    await load("a.csv", "fee,day,n\n2.5,2025-02-01,1\n", table="t")
    text = "fee,day,n\nNA,2025-02-02,2025-01-01\n3,2025-02-30,2\npending,x,3\nlate,,4\n"
    job = await load("b.csv", text, table="t")
    warned = {one.field: one for one in job.warnings}
    for name, line, value, kind in [
        ("fee", 4, "pending", "NUMERIC"),
        ("day", 3, "2025-02-30", "DATE"),
        ("n", 2, "2025-01-01", "BIGINT"),
    ]:
        assert warned[name].line == line
        assert f"is '{value}'" in warned[name].message
        assert f"'type: {kind}'" in warned[name].message
    edits = {"tables": {"t": {"columns": [{"source": "fee", "type": "NUMERIC"}]}}}
    pinned = {"table": "t", "edits": edits, "max_rejected_rows": "2"}
    assert "--reset" in (await load.attempt("b.csv", text, **pinned)).errors[0].message
    await load("b.csv", text, reset="1", **pinned)
    assert [one and int(one) for one in await load.cells("t", "fee")] == [None, 3]


async def test_widening_to_text_keeps_every_value(load):
    cells = ["true", "-5", "9223372036854775807", "1.25", "0.30000000000000004", LARGE, "NA"]
    cells += ["2024-02-29", "10:30:00", "2024-02-29T10:30:00", "2024-02-29T10:30:00Z"]
    await load("a.csv", as_csv(cells), table="t")
    await load("b.csv", as_csv(["word"] * len(cells)), table="t")
    assert (await load.rows("t"))[0] == tuple(cells)


async def test_widening_numbers_and_dates_keeps_every_value(load):
    first = ["0.30000000000000004", "9007199254740993", "12.5", "3", "2024-02-29", "NA", ""]
    later = [LARGE, "0.5", "0.30000000000000004", "0.25", "2024-03-01 10:00", "6", "7"]
    await load("a.csv", as_csv(first), table="t")
    await load("b.csv", as_csv(later), table="t")
    old, new = await load.rows("t")
    assert [Decimal(str(cell)) for cell in old[:4] + new[:4]] == [
        *map(Decimal, first[:4] + later[:4])
    ]
    assert str(old[4]).replace("T", " ") == "2024-02-29 00:00:00"
    assert old[5:] + new[5:] == (None, None, 6, 7)


async def test_numbers_of_any_length_come_back_exactly(load):
    rng = random.Random(5)

    def number(digits):
        whole, scale = rng.randrange(10 ** rng.randint(1, digits)), rng.randrange(digits)
        return format(Decimal(f"{rng.choice('-+')}{whole}e-{scale}"), "f")

    pairs = [(number(14), number(60)) for _ in range(500)]
    pairs += [("0", "1.5e-7"), ("0.00", "-2.5E+30"), ("10000", "1e400"), ("", "0"), ("1", "")]
    await load("a.csv", "short,long\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    stored = await load.rows("a")
    exact = [[None if cell is None else Decimal(str(cell)) for cell in row] for row in stored]
    assert exact == [[Decimal(cell) if cell else None for cell in pair] for pair in pairs]
    if load.on_postgres:
        assert [row[0].as_tuple().exponent for row in stored[:500]] == [
            Decimal(short).as_tuple().exponent for short, _ in pairs[:500]
        ]


async def test_a_column_whose_type_was_changed_by_hand_is_not_written_to(load):
    await load("a.csv", "k,v\n1,1\n", table="t", edits={"index": "explicit"})
    await load.sql(f"ALTER TABLE {load.name('t')} DROP COLUMN v")
    await load.sql(f"ALTER TABLE {load.name('t')} ADD COLUMN v DOUBLE PRECISION")
    job = await load.attempt("b.csv", "k,v\n2,42\n", table="t")
    assert "by hand" in job.errors[0].message


async def test_a_wide_table_is_stored(load):
    await load(
        "a.csv", as_csv(["1"] * 400) + ("2," * 399 + "2\n") * 200, edits={"index": "explicit"}
    )
    assert len(await load.cells("a", "v399")) == 201


async def test_a_row_that_is_too_wide_for_postgresql_is_refused_with_the_remedy(load):
    job = await load.attempt("a.csv", as_csv(["1"] * 1100), edits={"index": "explicit"})
    if load.on_postgres:
        assert "Split the file by columns" in job.errors[0].message
    else:
        assert await load.cells("a", "v1099") == [1]


async def test_a_column_of_zeros_takes_the_type_that_its_table_has(load):
    await load("a.csv", "sku,fee\nk1,2.5\n", table="t")
    await load("b.csv", "sku,fee\nk2,0\n", table="t")
    assert await load.cells("t", "fee") == [2.5, 0]


async def test_a_fraction_beside_a_large_number_overflows_no_column(load):
    await load("a.csv", "a,b\n1.5,1.5\n123456,1.5e7\n")
    assert await load.rows("a") == [(1.5, 1.5), (123456, 15_000_000)]


@pytest.mark.parametrize("order", ["abc", "cba", "bac"])
async def test_a_column_that_becomes_text_is_as_written_in_any_order_of_files(load, order):
    files = {"a": "v,d\nNA,\n", "b": "v,d\n1.50,25/03/2024\nNA,\n", "c": "v,d\nx,01/02/2024\n"}
    for name in order:
        await load(f"{name}.csv", files[name], table="t")
    assert sorted(await load.rows("t"), key=str) == [
        *(("1.50", "25/03/2024"), ("NA", None), ("NA", None), ("x", "01/02/2024"))
    ]


async def test_a_file_that_is_replaced_before_it_is_read_again_fails_nothing(load):
    await load("a.csv", "v\n1\n", table="t")
    await load("b.csv", "v\n2\n", table="t")
    async with load.forebay.runtime.claiming:
        await load.receive("a.csv", "v\nx\n", table="t")
        await load.receive("b.csv", "v\n3.0\n", table="t")
    await idle(load.forebay)
    assert await load.cells("t") == ["x", "3.0"]
    assert not await load.forebay.db.read("SELECT remarks FROM jobs WHERE attempt_of IS NOT NULL")


async def test_a_file_is_read_again_for_a_second_column_however_late_the_reporter(
    load, monkeypatch
):
    async def close_late(*arguments):
        await go_on.wait()
        return await close_attempt(*arguments)

    async def all_have_ended():
        sql = "SELECT 1 FROM jobs WHERE status NOT IN ('committed', 'superseded') AND NOT reported"
        return not await load.forebay.db.read(sql)

    go_on, close_attempt = asyncio.Event(), reporter.close_attempt
    monkeypatch.setattr(reporter, "close_attempt", close_late)
    for name, text in {"a": "v,w\nNA,NA\n1,2\n", "b": "v\nx\n", "c": "w\ny\n"}.items():
        await load.receive(f"{name}.csv", text, table="t")
        await until(all_have_ended)
    go_on.set()
    await idle(load.forebay)
    assert (await load.rows("t"))[0] == ("NA", "NA")


async def test_reading_a_file_again_does_not_bring_back_a_table_that_was_dropped(load):
    await load("f.json", '{"one": [{"v": 1}], "two": [{"v": 2}]}')
    await drop_domain(load.forebay.runtime, "d", "f_two")
    job = await load("g.csv", "v\nx\n", table="f_one")
    assert any("f.json keeps the values" in one.message for one in job.warnings)
    assert len(await load.forebay.db.read("SELECT * FROM made_tables")) == 1

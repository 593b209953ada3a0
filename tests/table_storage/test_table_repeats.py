import asyncio
import json

import pytest

from forebay.errors import UsageError
from forebay.tables.dropping import drop_domain
from forebay.tables.stored import is_still_loaded
from forebay_writer.tables import filling
from tests.archives.packing import zipped

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_file_is_loaded_once_for_each_path_and_domain(load):
    first = await load("a.csv", "v\n1\n")
    assert (first.tables, first.counts["rows"]) == ({load.name("a"): 1}, 1)
    assert (await load.attempt("a.csv", "v\n1\n")).duplicate_of == first.id
    await load("b.csv", "v\n1\n")
    await load("a.csv", "v\n1\n", domain="e")
    await load("a.csv", "v\n1\n", table="t")
    assert await load.status(first) == "committed"
    assert (
        await load.cells("a") == await load.cells("b") == await load.cells("a", domain="e") == [1]
    )


async def test_a_file_can_be_both_a_table_and_readings(load):
    text = "time,level\n2024-05-01T00:00:00Z,1\n"
    table = await load("a.csv", text)
    assert (await load.forebay.ingest("a.csv", text, location="weir")).counts["readings"] == 1
    assert await load.status(table) == "committed"


@pytest.mark.parametrize("many", [1, 1000])
async def test_a_changed_file_replaces_only_its_own_rows(load, monkeypatch, many):
    monkeypatch.setattr(filling, "MANY_ROWS", many)
    first = await load("a.csv", "v\n1\n2\n", table="t")
    second = await load("a.csv", "v\n3\n", table="t")
    await load("b.csv", "v\n9\n", table="t")
    assert (await load.attempt("a.csv", "v\n4\n5,6\n", table="t")).status == "rejected"
    assert await load.cells("t") == [3, 9]
    await load("a.csv", "v\n1\n2\n", table="t")
    assert await load.cells("t") == [9, 1, 2]
    assert await load.indexed("t") == ["_job", "v"]
    assert (await load.forebay.job(first.id)).superseded_by == second.id
    assert (await load.forebay.job(second.id)).tables == {}


async def test_a_grown_file_keeps_its_rows_in_place_but_for_a_cut_line(load):
    first = await load("a.csv", "v\n1\n2\n3")
    grown = await load("a.csv", "v\n1\n2\n34\n5\n")
    rows = await load.sql(
        f"SELECT v, job_id FROM {load.name('a')} JOIN loaded_files USING (_job) ORDER BY _line"
    )
    assert [tuple(row.values()) for row in rows] == [
        *((1, first.id), (2, first.id), (34, grown.id), (5, grown.id))
    ]
    assert grown.counts["rows"] == 4
    await load("a.csv", "v\n7\n")
    assert await load.cells("a") == [7]


async def test_growth_that_changes_a_type_reads_the_old_rows_anew(load):
    await load("a.csv", "k,v\n1,1.50\n2,NA\n3,2\n")
    await load("a.csv", "k,v\n1,1.50\n2,NA\n3,2\n4,x\n")
    assert await load.cells("a") == ["1.50", "NA", "2", "x"]


async def test_an_old_version_that_is_tried_again_does_not_replace_a_newer(load):
    old = await load.attempt("a.csv", "v\n1\n2,3\n")
    new = await load("a.csv", "v\n4\n")
    assert (await load.forebay.retry(old, max_rejected_rows="1")).superseded_by == new.id
    assert await load.cells("a") == [4]


async def test_a_moved_directory_does_not_double_its_rows(load):
    await load("a.csv", "v\n1\n", folder="/old")
    assert (await load.attempt("a.csv", "v\n1\n", folder="/new")).status == "duplicate"
    await load("a.csv", "v\n2\n", folder="/new")
    assert await load.cells("a") == [2]


async def test_files_that_arrive_together_are_gathered_in_the_order_of_their_ranks(load):
    texts = ["v\n" + "1\n" * 20_000, "w,v\na,2\n", "x,v\nb,x\n", "v\n04\n"]
    ids = [await load.receive(f"{n}.csv", text, table="t") for n, text in enumerate(texts)]
    for job in await asyncio.gather(*map(load.forebay.ended, ids)):
        await load.settled(job)
    assert (await load.rows("t"))[-4:] == [
        *(("1", None, None), ("2", "a", None), ("x", None, "b"), ("04", None, None))
    ]


async def test_a_files_tables_are_stored_together_or_not_at_all(load):
    def two(number):
        return json.dumps({"one": [{"v": number}], "two": [{"v": number}]})

    job = await load("f.json", two(1))
    assert job.tables == {load.name("f_one"): 1, load.name("f_two"): 1}
    assert job.counts["rows"] == 2
    await load.sql(f"DROP TABLE {load.name('f_two')}")
    await load.sql(f"CREATE TABLE {load.name('f_two')} (v INTEGER, _job INTEGER, _line INTEGER)")
    refused = await load.attempt("f.json", two(2), reset="1")
    assert "Forebay did not make it" in refused.errors[0].message
    assert await load.cells("f_one") == [1]
    assert await drop_domain(load.forebay.runtime, "d") == [load.name("f_one")]
    assert await load.cells("f_two") == []


async def test_a_table_that_was_dropped_by_hand_is_loaded_again(load):
    jobs = [await load(f"{v}.csv", f"v\n{v}\n", table="t") for v in (1, 2)]
    assert await is_still_loaded(load.forebay.db, jobs[0].id)
    await load.sql(f"DROP TABLE {load.name('t')}")
    assert not await is_still_loaded(load.forebay.db, jobs[0].id)
    await load("1.csv", "v\n1\n", table="t")
    assert await load.status(jobs[1]) == "undone"
    await load("2.csv", "v\n2\n", table="t")
    assert await load.cells("t") == [1, 2]


async def test_reset_replaces_a_table_once_in_a_run_and_only_if_a_load_succeeds(load):
    old = await load("old.csv", "v,w\nx,y\n", table="t")
    assert (await load.attempt("a.csv", "v\n1,2\n", table="t", reset="1")).status == "rejected"
    assert await load.rows("t") == [("x", "y")]
    for run in "12":
        await load("a.csv", "v\n1\n", table="t", reset=run)
        await load("b.csv", "v\n2\n", table="t", reset=run)
        assert await load.rows("t") == [(1,), (2,)]
    assert await load.status(old) == "undone"


async def test_sloppy_makes_missing_tables_and_leaves_the_others(load):
    first = await load("a.csv", "v\n1\n")
    skipped = await load("a.csv", "v\n2\n", sloppy="true", reset="1")
    assert (skipped.tables, skipped.warnings[0].rule) == ({}, "sloppy")
    assert (await load.cells("a"), await load.status(first)) == ([1], "committed")
    for v in (3, 4):
        await load(f"{v}.csv", f"v\n{v}\n", table="t", sloppy="true", run="1")
    assert await load.cells("t") == [3, 4]
    await load("a.csv", "v\n2\n")
    assert await load.cells("a") == [2]


async def test_a_users_view_outlasts_reloads_and_stops_what_would_break_it(load):
    job = await load("a.csv", "v,w\n1,2\n")
    await load.sql(f"CREATE VIEW mine AS SELECT v FROM {load.name('a')}")
    await load("a.csv", "x,v\na,3\n", reset="1")
    job = await load("a.csv", "x,v\na,4\n")
    refused = await load.attempt("a.csv", "x\na\n", reset="2")
    assert "mine" in refused.errors[0].message
    with pytest.raises(UsageError, match="mine"):
        await drop_domain(load.forebay.runtime, "d")
    assert await load.sql("SELECT * FROM mine") == [{"v": 4}]
    widened = await load.attempt("b.csv", "v\nword\n", table="a")
    if load.on_postgres:
        assert "mine" in widened.errors[0].message
    else:
        assert await load.sql("SELECT * FROM mine") == [{"v": "4"}, {"v": "word"}]
    await load.sql("DROP VIEW mine")
    assert await drop_domain(load.forebay.runtime, "d") == [load.name("a")]
    assert await load.status(job) == "undone"
    assert await load.sql("SELECT * FROM loaded_tables") == []


async def test_a_header_alone_makes_a_table_and_an_empty_file_takes_no_rows_away(load):
    assert (await load("a.csv", "v\n")).tables == {load.name("a"): 0}
    await load("a.csv", "v\n1\n")
    assert await load.cells("a") == [1]
    assert (await load.attempt("a.csv", "")).errors[0].rule == "empty"
    assert await load.cells("a") == [1]
    assert (await load("b.csv", "")).counts["rows"] == 0
    await load("a.csv", "v\n")
    assert await load.cells("a") == []


@pytest.mark.parametrize("gathering", [{}, {"table": "a"}])
async def test_a_moved_file_that_is_read_in_another_way_replaces_its_rows(load, gathering):
    await load("a.csv", "v\n1\n2\n", folder="/old", limit="1", **gathering)
    await load("a.csv", "v\n1\n2\n", folder="/new", **gathering)
    assert await load.cells("a") == [1, 2]


async def test_another_directorys_file_of_the_same_name_is_added_or_replaces_only_if_told(load):
    await load("a.csv", "v\n1\n", folder="/old")
    refused = await load.attempt("a.csv", "v\n1\n2\n", folder="/copy")
    assert "/old/a.csv" in refused.errors[0].message
    await load("a.csv", "v\n1\n2\n", folder="/copy", reset="1")
    assert (await load.attempt("a.csv", "v\n3\n", folder="/b", reset="1")).status == "rejected"
    assert await load.cells("a") == [1, 2]
    await load("a.csv", "v\n3\n", folder="/b", table="a")
    assert await load.cells("a") == [1, 2, 3]


@pytest.fixture
def on_disk(load, tmp_path):
    async def on_disk(name, content):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
        return (await load.attempt(name, content, folder=tmp_path, table="t")).status

    return on_disk


async def test_equal_files_of_two_sites_are_both_gathered(load, on_disk):
    for site in ("north", "south"):
        assert await on_disk(f"{site}/count.csv", b"v\n0\n") == "committed"
    assert await on_disk("south/count.csv", b"v\n0\n") == "duplicate"
    await on_disk("north/count.csv", b"v\n1\n")
    assert await load.cells("t") == [0, 1]


@pytest.mark.parametrize("suffix", ["csv", "zip"])
async def test_a_moved_file_takes_its_rows_with_it(load, on_disk, tmp_path, suffix):
    def content(v):
        return zipped({"a.csv": f"v\n{v}\n"}) if suffix == "zip" else f"v\n{v}\n".encode()

    await on_disk(f"new/a.{suffix}", content(1))
    (tmp_path / f"new/a.{suffix}").unlink()
    assert await on_disk(f"old/b.{suffix}", content(1)) == "duplicate"
    await on_disk(f"new/a.{suffix}", content(2))
    assert await load.cells("t") == [1, 2]
    await on_disk(f"old/b.{suffix}", content(3))
    assert await load.cells("t") == [2, 3]


async def test_a_renamed_file_is_not_gathered_twice(load):
    await load("north/count.csv", "v\n1\n", table="t")
    assert (await load.attempt("north/count (1).csv", "v\n1\n", table="t")).status == "duplicate"
    assert await load.cells("t") == [1]

"""Small files share a transaction, but not each other's fate."""

import asyncio

import polars as pl
import pytest

from forebay.jobs import Status
from forebay.ledger.claims import claim, hand_on
from forebay_cli import assembly
from forebay_writer import committing, grouping, stage
from forebay_writer.contents import digests_of
from tests.harness import embedded, gauge, track, until


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    monkeypatch.setattr(grouping, "JOB_SECONDS", 30)
    monkeypatch.setattr(grouping, "OPEN_SECONDS", 30)


async def claimed(forebay, files, **settings):
    """The jobs of these files by name, validated and in a writer's hands."""
    runtime = forebay.runtime
    ids = [await forebay.receive(name, text, **settings.get(name[:-4], {})) for name, text in files]

    async def are_validated():
        return {(await forebay.job(job_id)).status for job_id in ids} == {"writing"}

    async with assembly.running(assembly.parser(runtime), assembly.validator(runtime)):
        await until(are_validated)
    return [await claim(forebay.db, one, "token", Status.WRITING, Status.WRITING) for one in ids]


async def written_together(forebay, entries):
    statuses = await stage.Writer(forebay.runtime).work_together(entries)
    return {entry.file: statuses[entry.id] for entry in entries if entry.id in statuses}


async def locations(forebay):
    return {row["location"] for row in await forebay.db.read("SELECT location FROM series")}


async def test_a_job_that_does_not_succeed_leaves_nothing_and_spoils_nothing(
    tmp_path, db_target, monkeypatch
):
    async def failing_at_the_end(db, entry, status, **columns):
        if entry.file == "faulty.csv":
            await db.execute("SELECT * FROM no_such_table")
        return await hand_on(db, entry, status, **columns)

    files = [
        ("first.csv", gauge((0, 1), (1, 1))),
        ("asks.csv", gauge((0, 2), (5, 2))),
        ("faulty.csv", gauge((0, 3), location="mill")),
        ("lost.csv", gauge((0, 4), location="ford")),
        ("keeps.csv", gauge((1, 5), (2, 5))),
        ("heron.rep", track((0, 6))),
        ("heron.rep", track((0, 6), (1, 7))),
        ("copy.csv", gauge((0, 1), (1, 1))),
        ("last.csv", gauge((0, 8))),
    ]
    async with embedded(tmp_path, db_target, working=False) as forebay:
        entries = await claimed(
            forebay, files, asks={"on_conflict": "ask"}, keeps={"on_conflict": "keep"}
        )
        await hand_on(forebay.db, entries[3], Status.WRITING)
        begun, transaction = [], forebay.db.transaction
        with monkeypatch.context() as patch:
            patch.setattr(committing, "hand_on", failing_at_the_end)
            patch.setattr(forebay.db, "transaction", lambda: begun.append(1) or transaction())
            written = await written_together(forebay, entries)
        assert written.pop("asks.csv") == "held"
        assert written == dict.fromkeys(
            ("first.csv", "keeps.csv", "heron.rep", "last.csv"), "committed"
        )
        assert len(begun) == 1
        assert await forebay.levels() == [(0, 8), (1, 1), (2, 5)]
        assert await forebay.depths() == [(0, 6)]
        assert await locations(forebay) == {"weir"}
        writer = stage.Writer(forebay.runtime)
        assert [await writer.work(entries[n]) for n in (6, 7)] == ["committed", "duplicate"]
        assert await forebay.depths() == [(0, 6), (1, 7)]


async def test_a_group_does_not_wait_for_a_series_that_another_writer_has(
    tmp_path, postgres_url, monkeypatch
):
    names = ("weir", "mill", "weir", "ford")
    files = [(f"{n}.csv", gauge((n, n), location=name)) for n, name in enumerate(names)]
    async with embedded(tmp_path, postgres_url, working=False) as forebay:
        first, *entries = await claimed(forebay, files)
        await stage.Writer(forebay.runtime).work(first)
        async with forebay.db.transaction() as other:
            await other.execute("SELECT 1 FROM series FOR UPDATE")
            with monkeypatch.context() as patch:
                patch.setattr(grouping, "JOB_SECONDS", 0.2)
                assert await written_together(forebay, entries[1:2]) == {}
            writing = asyncio.create_task(written_together(forebay, entries))

            async def has_let_go_of_the_mill():
                return "mill" in await locations(forebay)

            await until(has_let_go_of_the_mill)
        assert list((await writing).values()) == ["committed"] * 3
        assert await forebay.levels() == [(n, n) for n in range(4)]


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_a_digest_is_the_same_from_short_batches_as_from_a_long_one(kind):
    texts = pl.Series(["weir", None, "mill"] * 1000, dtype=kind)
    rows = pl.DataFrame({"line": range(1, 3001), "location": texts})
    parts = sum(digests_of(part, 3000)[0] for part in rows.iter_slices(500))
    assert parts % 2**64 == digests_of(rows, 3000)[0]

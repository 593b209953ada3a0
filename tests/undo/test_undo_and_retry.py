"""In one module, so that one pipeline on each store serves them all."""

import asyncio
import json
import random
import sqlite3
from dataclasses import dataclass

import pytest

from forebay.errors import WrongStateError
from forebay.ledger import revising
from forebay.pruning import Pruning, prune
from forebay.report import report
from forebay_watcher.watcher import Watcher
from forebay_writer import sensors
from tests.api.test_api import client_of
from tests.archives.packing import zipped
from tests.graph_storage.releases import parsed, released
from tests.harness import gauge, gauge_lines, idle, minute_of, track
from tests.pipeline.test_against_a_model import Version, stored
from tests.pipeline.test_counters_and_bins import every, load
from tests.pipeline.test_grid_storage import shown
from tests.table_storage.conftest import Loader
from tests.undo.conftest import statuses

pytestmark = pytest.mark.asyncio(loop_scope="module")
#: For cases that differ from the others in their logic, not in their SQL.
on_one_store = pytest.mark.parametrize("running", ["sqlite"], indirect=True)

LOCAL = "time,location,level\n2024-05-01 01:00,weir,1\n"


async def test_undo_brings_back_replaced_readings_and_frees_a_wrong_unit(forebay):
    first = await forebay.ingest("a.csv", gauge((0, 1), (1, 2)))
    second = await forebay.ingest("b.csv", gauge((1, 5), (2, 6)))
    undone = await forebay.undo(second)
    assert (undone.status, undone.counts["readings"], undone.attempt) == ("undone", 0, None)
    assert await forebay.levels() == [(0, 1), (1, 2)]
    assert (await forebay.retry(second)).status == "committed"
    await forebay.undo(first)
    assert await forebay.levels() == [(1, 5), (2, 6)]
    await forebay.undo(second)
    await forebay.ingest("c.csv", gauge((0, 3), unit="ft"))
    assert await forebay.db.read("SELECT value, unit FROM readings") == [{"value": 3, "unit": "ft"}]


async def test_a_corrected_track_gives_way_to_the_grown_file_that_it_replaced(forebay):
    short = await forebay.ingest("a.rep", track((0, 1)))
    grown = await forebay.ingest("a.rep", track((0, 1), (1, 2)))
    corrected = await forebay.ingest("a.rep", track((0, 9), (1, 2)))
    copy = await forebay.ingest("b.rep", track((0, 9), (1, 2)))
    with pytest.raises(WrongStateError, match=f"those of job {corrected.id}"):
        await forebay.undo(copy)
    told = report(await forebay.undo(corrected))
    assert grown.id in told and copy.id in told
    assert await statuses(forebay, grown, corrected, copy) == ["committed", "undone", "undone"]
    assert await forebay.depths() == [(0, 1), (1, 2)]
    assert (await forebay.undo(short)).id == grown.id
    assert await statuses(forebay, short, grown) == ["undone", "undone"]
    assert await forebay.depths() == []


async def test_readers_see_one_version_or_the_other_throughout_an_undo(forebay):
    await forebay.ingest("a.rep", track((0, 1)))
    corrected = await forebay.ingest("a.rep", track((0, 9)))
    undoing, seen = asyncio.create_task(forebay.undo(corrected)), set()
    while not undoing.done():
        seen.add(tuple(await forebay.depths()))
    assert seen | {tuple(await forebay.depths())} == {((0, 9),), ((0, 1),)}


@pytest.mark.parametrize("obstacle", [{"format": "GPX"}, {"privacy": "ask"}])
async def test_nothing_is_undone_if_the_old_version_cannot_come_back(forebay, obstacle):
    """One obstacle stops the parser, and the other the writer, within the undo's transaction."""
    old = await forebay.ingest("a.rep", track((0, 1)))
    corrected = await forebay.ingest("a.rep", track((0, 9)))
    sql = "UPDATE jobs SET settings = $2 WHERE id = $1"
    await forebay.db.execute(sql, old.id, json.dumps(obstacle))
    stays = await forebay.undo(corrected)
    assert (stays.status, stays.attempt.status) == ("committed", "failed")
    assert await forebay.depths() == [(0, 9)]
    stopped = (await forebay.job(old.id)).attempt
    assert f"first undo job {stopped.id}" in stays.attempt.errors[0].message
    if stopped.status == "held":
        await forebay.answer(old, privacy="Public")
    else:
        await forebay.undo(stopped)
    assert (await forebay.undo(corrected)).status == "undone"
    assert await forebay.depths() == ([(0, 1)] if stopped.status == "held" else [])


async def test_undoing_a_reset_brings_back_the_loads_that_it_undid(forebay):
    tables = Loader(forebay)
    old = [await tables(name, f"v\n{v}\n", table="t") for name, v in (("a.csv", 1), ("b.csv", 2))]
    reset = await tables("a.csv", "v\n1\nx\n", table="t", reset="second")
    assert await statuses(forebay, *old) == ["undone", "undone"]
    assert not (await prune(forebay.runtime, Pruning(older_than="0s"), "me")).job_count
    await forebay.undo(reset)
    assert await statuses(forebay, *old) == ["committed", "committed"]
    assert await tables.cells("t") == [1, 2]


@on_one_store
async def test_a_file_gets_back_the_one_table_that_a_reset_took(forebay):
    source = sqlite3.connect(":memory:")
    source.executescript("CREATE TABLE a AS SELECT 1 AS v; CREATE TABLE b AS SELECT 2 AS v")
    tables = Loader(forebay)
    both = await tables("x.sqlite", source.serialize())
    other = await tables("z.csv", "v\n3\n", table="x_a")
    reset = await tables("y.csv", "v\n9\n", table="x_a", reset="second")
    assert (await tables.cells("x_a"), await tables.status(both)) == ([9], "committed")
    # Nor does it get it from an undo that fails.
    forebay.runtime.blobs.file(other.id).unlink()
    assert (await forebay.undo(reset)).attempt.status == "failed"
    assert await tables.cells("x_a") == [9]
    await forebay.undo((await forebay.job(other.id)).attempt)
    await forebay.undo(reset)
    assert (await tables.cells("x_a"), await tables.cells("x_b")) == ([1], [2])


@pytest.mark.parametrize("running", ["postgres"], indirect=True)
async def test_a_commit_whose_platform_an_undo_removes_meanwhile_is_no_fault(forebay, monkeypatch):
    async def after_the_undo(*arguments):
        monkeypatch.undo()
        monkeypatch.setattr("forebay.worker.MAX_DELAY_SECONDS", 0)
        await forebay.ended(await revising.undo(forebay.runtime, first.id))
        return await sensors._sensors(*arguments)

    first = await forebay.ingest("a.rep", track((0, 1)))
    monkeypatch.setattr(sensors, "_sensors", after_the_undo)
    await forebay.ingest("b.rep", track((1, 2)))
    assert await forebay.depths() == [(1, 2)]
    assert not await forebay.db.read("SELECT 1 FROM jobs WHERE failures > 0")


async def test_a_track_that_left_rows_out_gets_them_when_the_other_goes(forebay):
    first = await forebay.ingest("a.rep", track((0, 1), (1, 1)), on_conflict="keep")
    await forebay.ingest("a.rep", track((1, 2), (2, 2)), on_conflict="keep")
    await forebay.retry(first)
    assert await forebay.depths() == [(0, 1), (1, 1), (2, 2)]
    await forebay.undo(first)
    assert await forebay.depths() == [(1, 2), (2, 2)]


async def test_steps_bins_and_their_meaning_are_worked_out_again(forebay):
    await load(forebay, every(5, 100, 102, 105), incremental=True)
    before = await forebay.levels()
    wrong = await load(
        forebay, every(5, 107, 110, start=15), "b.csv", incremental=True, accumulate=30
    )
    assert await forebay.levels() == [(30, 10)]
    assert (await forebay.retry(wrong)).counts == wrong.counts
    assert await forebay.levels() == [(30, 10)]
    await forebay.undo(wrong)
    assert await forebay.levels() == before == [(5, 2), (10, 3)]
    assert await forebay.db.read("SELECT 1 FROM readings WHERE interval_seconds = 1800") == []


async def test_flags_and_grids_follow(forebay):
    flagged = "SELECT time FROM readings WHERE quality <> 'good'"
    await forebay.ingest("a.csv", gauge((1, 9)).replace("level", "stage"))
    low = await forebay.ingest("b.csv", gauge((0, 1)).replace("level", "stage"))
    assert await forebay.db.read(flagged)
    await forebay.undo(low)
    assert not await forebay.db.read(flagged)
    await forebay.ingest("a.strip", "0 mm 1 2\n")
    later = await forebay.retry(await forebay.ingest("b.strip", "0 mm 3 4\n"))
    assert (await shown(forebay), later.counts["grids"]) == ([(0, 3, 4)], 1)
    await forebay.undo(later)
    assert await shown(forebay) == [(0, 1, 2)]


async def test_a_table_gets_back_its_rows_and_types(forebay):
    tables = Loader(forebay)
    good = await tables("t.csv", "v\n1\n2\n")
    await tables.attempt("t.csv", "v\n1\n2\n")
    await forebay.undo(await tables("t.csv", "v,w\noops,1\n"))
    assert (await tables.rows("t"), await tables.status(good)) == ([(1,), (2,)], "committed")
    grown = await tables("t.csv", "v\n1\n2\n3\n")
    other = await tables("u.csv", "v\n4\n", table="t")
    assert (await forebay.retry(grown)).counts["rows"] == 3
    assert await tables.cells("t") == [1, 2, 3, 4]
    await forebay.undo(grown)
    assert (await tables.cells("t"), await tables.status(good)) == ([4], "undone")
    await forebay.undo(other)
    assert not await forebay.db.read("SELECT * FROM loaded_tables")
    await forebay.retry(grown)
    assert await tables.cells("t") == [1, 2, 3]


async def test_a_graph_is_swapped_and_taken_out(forebay):
    job = await released(forebay, [("ex:a", "ex:b", "ex:c")])
    # As the parser would hand its attempt on, since no source stands behind this release.
    attempt = await parsed(forebay, [("ex:a", "ex:b", "ex:c")], origin="attempt")
    await forebay.db.execute("UPDATE jobs SET attempt_of = $2 WHERE id = $1", attempt, job.id)
    await forebay.runtime.announce(attempt, "validating")
    await idle(forebay)
    assert await forebay.db.read("SELECT job_id FROM triples") == [{"job_id": job.id}]
    assert (await forebay.job(job.id)).counts["triples"] == 1
    await forebay.undo(job)
    assert not await forebay.db.read("SELECT * FROM graphs")


@on_one_store
async def test_an_archive_is_retried_and_undone_whole(forebay):
    members = {"a.csv": LOCAL, "b.rep": track((0, 1)), "c.rep": track((0, "deep"))}
    archive = await forebay.ingest("a.zip", zipped(members), timezone="UTC")
    await forebay.retry(archive, timezone="+01:00")
    await idle(forebay)
    assert await forebay.levels() == [(0, 1)]
    undone = await forebay.undo(archive)
    assert (undone.status, undone.archive.statuses) == ("undone", {"undone": 3})
    assert await forebay.levels() == await forebay.depths() == []
    await forebay.retry(archive)
    assert (await forebay.levels(), await forebay.depths()) == ([(0, 1)], [(0, 1)])


@on_one_store
async def test_undoing_an_archive_loses_nothing_that_another_holds(forebay):
    first = await forebay.ingest("a.zip", zipped({"a.rep": track((0, 1)), "b.rep": track((1, 1))}))
    await forebay.ingest("b.zip", zipped({"b.rep": track((1, 1)), "c.rep": track((2, 1))}))
    await forebay.undo(first)
    assert await forebay.depths() == [(1, 1), (2, 1)]


async def test_a_retry_that_is_held_or_rejected_leaves_the_rows(forebay):
    job = await forebay.ingest("a.csv", LOCAL, timezone="UTC")
    stays = await forebay.retry(job, format="REP")
    assert (stays.status, stays.attempt.status) == ("committed", "rejected")
    assert (stays.counts, stays.settings) == (job.counts, job.settings)
    assert stays.attempt.errors and "these rows stay" in report(stays)
    assert (await forebay.undo(stays.attempt)).attempt is None
    held = await forebay.retry(job, timezone="+01:00", privacy="ask")
    assert (held.attempt.status, await forebay.levels()) == ("held", [(60, 1)])
    assert (await forebay.ingest("copy.csv", LOCAL, timezone="UTC")).duplicate_of == job.id
    done = await forebay.answer(job, privacy="Public")
    assert (done.status, done.attempt, done.privacy) == ("committed", None, "Public")
    assert await forebay.levels() == [(0, 1)]


@on_one_store
async def test_a_version_that_comes_during_a_retry_still_grows_from_it(forebay):
    job = await forebay.ingest("a.rep", track((0, 1)))
    await revising.retry(forebay.runtime, job.id, {})
    with pytest.raises(WrongStateError, match="on its way"):
        await revising.undo(forebay.runtime, job.id)
    grown = await forebay.ingest("a.rep", track((0, 1), (1, 2)))
    await idle(forebay)
    assert await statuses(forebay, job, grown) == ["superseded", "committed"]
    assert await forebay.depths() == [(0, 1), (1, 2)]


async def test_a_retried_grown_file_does_not_override_a_correction(forebay):
    await forebay.ingest("a.csv", gauge((0, 1)))
    await forebay.ingest("fix.csv", gauge((0, 7), (1, 7)))
    grown = await forebay.ingest("a.csv", gauge((0, 1)) + gauge_lines((1, 2)))
    await forebay.retry(grown)
    assert await forebay.levels() == [(0, 7), (1, 2)]


@on_one_store
async def test_a_correction_by_retry_holds_when_the_file_grows(forebay):
    job = await forebay.ingest("a.csv", LOCAL, timezone="UTC")
    await forebay.retry(job, timezone="+01:00")
    await forebay.ingest("a.csv", LOCAL + "2024-05-01 01:01,weir,2\n")
    assert await forebay.levels() == [(0, 1), (1, 2)]


@on_one_store
async def test_the_watcher_leaves_an_undone_file_that_is_only_touched(forebay):
    async def look():
        await Watcher(forebay.runtime).run(once=True)
        await idle(forebay)
        return await forebay.levels()

    (inbox := forebay.settings.folder("inbox").path).mkdir(exist_ok=True)
    (path := inbox / "a.csv").write_text(gauge((0, 1)))
    assert await look() == [(0, 1)]
    await forebay.undo(*await forebay.jobs())
    path.touch()
    assert await look() == []
    path.write_text(gauge((0, 2)))
    assert await look() == [(0, 2)]


async def test_by_http_and_by_filter(forebay):
    jobs = [
        await forebay.ingest(f"{name}.csv", LOCAL.replace("weir", name), timezone="UTC")
        for name in ("north1", "north2", "north3", "south")
    ]
    async with client_of(forebay) as client:
        reply = await client.post(f"/jobs/{jobs[2].id}/undo")
        assert (reply.status_code, reply.json()["id"]) == (202, jobs[2].id)
        await idle(forebay)
        assert (await client.post(f"/jobs/{jobs[2].id}/undo")).status_code == 409
        assert (await client.post("/jobs/none/retry")).status_code == 404
        reply = await client.post(
            "/jobs/retry?name=north", json={"settings": {"timezone": "+01:00"}}
        )
        assert reply.json() == {"started": 2, "refused_count": 0, "refused": []}
    await idle(forebay)
    rows = await forebay.db.read("SELECT location, time FROM readings")
    moved = {row["location"]: minute_of(row["time"]) for row in rows}
    assert moved == {"north1": 0, "north2": 0, "south": 60}
    assert len(await forebay.jobs()) == len(jobs)


@dataclass(eq=False)
class Drop(Version):
    id: str = ""
    grown_from: "Drop | None" = None
    replaced: "Drop | None" = None

    def mark(self, own, of_earlier, of_replaced):
        self.status = own
        if self.grown_from:
            self.grown_from.mark(of_earlier, of_earlier, of_replaced)
        elif self.replaced:
            self.replaced.status = of_replaced


@on_one_store
async def test_random_drops_undos_and_retries_end_as_a_model_says(forebay):
    rng, drops = random.Random(128), []
    for _ in range(20):
        name = rng.choice(["x.rep", "x.csv", "y.csv"])
        own = [one for one in drops if one.name == name]
        live = [one for one in own if one.status == "committed"]
        action = rng.choice(["new", "grow", "grow", "undo", "retry", "restore"]) if live else "new"
        if action == "undo":
            await forebay.undo(job := rng.choice(live))
            job.mark("undone", "undone", "committed")
        elif action == "retry":
            assert (await forebay.retry(rng.choice(live))).attempt is None
        elif action == "restore" and own[-1].status == "undone" and not own[-1].is_track:
            await forebay.retry(own[-1])
            own[-1].mark("committed", "superseded", None)
        else:
            rank, old = len(drops), live[-1] if live else None
            new = Drop(name, [("A", minute, rank) for minute in range(rng.randint(1, 4))])
            new.ranks = [rank] * len(new.lines)
            if action == "grow":
                new.lines = [*old.lines, ("A", len(old.lines), rank)]
                new.ranks, new.grown_from, old.status = [*old.ranks, rank], old, "superseded"
            elif old and new.is_track:
                new.replaced, old.status = old, "superseded"
            new.id = (await forebay.ingest(name, new.text(), on_conflict="replace")).id
            drops.append(new)
        assert [job.status for job in await forebay.jobs()] == [one.status for one in drops]
        rows = sorted(
            (rank, one.is_track, *line)
            for one in drops
            if one.status == "committed"
            for rank, line in zip(one.ranks, one.lines, strict=True)
        )
        readings = {row[2:4]: row[2:] for row in rows if not row[1]}
        states = sorted(row[2:] for row in rows if row[1])
        assert await stored(forebay) == [states, sorted(readings.values())]

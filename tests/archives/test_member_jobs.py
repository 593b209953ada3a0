import asyncio
import gzip

import pytest

from forebay.sweep import Sweep
from forebay_cli import assembly
from forebay_parser.archives import member_jobs as members
from tests.api.test_api import BARE_TABLE, client_of
from tests.archives.packing import tarred, zipped
from tests.harness import embedded, gauge, track
from tests.watcher.test_companions import GRID, MOVING, STEM, after_a_pass
from tests.watcher.test_watcher import QUICK, drop


def outcomes(job):
    return {one.file.partition("/")[2]: one.status for one in job.archive.members}


def kept(forebay):
    return [path for path in (forebay.settings.blobs / "files").rglob("*") if path.is_file()]


async def test_a_changed_archive_makes_new_versions_only_of_its_changed_members(forebay):
    first = {"a.rep": track((0, 1)), "b.csv": gauge((0, 1)), "README.md": ""}
    dry = await forebay.ingest("x.zip", zipped(first), dry_run=True)
    assert (dry.status, set(outcomes(dry).values())) == ("checked", {"checked"})
    assert (await forebay.ingest("x.zip", zipped(first))).status == "committed"
    assert (await forebay.ingest("x.zip", zipped(first))).status == "duplicate"
    changed = await forebay.ingest("x.zip", zipped(first | {"a.rep": track((0, 5))}))
    assert outcomes(changed) == {"a.rep": "committed", "b.csv": "duplicate"}
    assert await forebay.depths() == [(0, 5)]
    assert await forebay.db.read("SELECT file FROM readings") == [{"file": "x.zip/b.csv"}]
    cut = await forebay.ingest("x.zip", tarred({"c.csv": gauge((9, 9)), "d": "1" * 900})[:2000])
    assert (cut.status, cut.archive, await forebay.levels()) == ("rejected", None, [(0, 1)])
    assert (await forebay.ingest("y.zip", zipped({"README": ""}))).status == "unmatched"


async def test_members_rank_as_their_archives_were_received_not_opened(tmp_path, db_target):
    async with embedded(tmp_path / "home", db_target, working=False) as forebay:
        jobs = [
            await forebay.receive("old.csv.gz", gzip.compress(gauge((0, 1), (1, 1)).encode())),
            await forebay.receive("correction.csv", gauge((1, 2))),
            *[await forebay.receive("x.zip", zipped({"a.rep": track((0, n))})) for n in (1, 2, 1)],
        ]
        async with assembly.running(*assembly.pipeline(forebay.runtime)):
            assert {(await forebay.ended(job)).status for job in jobs} == {"committed"}
        assert (await forebay.levels(), await forebay.depths()) == ([(0, 1), (1, 2)], [(0, 1)])


async def test_an_upload_ends_as_its_members_do_and_passes_answers_on(forebay):
    packed = zipped({"a.csv": BARE_TABLE, "b.csv": gauge((5, 1)), "c.bad": "?"})
    async with client_of(forebay) as client:
        reply = await client.post("/files", files={"file": ("x", packed)}, data={"location": "w"})
        held = await forebay.ended(reply.json()["id"])
        assert (held.status, [one.key for one in held.questions]) == ("held", ["timezone"])
        ended = await forebay.answer(held, timezone="UTC")
        page = (await client.get("/jobs", params={"parent": held.id})).json()
    assert outcomes(ended) == {"a.csv": "committed", "b.csv": "committed", "c.bad": "unmatched"}
    assert (ended.status, ended.error_count) == ("unmatched", 1)
    assert [job["file"] for job in page["items"]] == ["x/c.bad", "x/b.csv", "x/a.csv"]


async def test_an_archive_follows_a_member_that_is_answered_or_replaced(forebay):
    packed = zipped({"a.csv": BARE_TABLE})
    first = await forebay.ingest("x.zip", packed, location="w")
    await forebay.ingest("x.zip", packed, location="w", timezone="UTC")
    assert (await forebay.ended(first.id)).status == "superseded"
    held = await forebay.ingest("y.zip", packed, location="v")
    await forebay.answer(held.archive.members[0], for_folder=True, timezone="UTC")
    assert (await forebay.ended(held.id)).status == "committed"
    assert (await forebay.ingest("z.zip", packed, location="u")).status == "committed"


@pytest.mark.parametrize("step", ["hand_on", "conclude"])
async def test_a_stop_while_opening_neither_doubles_nor_loses_a_member(
    tmp_path, db_target, monkeypatch, step
):
    stopped = asyncio.Event()

    async def stop(*arguments, **columns):
        stopped.set()
        await asyncio.Future()

    async with embedded(tmp_path / "home", db_target, working=False) as forebay:
        job = await forebay.receive("x.zip", zipped({f"{n}.csv": gauge((n, n)) for n in (1, 2)}))
        with monkeypatch.context() as patch:
            patch.setattr(members, step, stop)
            async with assembly.running(assembly.parser(forebay.runtime)):
                await stopped.wait()
    async with embedded(tmp_path / "home", db_target) as forebay:
        assert outcomes(await forebay.ended(job)) == {"1.csv": "committed", "2.csv": "committed"}
        assert (len(await forebay.jobs()), len(kept(forebay))) == (3, 3)


async def test_the_sweep_ends_an_archive_whose_last_member_ended_unnoticed(tmp_path):
    async with embedded(tmp_path) as forebay:
        job = await forebay.ingest("x.zip", zipped({"a.csv": gauge((0, 1))}))
        sql = "UPDATE jobs SET status = 'writing', reported = FALSE WHERE id = $1"
        await forebay.db.execute(sql, job.id)
        await Sweep(forebay.runtime).once()
        assert (await forebay.ended(job.id)).status == "committed"


async def test_a_folder_moves_an_archive_once_its_members_have_ended(tmp_path):
    drop(tmp_path / "forebay.toml", MOVING + 'include = ["*.csv", "*.asc"]\nlocation = "w"\n')
    files = {
        "good.zip": zipped({"a.csv": gauge((0, 1)), "b.log": "?"}),
        "bad.zip": zipped({"a.csv": gauge((1, 1)), "b.csv": gauge((2, 1), (2, 2))}),
        "held.zip": zipped({"a.csv": BARE_TABLE, "b.csv": ""}),
        "other.log.gz": gzip.compress(b"?"),
        f"{STEM}.asc.gz": gzip.compress(GRID.encode()),
        f"{STEM}.prj": b"EPSG:27700",
    }
    (tmp_path / "in").mkdir()
    for name, content in files.items():
        (tmp_path / "in" / name).write_bytes(content)
    async with embedded(tmp_path, **QUICK) as forebay:
        await after_a_pass(forebay)
        assert await forebay.db.read("SELECT crs FROM grids") == [{"crs": "EPSG:27700"}]
    left = {one: {path.name for path in (tmp_path / one).iterdir()} for one in ("in", "bad")}
    assert left == {"in": {"held.zip", "other.log.gz"}, "bad": {"bad.zip"}}

"""What waits is bounded, and what a killed process leaves behind is cleared away."""

import asyncio
import io
import zipfile
from datetime import timedelta

import httpx

from forebay.jobs import Status
from forebay.ledger import orphans
from forebay.ledger.claims import claim
from forebay.pruning import Pruning, finish_pruning, prune
from forebay.sweep import Sweep
from forebay_api.app import create_app
from forebay_cli import assembly
from forebay_watcher.watcher import Watcher
from tests.harness import embedded, track, until

QUICK = {"settle_seconds": 0.05, "patience_seconds": 0.3, "scan_seconds": 0.1}


async def count_settles_at(forebay, count, status):
    async def counted():
        return sum(job.status == status for job in await forebay.jobs())

    async def is_reached():
        return await counted() >= count

    await until(is_reached)
    await asyncio.sleep(0.4)
    assert await counted() == count


async def test_a_full_backlog_stops_the_watcher_and_uploads_until_it_is_worked_off(tmp_path):
    (tmp_path / "inbox").mkdir()
    for number in range(6):
        (tmp_path / f"inbox/{number}.rep").write_text(track((number, 1)))
    upload = {"file": ("6.rep", track((6, 1)))}
    async with embedded(tmp_path, working=False, max_backlog_files=3, **QUICK) as forebay:
        transport = httpx.ASGITransport(create_app(forebay.runtime))
        client = httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1")
        async with client, assembly.running(Watcher(forebay.runtime).run()):
            await count_settles_at(forebay, 3, "received")
            refusal = await client.post("/files", files=upload)
            assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "30")
            assert len(list(tmp_path.glob("blobs/files/*/*"))) == 3
            async with assembly.running(*assembly.pipeline(forebay.runtime)):
                await count_settles_at(forebay, 6, "committed")
                assert (await client.post("/files", files=upload)).status_code == 202


async def test_a_parser_runs_only_so_far_ahead_of_the_writer(tmp_path, db_target):
    limits = {"max_backlog_bytes": 25 * len(track((0, 1))), "workers": 1}
    async with embedded(tmp_path, db_target, working=False, **limits) as forebay:
        runtime = forebay.runtime
        for number in range(8):
            await forebay.receive(f"{number}.rep", track((number, 1)))
        async with assembly.running(assembly.parser(runtime)):
            await count_settles_at(forebay, 3, "validating")
            async with assembly.running(assembly.validator(runtime), assembly.writer(runtime)):
                await count_settles_at(forebay, 8, "committed")


async def test_the_least_backlog_lets_archives_and_versions_out_of_turn_through(tmp_path):
    def archive(*minutes):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as zipped:
            for minute in minutes:
                zipped.writestr(f"{minute}.rep", track((minute, 1)))
        return packed.getvalue()

    async with embedded(tmp_path, working=False) as forebay:
        job_ids = [await forebay.receive("a.rep", track((0, depth))) for depth in (1, 2, 3)]
        job_ids += [await forebay.receive("b.zip", archive(*range(1, end))) for end in (3, 5)]
    async with embedded(tmp_path, working=False, max_backlog_files=1, workers=1) as forebay:
        for job_id in reversed(job_ids):
            await forebay.runtime.announce(job_id, Status.RECEIVED)
        async with assembly.running(*assembly.pipeline(forebay.runtime)):
            for job_id in job_ids:
                await forebay.ended(job_id)
        assert await forebay.depths() == [(0, 3), (1, 1), (2, 1), (3, 1), (4, 1)]


async def test_only_what_no_job_came_to_name_is_removed(tmp_path, db_target, monkeypatch):
    async with embedded(tmp_path, db_target, working=False) as forebay:
        blobs, sweep = forebay.runtime.blobs, Sweep(forebay.runtime)
        job_id = await forebay.receive("a.rep", track((0, 1)), companions={"a.hdr": "beside"})
        # As after a restore from an older backup, the ledger has never heard of this one.
        blobs.keep(blobs.snapshot(io.BytesIO(b"of another ledger")))
        wanted = set(tmp_path.glob("blobs/files/*/*"))
        await orphans.keep(forebay.runtime, orphan := blobs.snapshot(io.BytesIO(b"cut off")))
        for name in (job_id, "0" * 16):
            blobs.batch(name).mkdir()
        await sweep.remove_orphans()
        assert blobs.file(orphan.name).exists() and len(blobs.jobs_with_batches()) == 2
        monkeypatch.setattr(orphans, "GRACE", timedelta())
        await sweep.remove_orphans()
        assert set(tmp_path.glob("blobs/files/*/*")) == wanted and len(wanted) == 3
        assert blobs.jobs_with_batches() == [job_id]
        assert not await forebay.db.read("SELECT 1 FROM newly_kept")


async def test_no_kept_file_goes_during_a_backup(tmp_path, db_target, monkeypatch):
    async with embedded(tmp_path, db_target) as forebay:
        blobs, sweep = forebay.runtime.blobs, Sweep(forebay.runtime)
        short = await forebay.ingest("a.rep", track((0, 1)))
        wrong = await forebay.ingest("b.rep", track((0, "deep")))
        (marker := tmp_path / "backing-up").touch()
        long = await forebay.ingest("a.rep", track((0, 1), (1, 2)))
        pruned = await prune(forebay.runtime, Pruning(older_than="0s"), "test")
        await sweep.remove_orphans()
        assert pruned.job_count == 1
        assert all(blobs.file(job.id).exists() for job in (short, wrong, long))

        marker.unlink()
        monkeypatch.setattr(orphans, "GRACE", timedelta())
        await finish_pruning(forebay.runtime)
        await sweep.remove_orphans()
        assert list(tmp_path.glob("blobs/files/*/*")) == [blobs.file(long.id)]


async def test_a_claim_that_a_crash_of_the_database_brought_back_is_given_up(tmp_path, db_target):
    async with embedded(tmp_path, db_target, working=False, lease_seconds=0.3) as forebay:
        job_id = await forebay.receive("a.rep", track((0, 1)))
        await claim(forebay.db, job_id, "handed on", Status.RECEIVED, Status.PARSING)
        async with assembly.running(*assembly.pipeline(forebay.runtime)):
            assert (await forebay.ended(job_id)).status == "committed"

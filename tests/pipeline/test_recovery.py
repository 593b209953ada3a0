"""Claims, lost events, outages and workers that hang or die."""

import asyncio
import os
import signal
import subprocess

import pytest

from forebay.jobs import Status
from forebay.ledger.claims import ClaimLostError, claim, hand_on
from forebay.ledger.queries import find_entry
from forebay.worker import MAX_FAILURES
from forebay_cli import assembly
from forebay_writer.stage import Writer
from tests.harness import embedded, track, until

pytestmark = pytest.mark.usefixtures("own_workers")


def importer_processes():
    listed = subprocess.run(
        ["pgrep", "-P", str(os.getpid()), "-f", "forebay_parser.parse"], capture_output=True
    )
    return [int(pid) for pid in listed.stdout.split()]


async def stuck_job(forebay):
    """A job whose snapshot is a pipe, so that reading it never ends."""
    job_id = await forebay.receive("stuck.rep", track((0, 1)))
    forebay.runtime.blobs.remove_file(job_id)
    os.mkfifo(forebay.runtime.blobs.file(job_id))
    return job_id


async def test_a_job_whose_event_was_lost_is_taken_up_at_the_next_start(tmp_path, db_target):
    async with embedded(tmp_path, db_target, working=False) as first:
        job_id = await first.receive("a.rep", track((0, 1)))
    async with embedded(tmp_path, db_target) as second:
        assert (await second.ended(job_id)).status == "committed"


async def test_an_event_that_comes_again_stores_nothing_more(forebay):
    job_id = await forebay.receive("a.rep", track((0, 1)))
    for _ in range(20):
        for status in (Status.RECEIVED, Status.VALIDATING, Status.WRITING, Status.COMMITTED):
            await forebay.runtime.announce(job_id, status)
        await asyncio.sleep(0.03)
    await forebay.ended(job_id)
    assert await forebay.depths() == [(0, 1)]


async def test_a_writer_that_lost_its_claim_cannot_commit(tmp_path, db_target):
    async with embedded(tmp_path, db_target, working=False) as forebay:
        runtime, job_id = forebay.runtime, await forebay.receive("a.rep", track((0, 1)))

        async def waits_for_the_writer():
            return (await forebay.job(job_id)).status == "writing"

        async with assembly.running(assembly.parser(runtime), assembly.validator(runtime)):
            await until(waits_for_the_writer)
        late = await claim(forebay.db, job_id, "first", Status.WRITING, Status.WRITING)
        assert await claim(forebay.db, job_id, "other", Status.WRITING, Status.WRITING) is None
        await hand_on(forebay.db, late, Status.WRITING)
        successor = await claim(forebay.db, job_id, "second", Status.WRITING, Status.WRITING)
        with pytest.raises(ClaimLostError):
            await Writer(runtime).work(late)
        assert await forebay.depths() == []
        await Writer(runtime).work(successor)
        assert await forebay.depths() == [(0, 1)]


async def test_the_claims_of_a_process_that_has_gone_are_taken_back(tmp_path, db_target):
    async with embedded(tmp_path, db_target, working=False) as first:
        job_id = await first.receive("a.rep", track((0, 1)))
        await claim(first.db, job_id, "token", Status.RECEIVED, Status.PARSING)
    async with embedded(tmp_path, db_target, lease_seconds=1) as second:
        assert (await second.ended(job_id)).status == "committed"


async def test_a_hanging_importer_fails_its_own_job_only(tmp_path):
    async with embedded(tmp_path, working=False, stall_seconds=2.5) as forebay:
        stuck = await stuck_job(forebay)
        await forebay.db.execute("UPDATE jobs SET failures = $1", MAX_FAILURES - 1)
        async with assembly.running(*assembly.pipeline(forebay.runtime)):
            assert (await forebay.ingest("b.rep", track((0, 2)))).status == "committed"
            job = await forebay.ended(stuck)
    assert job.status == "failed"
    assert "no progress" in job.errors[0].message


async def test_a_file_that_kills_its_worker_fails_after_bounded_tries(tmp_path):
    async with embedded(tmp_path, working=False) as forebay:
        stuck, killed = await stuck_job(forebay), set()

        async def kill_until_it_ends():
            entry = await find_entry(forebay.db, stuck)
            for pid in set(importer_processes() if entry.status == "parsing" else ()) - killed:
                os.kill(pid, signal.SIGKILL)
                killed.add(pid)
            return entry.ended

        async with assembly.running(*assembly.pipeline(forebay.runtime)):
            await until(kill_until_it_ends)
        job = await forebay.job(stuck)
    assert (job.status, len(killed)) == ("failed", MAX_FAILURES)
    assert "signal 9" in job.errors[0].message


async def test_a_clean_stop_gives_the_job_back_and_leaves_no_process(tmp_path):
    async with embedded(tmp_path, working=False) as forebay:
        stuck = await stuck_job(forebay)

        async def is_parsing():
            return (await forebay.job(stuck)).status == "parsing"

        async with assembly.running(*assembly.pipeline(forebay.runtime)):
            await until(is_parsing)
        assert (await forebay.job(stuck)).status == "received"
    assert importer_processes() == []


async def test_an_outage_of_the_database_is_waited_out(tmp_path, postgres_server, postgres_url):
    async with embedded(tmp_path, postgres_url, lease_seconds=2) as forebay:
        job_ids = [await forebay.receive(f"{n}.rep", track((n, n))) for n in range(30)]
        await forebay.ended(job_ids[0])
        await asyncio.to_thread(postgres_server.stop)
        await asyncio.sleep(3)
        await asyncio.to_thread(postgres_server.start)
        assert {(await forebay.ended(job_id)).status for job_id in job_ids} == {"committed"}
        assert await forebay.depths() == [(n, n) for n in range(30)]

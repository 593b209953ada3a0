"""Several workers, writers and watchers give the result of one, and hold each other up less."""

import asyncio
import random
import secrets
from dataclasses import replace

import pytest

from forebay import worker
from forebay.bus.kafka import KafkaBus
from forebay.errors import OutageError
from forebay.jobs import Status
from forebay.ledger.claims import claim, hand_on
from forebay.ledger.intake import receive_all
from forebay.sweep import MAX_INTERRUPTIONS, Sweep
from forebay_cli import assembly
from forebay_watcher import watcher
from tests.harness import embedded, gauge, track, until

QUICK = {"settle_seconds": 0.05, "patience_seconds": 0.3, "scan_seconds": 0.1}


class Slow(worker.Stage):
    """Works on `large.rep` until it is let go."""

    waiting, working = Status.RECEIVED, Status.PARSING

    def __init__(self, runtime, begun, let_go):
        super().__init__(runtime)
        self._begun, self._let_go = begun, let_go

    async def work(self, entry):
        self._begun.append(entry.file)
        if entry.file == "large.rep":
            await self._let_go.wait()
        return await hand_on(self.runtime.db, entry, Status.VALIDATING)


async def all_are(forebay, job_ids, status):
    async def are_there():
        return {job.status for job in await forebay.jobs() if job.id in job_ids} == {status}

    await until(are_there)


async def test_on_kafka_workers_come_and_go_around_a_large_file(tmp_path, kafka_server):
    """No sweep runs, so it is the idle worker that finds what lies in the busy one's partitions."""
    begun, let_go = [], asyncio.Event()
    async with (
        embedded(tmp_path, working=False, workers=1) as forebay,
        KafkaBus(kafka_server.hosts, f"{secrets.token_hex(4)}.") as bus,
    ):
        forebay.runtime = runtime = replace(forebay.runtime, bus=bus)
        large = await forebay.receive("large.rep", "large")
        async with assembly.running(worker.serve(Slow(runtime, begun, let_go))):
            await all_are(forebay, [large], "parsing")
            async with assembly.running(worker.serve(Slow(runtime, begun, let_go))):
                small = [await forebay.receive(f"{n}.rep", "small") for n in range(24)]
                await all_are(forebay, small, "validating")
            let_go.set()
            await all_are(forebay, [large, await forebay.receive("last.rep", "")], "validating")
    assert len(begun) == len(set(begun)) == 26


async def test_on_postgresql_small_files_pass_a_long_commit(tmp_path, postgres_url, monkeypatch):
    is_open, let_go = asyncio.Event(), asyncio.Event()

    async def slowly(db, entry, status, **columns):
        if entry.file == "large.csv":
            is_open.set()
            await let_go.wait()
        return await hand_on(db, entry, status, **columns)

    monkeypatch.setattr("forebay_writer.committing.hand_on", slowly)
    async with embedded(tmp_path, postgres_url, workers=2, max_backlog_bytes=1000) as forebay:
        await forebay.ingest("first.csv", gauge((0, 0)))
        large = await forebay.receive("large.csv", gauge(*((n, 1) for n in range(1, 99))))
        await is_open.wait()
        for name in ("mill", "ford", "lock"):
            job = await forebay.ingest(f"{name}.csv", gauge((0, 2), location=name))
            assert job.status == "committed"
        let_go.set()
        assert (await forebay.ended(large)).status == "committed"


async def test_two_writers_on_overlapping_readings_store_what_one_would(tmp_path, postgres_url):
    chance, expected = random.Random(8), {}
    async with (
        embedded(tmp_path, postgres_url, working=False) as one,
        embedded(tmp_path, postgres_url, working=False) as other,
    ):
        job_ids = []
        for number in range(16):
            readings = dict.fromkeys(sorted(chance.sample(range(40), 15)), number)
            job_ids.append(await one.receive(f"{number}.csv", gauge(*readings.items())))
            expected |= readings
        async with assembly.running(assembly.parser(one.runtime), assembly.validator(one.runtime)):
            await all_are(one, job_ids, "writing")
        for job_id in reversed(job_ids):
            await other.runtime.announce(job_id, Status.WRITING)
        async with assembly.running(assembly.writer(one.runtime), assembly.writer(other.runtime)):
            await all_are(one, job_ids, "committed")
        assert await one.levels() == sorted(expected.items())


async def test_two_watchers_move_each_file_once(tmp_path, postgres_url, caplog):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "forebay.toml").write_text('[[folders]]\nname = "inbox"\nbackup = "done"\n')
    names = {f"{number}.rep" for number in range(10)}
    for name in names:
        (tmp_path / "inbox" / name).write_text(track((int(name[0]), 1)))
    async with embedded(tmp_path, postgres_url, **QUICK) as forebay:
        await asyncio.gather(*(watcher.Watcher(forebay.runtime).run(once=True) for _ in "ab"))
        assert [job.status for job in await forebay.jobs()] == ["committed"] * 10
    assert {path.name for path in (tmp_path / "done").iterdir()} == names
    assert "keeps trying" not in caplog.text


async def test_a_watcher_that_was_cut_off_does_not_bring_back_an_old_state(tmp_path, monkeypatch):
    (tmp_path / "inbox").mkdir()
    (path := tmp_path / "inbox/a.rep").write_text(track((0, 1)))

    async def cut_off(runtime, files):
        monkeypatch.setattr(watcher, "receive_all", receive_all)
        path.write_text(track((0, 22)))
        await watcher.Watcher(runtime).run(once=True)
        raise OutageError

    monkeypatch.setattr(watcher, "receive_all", cut_off)
    async with embedded(tmp_path, working=False, **QUICK) as forebay:
        await watcher.Watcher(forebay.runtime).run(once=True)
        assert [job.size for job in await forebay.jobs()] == [path.stat().st_size]


@pytest.mark.parametrize("order", [1, -1])
async def test_a_file_that_kills_its_service_takes_no_other_with_it(tmp_path, order):
    """Each life claims what it can. It dies if that includes the poison, and else does the work."""
    async with embedded(tmp_path, working=False) as forebay:
        poison, *innocent = [await forebay.receive(f"{n}.rep", str(n)) for n in range(3)]
    for _ in range(MAX_INTERRUPTIONS + len(innocent) + 1):
        async with embedded(tmp_path, working=False) as life:
            await Sweep(life.runtime).once()
            held = {}
            for job_id in [poison, *innocent][::order]:
                if entry := await claim(
                    life.db, job_id, secrets.token_hex(8), Slow.waiting, Slow.working
                ):
                    held[job_id] = entry
            for entry in () if poison in held else held.values():
                await hand_on(life.db, entry, Status.VALIDATING)
            jobs = await life.jobs()
    assert [job.status for job in jobs] == ["failed", "validating", "validating"]
    assert "stopped 10 times" in jobs[0].errors[0].message

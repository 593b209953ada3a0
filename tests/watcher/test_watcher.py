import asyncio
import contextlib
import os

import pytest

from forebay_cli import assembly
from forebay_watcher import watcher as watcher_module
from forebay_watcher.watcher import Watcher
from tests.harness import embedded, gauge, track, until

QUICK = {"settle_seconds": 0.05, "patience_seconds": 0.3, "scan_seconds": 0.1}


@pytest.fixture
def home(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path


def drop(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@contextlib.asynccontextmanager
async def watching(home, **options):
    async with (
        embedded(home, **(QUICK | options)) as forebay,
        assembly.running(Watcher(forebay.runtime).run()),
    ):
        yield forebay


async def taken_once(home, db=None, **options):
    """All jobs after one pass, without parsing anything."""
    async with embedded(home, db, working=False, **(QUICK | options)) as forebay:
        await Watcher(forebay.runtime).run(once=True)
        return await forebay.jobs()


async def dealt_with_once(home):
    async with embedded(home, **QUICK) as forebay:
        await Watcher(forebay.runtime).run(once=True)
        return [await forebay.ended(job.id) for job in await forebay.jobs()]


async def jobs_when_there_are(count, forebay):
    async def enough():
        jobs = await forebay.jobs()
        return len(jobs) >= count and jobs

    return [await forebay.ended(job.id) for job in await until(enough)]


async def test_files_there_at_the_start_are_ranked_by_time_then_name(home):
    for name, seconds in [("b.rep", 200), ("deep/er/a.rep", 200), ("z.rep", 100)]:
        os.utime(drop(home / "inbox" / name, track((0, 1))), (seconds, seconds))
    assert [job.file for job in await taken_once(home)] == ["z.rep", "b.rep", "deep/er/a.rep"]


async def test_what_was_seen_is_remembered_across_restarts(home, db_target):
    drop(home / "inbox/b.rep", track((0, 1)))
    await taken_once(home, db_target)
    os.utime(drop(home / "inbox/older.rep", track((1, 1))), (100, 100))
    assert [job.file for job in await taken_once(home, db_target)] == ["b.rep", "older.rep"]


async def test_a_rewrite_that_keeps_size_and_time_is_noticed(home):
    for depth in (1, 2):
        os.utime(drop(home / "inbox/a.rep", track((0, depth))), (100, 100))
        jobs = await taken_once(home)
    assert len({job.sha256 for job in jobs}) == 2


async def test_temporary_names_are_passed_over(home):
    for name in ("a.rep.part", "a.TMP", "~$a.xlsx", ".a.rep", ".git/a.rep", "a.rep"):
        drop(home / "inbox" / name, track((0, 1)))
    assert [job.file for job in await taken_once(home)] == ["a.rep"]


async def test_each_folder_has_its_own_patterns_and_settings(home):
    drop(
        home / "forebay.toml",
        '[[folders]]\nname = "all"\npath = "drop"\ninclude = ["*.csv"]\nexclude = ["old", "x/*"]\n'
        'location = "outer"\n[[folders]]\nname = "inner"\npath = "drop/in"\nlocation = "inner"\n',
    )
    for name in ("A.CSV", "a.txt", "old/a.csv", "x/a.csv", "in/a.txt"):
        drop(home / "drop" / name, "time,level\n2024-05-01T00:00Z,1\n")
    jobs = await dealt_with_once(home)
    assert {(job.folder, job.file, job.status) for job in jobs} == {
        ("all", "A.CSV", "committed"),
        ("inner", "a.txt", "committed"),
    }


async def test_a_folder_that_contains_the_home_does_not_feed_on_it(tmp_path):
    drop(tmp_path / "home/forebay.toml", '[[folders]]\nname = "up"\npath = ".."\n')
    drop(tmp_path / "bad.rep", "nonsense\n")
    await dealt_with_once(tmp_path / "home")
    assert [job.file for job in await dealt_with_once(tmp_path / "home")] == ["bad.rep"]


async def test_held_jobs_go_on_when_their_folder_is_given_the_setting(home):
    drop(home / "inbox/a.csv", "time,level\n2024-05-01T00:00Z,1\n")
    assert [job.status for job in await dealt_with_once(home)] == ["held"]
    drop(home / "forebay.toml", '[[folders]]\nname = "inbox"\nlocation = "weir"\n')
    assert [job.status for job in await dealt_with_once(home)] == ["committed"]


async def test_two_watchers_take_a_file_once(home, db_target):
    for number in range(10):
        drop(home / f"inbox/{number}.rep", track((number, 1)))
    await asyncio.gather(taken_once(home, db_target), taken_once(home, db_target))
    assert len(await taken_once(home, db_target)) == len(list(home.glob("blobs/files/*/*"))) == 10


async def test_a_file_is_not_taken_while_it_is_being_written(home, monkeypatch):
    monkeypatch.setattr(watcher_module, "EARLY_COPY_BYTES", 1)
    async with watching(home, settle_seconds=1) as forebay:
        with (home / "inbox/a.rep").open("w") as file:
            for minute in range(30):
                print(track((minute, 1)), end="", file=file, flush=True)
                await asyncio.sleep(0.05)
        [job] = await jobs_when_there_are(1, forebay)
    assert job.counts["states"] == 30
    assert not list(home.glob("blobs/incoming/*"))


async def test_text_that_ends_in_mid_line_waits_longer(home):
    async with watching(home, patience_seconds=60) as forebay:
        os.utime(drop(home / "inbox/whole.rep", track((1, 1))), (100, 100))
        drop(home / "inbox/cut.rep", track((0, 125))[:-2])
        assert [job.file for job in await jobs_when_there_are(1, forebay)] == ["whole.rep"]
        drop(home / "inbox/cut.rep", track((0, 125)))
        await jobs_when_there_are(2, forebay)
        assert await forebay.depths() == [(0, 125), (1, 1)]


async def test_a_file_that_waits_longer_keeps_its_place_before_newer_ones(home):
    drop(home / "inbox/1-old.csv", gauge((0, 1)).rstrip())
    drop(home / "inbox/2-corrected.csv", gauge((0, 2)))
    jobs = await taken_once(home, patience_seconds=1)
    assert [job.file for job in jobs] == ["1-old.csv", "2-corrected.csv"]


async def test_a_very_long_path_is_taken_like_any_other(home, db_target):
    name = "/".join(os.urandom(100).hex() for _ in range(16))
    drop(home / "inbox" / name, track((0, 1)))
    assert [job.file for job in await taken_once(home, db_target)] == [name]


async def test_files_are_found_where_no_change_events_arrive(home, monkeypatch):
    monkeypatch.setattr(watcher_module, "wake_on_changes", lambda *_: asyncio.sleep(0))
    async with watching(home) as forebay:
        for count in (1, 2):
            drop(home / f"inbox/{count}.csv", gauge((count, 1)))
            jobs = await jobs_when_there_are(count, forebay)
    assert [job.status for job in jobs] == ["committed", "committed"]


async def test_a_folder_that_is_removed_and_made_again_is_still_watched(home):
    async with watching(home) as forebay:
        await asyncio.sleep(0.2)
        (home / "inbox").rmdir()
        await asyncio.sleep(0.2)
        drop(home / "inbox/a.rep", track((0, 1)))
        assert (await jobs_when_there_are(1, forebay))[0].status == "committed"


async def test_odd_files_end_visibly_and_stop_nothing(home):
    inbox = home / "inbox"
    drop(inbox / "empty.csv", "")
    drop(inbox / os.fsdecode(b"caf\xe9.rep"), track((0, 1)))
    (inbox / "link.rep").symlink_to(drop(home / "private.rep", track((1, 1))))
    os.mkfifo(inbox / "pipe.rep")
    assert {job.file: job.status for job in await dealt_with_once(home)} == {
        "empty.csv": "unmatched",
        "caf\\udce9.rep": "committed",
        "link.rep": "rejected",
        "pipe.rep": "rejected",
    }


async def test_a_file_past_the_size_limit_is_refused_unread(home):
    drop(home / "inbox/a.rep", track((0, 1)))
    [job] = await taken_once(home, max_file_bytes=10)
    assert (job.status, job.errors[0].rule, job.sha256) == ("rejected", "limit", None)


async def test_a_file_that_vanishes_after_it_was_taken_is_still_stored(home):
    path = drop(home / "inbox/a.rep", track((0, 1)))
    await taken_once(home)
    path.unlink()
    assert [job.status for job in await dealt_with_once(home)] == ["committed"]


async def test_files_move_only_once_ended_and_never_over_another(home):
    drop(
        home / "forebay.toml",
        '[[folders]]\nname = "inbox"\nbackup = "inbox/done"\nfailed = "bad"\n',
    )
    drop(home / "inbox/done/n/good.rep", "an earlier file")
    good = drop(home / "inbox/n/good.rep", track((0, 1)))
    drop(home / "inbox/bad.rep", "nonsense\n")
    drop(home / "inbox/held.csv", "time,level\n2024-05-01 00:00,1\n")
    async with embedded(home, working=False, **QUICK) as forebay:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(Watcher(forebay.runtime).run(), 1)
        assert len(await forebay.jobs()) == 3
    assert good.exists()
    jobs = {job.file: job for job in await dealt_with_once(home)}
    left = {str(path.relative_to(home)) for path in home.glob("[ib][na][bd]*/**/*.*")}
    assert left == {
        "inbox/held.csv",
        "inbox/done/n/good.rep",
        f"inbox/done/n/good.{jobs['n/good.rep'].id}.rep",
        "bad/bad.rep",
    }


async def test_a_file_that_changed_after_it_was_read_is_read_again_before_it_moves(home):
    drop(home / "forebay.toml", '[[folders]]\nname = "inbox"\nbackup = "done"\n')
    async with watching(home, patience_seconds=3) as forebay:
        drop(home / "inbox/a.rep", track((0, 1)))
        await jobs_when_there_are(1, forebay)
        drop(home / "inbox/a.rep", track((0, 1), (1, 2)))

        async def moved():
            return (home / "done/a.rep").exists()

        await until(moved)
        assert await forebay.depths() == [(0, 1), (1, 2)]


async def test_files_stay_where_they_are_by_default(home):
    paths = [drop(home / "inbox/good.rep", track((0, 1))), drop(home / "inbox/bad.rep", "x\n")]
    assert len(await dealt_with_once(home)) == 2
    assert all(path.exists() for path in paths)

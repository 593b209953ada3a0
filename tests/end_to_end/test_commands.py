import os
import signal
import subprocess
from urllib.parse import urlsplit

import pytest

from tests import in_process
from tests.end_to_end.processes import FOREBAY, ended_jobs, never_partial, reaches, state_count
from tests.harness import track

BARE_TABLE = "time,level\n2024-05-01 00:00,1\n"


@pytest.fixture
def direct(local, monkeypatch):
    """`local`, without a process for each command."""
    monkeypatch.setattr(
        local,
        "command",
        lambda *words: in_process.command(*words, "--home", local.home),
    )
    return local


async def test_the_demo_ingests_the_examples_and_keeps_watching(local):
    demo = local.start("demo")
    async with local.database() as db, await local.client_of(demo) as client:
        assert dict(await ended_jobs(db, 4)) == {
            "exercise.rep": "committed",
            "faulty_patrol.rep": "rejected",
            "river_gauges.csv": "committed",
            "weather_station.dat": "committed",
        }
        await local.logged(demo, r"rejected .* faulty_patrol.rep +line 5")
        local.drop("mine.csv", BARE_TABLE)
        assert (await ended_jobs(db, 5))[-1] == ("mine.csv", "held")
        assert "mine.csv" in (await client.get("/jobs")).text
    demo.send_signal(signal.SIGINT)
    assert demo.wait(10) == 0


def test_a_file_is_imported_asked_about_answered_listed_and_shown(site, tmp_path):
    (tmp_path / "a.csv").write_text(BARE_TABLE)
    held = site.command("import", tmp_path / "a.csv", "--set", "location=weir")
    assert held.returncode == 1
    proposed = held.stdout.partition("then answer: forebay ")[2].split()
    assert site.command(*proposed).returncode == 0
    [job] = site.jobs_from("jobs", "--status", "committed")
    assert (job["file"], job["counts"]["readings"]) == ("a.csv", 1)
    assert "1 reading\n" in site.command("show", job["id"]).stdout


def test_run_once_deals_with_what_is_there_and_ends(local):
    local.drop("good.rep", track((0, 1)))
    local.drop("jump.rep", track((5, 1)) + track((6, 1)).replace("50 10", "55 10"))
    done = local.command("run", "--once")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (
        1,
        "2 files: 1 committed, 1 rejected",
    )
    [report] = (local.home / "reports").iterdir()
    assert "line 2" in report.read_text()
    [retried] = local.jobs_from("retry", report.suffixes[-2][1:], "--set", "validation=none")
    assert retried["status"] == "committed"
    assert local.command("run", "--once").returncode == 0


def test_a_folder_is_imported_whole_and_a_dry_run_stores_nothing(direct, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/deep/a.rep").write_text(track((0, 1)))
    for options, status in [(["--dry-run"], "checked"), ([], "committed"), ([], "duplicate")]:
        [job] = direct.jobs_from("import", tmp_path / "in", *options)
        assert (job["file"], job["status"]) == ("deep/a.rep", status)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["import", "missing.rep"], "does not exist"),
        (["import", __file__, "--set", "timzone=UTC"], "Did you mean 'timezone'"),
        (["import", __file__, "--format", "toa"], "TOA5"),
        (["show", "nothing"], "no job"),
        (["jobs", "--since", "yesterday"], "since"),
        (["jobs", "--db", __file__ + "/x.db"], "cannot be opened"),
        (["jobs", "--db", "mysql://x"], "postgresql://"),
        (["service", "parser"], "--kafka"),
    ],
)
def test_a_wrong_call_exits_with_2_and_says_why(local, arguments, words):
    done = local.command(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr and "Traceback" not in done.stderr


def test_postgres_can_be_named_by_an_ini_file_and_its_password_is_never_shown(local, postgres_url):
    url, ini = urlsplit(postgres_url), local.home / "database.ini"
    section = f"host={url.hostname}\nport={url.port}\ndatabase={url.path[1:]}\nuser={url.username}"
    ini.write_text(
        f"[good]\n{section}\npassword={url.password}\n[bad]\n{section}\npassword=s3cret\n"
    )
    assert local.command("jobs", "--db", ini, "--connection", "good").returncode == 0
    refused = local.command("jobs", "--db", ini, "--connection", "bad")
    assert refused.returncode == 2
    assert "password authentication failed" in refused.stderr and "s3cret" not in refused.stderr


async def test_commands_work_while_run_is_running(site, tmp_path):
    running = site.start("run", "--json")
    site.drop("a.csv", BARE_TABLE)
    async with site.database() as db:
        await ended_jobs(db, 1)
        [held] = site.jobs_from("jobs")
        assert site.command("answer", held["id"], "timezone=UTC", "location=weir").returncode == 0
        (tmp_path / "b.rep").write_text(track((0, 1)))
        assert site.command("import", tmp_path / "b.rep").returncode == 0
        assert await ended_jobs(db, 2) == [("a.csv", "committed"), ("b.rep", "committed")]
    await site.logged(running, '"status":"held"')


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
async def test_stops_during_a_large_file_leave_exactly_its_rows(site, large_track, stop):
    content, lines = large_track
    site.drop("large.rep", content)
    async with site.database() as db, never_partial(db, lines):
        for status in ("parsing", "writing"):
            running = site.start("run")
            await reaches(db, status)
            running.send_signal(stop)
            assert running.wait(10) == (0 if stop == signal.SIGTERM else -stop)
            assert await state_count(db) == 0
        site.start("run")
        assert await ended_jobs(db, 1) == [("large.rep", "committed")]
        assert await state_count(db) == lines


async def test_an_import_that_was_killed_is_finished_by_the_next(local, large_track):
    content, lines = large_track
    path = local.drop("large.rep", content)
    async with local.database() as db:
        importing = local.start("import", path)
        await reaches(db, "writing")
        importing.kill()
        assert local.command("import", path).returncode == 0
        assert await ended_jobs(db, 2) == [("large.rep", "committed"), ("large.rep", "duplicate")]
        assert await state_count(db) == lines


def test_on_a_terminal_import_asks_there_and_then(local, tmp_path):
    for nationality in ("UK", "FR"):
        local.command("platforms", "add", "HERON", "--nationality", nationality)
    for minute in (0, 1):
        (tmp_path / f"{minute}.rep").write_text(track((minute, 1)))
    ours, theirs = os.openpty()
    os.write(ours, b"#2\ny\n")
    command = [FOREBAY, "import", tmp_path / "0.rep", tmp_path / "1.rep"]
    done = subprocess.run(
        command, stdin=theirs, stdout=theirs, env=os.environ | local.variables, timeout=60
    )
    shown = os.read(ours, 10_000).decode()
    assert (done.returncode, shown.count("fits 2 platforms")) == (0, 1), shown
    assert local.command("answers").stdout == f"{tmp_path}/  platform.HERON=#2\n"
    assert local.command("answers", "--forget", f"{tmp_path}/", "platform.HERON").stdout == ""


def test_platforms_are_kept_by_command_and_the_source_is_shown(direct):
    path = direct.drop("a.rep", track((0, 1)))
    [job] = direct.jobs_from("import", path, "--skip-validation")
    assert job["validation_skipped"]
    assert "REP: platform = HERON" in direct.command("show", job["id"], "--html").stdout
    direct.command("platforms", "load", direct.drop("fleet.csv", "name,type\nGrey Heron,Sloop\n"))
    assert "Did you mean 'Grey Heron'?" in direct.command("platforms", "merge", "1", "Grey").stderr
    direct.command("platforms", "merge", "#1", "grey heron")
    direct.command("platforms", "edit", "2", "--synonym", "GH", "--quadgraph", "GRHN")
    listed = direct.command("platforms", "list").stdout
    assert listed == "#2 Grey Heron (Sloop); quadgraph: GRHN; also: GH, HERON\n"
    assert direct.jobs_from("changes")[-1]["action"] == "import"


def test_a_name_that_two_platforms_have_merges_nothing(direct):
    for nationality in ("UK", "FR"):
        direct.command("platforms", "add", "HERON", "--nationality", nationality)
    refused = direct.command("platforms", "merge", "HERON", "2")
    assert refused.returncode == 2
    assert "fits several platforms: #1 HERON" in refused.stderr


def test_a_retry_of_an_unknown_folder_names_the_nearest(direct):
    assert "Did you mean 'inbox'?" in direct.command("retry", "--folder", "Inbox 2").stderr


def test_a_duplicate_and_an_unknown_format_say_what_to_do(direct):
    path = direct.drop("a.rep", track((0, 1)))
    [first] = direct.jobs_from("import", path)
    assert f"forebay retry {first['id']}" in direct.command("import", path).stdout
    assert [job["status"] for job in direct.jobs_from("retry", first["id"])] == ["committed"]
    prose = direct.drop("log.txt", "All quiet.\n")
    assert "docs/plugins.md" in direct.command("import", prose).stdout
    assert "docs/plugins.md" in direct.command("suggest", prose).stderr

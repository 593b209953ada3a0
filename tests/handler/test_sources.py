import asyncio
import contextlib
import json
import re
import sqlite3
from datetime import UTC, datetime, timedelta

import pytest

from forebay.errors import UsageError
from forebay.fetching.model import Source
from forebay.fetching.period import ALL_TIME
from forebay.fetching.state import SourceState, SourceStates
from forebay.settings import load_settings
from forebay_cli import assembly
from forebay_watcher.sources.schedule import Schedule
from tests.end_to_end.processes import Installation
from tests.handler.databases import fill_postgres, make_sqlite
from tests.handler.examples import EXAMPLES, PLUGINS
from tests.harness import embedded, until
from tests.in_process import command

GUIDE = (EXAMPLES.parent / "docs" / "sources.md").read_text(encoding="utf-8")
_, AGENCY, LOGGER = re.findall(r"```toml\n(.*?)```", GUIDE, re.S)
PASSWORD = "s3cret word"
NOW = datetime(2024, 5, 10, tzinfo=UTC)
DAY = timedelta(days=1)


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def configure(home, monkeypatch):
    def write(text):
        home.mkdir(exist_ok=True)
        (home / "forebay.toml").write_text(f'plugins = "{PLUGINS}"\n{text}')

    monkeypatch.setenv("AGENCY_PASSWORD", PASSWORD)
    return write


def at(agency):
    return AGENCY.replace("https://example.org/api", agency.url)


async def state_of(forebay, name="agency"):
    return await SourceStates(forebay.db, forebay.runtime.blobs.site).of(name)


async def fetch(forebay, **options):
    return await Schedule(forebay.runtime).fetch_now(forebay.settings.sources[0], **options)


async def test_a_server_is_asked_for_the_wanted_series_and_a_row_leads_to_its_line(
    configure, home, agency
):
    configure(at(agency))
    async with embedded(home) as forebay:
        job = await forebay.ended((await fetch(forebay)).job_id)
        assert (job.status, job.folder) == ("committed", "agency"), job
        (row,) = await forebay.db.read("SELECT * FROM readings")
        line = forebay.runtime.blobs.file(job.id).read_text().splitlines()[row["line"] - 1]
    assert [row[key] for key in ("location", "variable", "value")] == ["weir", "level", 1.5]
    assert json.loads(line)["number"] == 150
    ((path, query, login),) = agency.requests
    assert (path, query["station"], query["parameter"]) == ("/api/readings", "E1234", "H")
    assert datetime.fromisoformat(query["to"]) - datetime.fromisoformat(query["from"]) == 2 * DAY
    assert login.startswith("Basic ")


async def test_a_broken_fetch_makes_no_job_and_is_tried_again(configure, home, agency, db_target):
    configure(at(agency).replace('"15 min"', '"0.1 s"'))
    agency.bytes_lost = 1
    outcomes = []

    def mend(source, outcome):
        outcomes.append(outcome)
        agency.bytes_lost = 0

    async with embedded(home, db_target, working=False, scan_seconds=0.05) as forebay:
        async with assembly.running(Schedule(forebay.runtime, mend).run()):
            await until(lambda: asyncio.sleep(0, len(outcomes) > 1))
        state = await state_of(forebay)
        assert "could not be read" in outcomes[0].error
        assert [job.id for job in await forebay.jobs()] == [outcomes[1].job_id] == [state.last_job]
    assert (state.failures, state.last_error) == (0, outcomes[0].error)
    assert state.last_error_at < state.last_success


async def test_of_two_watchers_one_fetches(configure, home, agency, db_target):
    configure(at(agency))
    async with (
        embedded(home, db_target, working=False) as one,
        embedded(home, db_target, working=False) as other,
    ):
        for _ in range(2):
            await asyncio.gather(*(Schedule(each.runtime).run(once=True) for each in (one, other)))
        assert len(agency.requests) == len(await one.jobs()) == 1


async def test_a_source_is_taken_over_only_from_a_process_that_has_gone(home):
    async with embedded(home, working=False) as survivor:
        states = SourceStates(survivor.db, "site")
        async with embedded(home, working=False) as other:
            assert await SourceStates(other.db, "site").claim(SourceState(name="a"))
            assert not await states.claim(await states.of("a"))
        assert (state := await states.of("a")).is_due(DAY, await survivor.db.now())
        assert await states.claim(state)


async def test_a_parser_that_raises_is_named_without_the_password(configure, home, agency, caplog):
    configure(at(agency).replace('"Agency"', '"Leaky"'))
    (home / "plugins").mkdir()
    (home / "plugins/leaky.py").write_text(
        "from forebay.sdk import ServerParser\n"
        "class Leaky(ServerParser):\n"
        "    name = 'Leaky'\n"
        "    def parse(self, server, handler):\n"
        "        handler.add('E1234', 'H', 'm', '2024-05-01T00:00Z', 1)\n"
        "        raise ValueError(f'no entry with {server.password!r}')\n"
    )
    async with embedded(home, working=False) as forebay:
        error = (await fetch(forebay)).error
        assert error.endswith("raised ValueError in leaky.py, line 6: no entry with '***'")
        assert (await state_of(forebay)).last_error == error
        assert await forebay.jobs() == []
    assert error in caplog.text


async def test_a_password_in_a_comment_is_neither_kept_nor_printed(configure, home, agency, capfd):
    configure(at(agency).replace('"Agency"', '"Chatty"'))
    (home / "plugins").mkdir()
    (home / "plugins/chatty.py").write_text(
        "from forebay.sdk import ServerParser\n"
        "class Chatty(ServerParser):\n"
        "    name = 'Chatty'\n"
        "    def parse(self, server, handler):\n"
        "        said = f'from ?key={server.password}'\n"
        "        print(said)\n"
        "        handler.add('E1234', 'H', 'm', '2024-05-01T00:00Z', 1, comment=said)\n"
    )
    async with embedded(home, working=False) as forebay:
        assert (await fetch(forebay)).error is None
    (kept,) = (path for path in (home / "blobs/files").rglob("*") if path.is_file())
    assert "from ?key=***" in kept.read_text()
    assert "from ?key=***" in capfd.readouterr().err


async def test_postgresql_is_fetched_for_a_period_in_its_own_zone(configure, home, postgres_url):
    await fill_postgres(postgres_url)
    configure(
        f'[[sources]]\nname = "scada"\nparser = "Levels"\nconnection = "{postgres_url}"\n'
        'timezone = "+02:00"\nstart = 2024-05-01T09:00:00Z\nend = 2024-05-01T10:00:00Z'
    )
    async with embedded(home) as forebay:
        await forebay.ended((await fetch(forebay)).job_id)
        assert await forebay.levels() == [(600, 1.25)]


def test_the_command_makes_a_job_only_of_what_changed(home, configure):
    def statuses(*options):
        return [(job["status"], job["counts"]["readings"]) for job in site.jobs_from(*options)]

    with Installation(home, str(home / "forebay.db")) as site:
        site.command = lambda *words: command(*words, "--home", home)
        configure(LOGGER)
        failure = site.command("fetch", "logger", "--json")
        assert (failure.returncode, failure.stdout) == (1, "")
        assert "logger.db cannot be read" in failure.stderr
        assert site.jobs_from("feeds")[-1]["failing"]

        make_sqlite(home / "logger.db")
        assert statuses("fetch", "logger", "--limit", 1) == [("committed", 1)]
        assert statuses("fetch", "logger") == [("committed", 2)]
        again = site.command("fetch", "logger")
        assert (again.returncode, again.stdout, again.stderr) == (0, "", "logger: nothing new.\n")
        assert statuses("fetch", "logger", "--force") == [("duplicate", 0)]
        assert "Did you mean 'logger'?" in site.command("fetch", "loger").stderr


def test_running_once_fetches_what_is_due_and_keeps_no_password(home, configure, agency):
    with Installation(home, str(home / "forebay.db")) as site:
        configure(at(agency))
        assert [job["status"] for job in site.jobs_from("run", "--once")] == ["committed"]
    with contextlib.closing(sqlite3.connect(home / "forebay.db")) as db:
        assert not any(PASSWORD in line for line in db.iterdump())
    kept = (path for path in home.rglob("*") if path.is_file())
    assert not any(PASSWORD.encode() in path.read_bytes() for path in kept)


@pytest.mark.parametrize(
    ("given", "last_success", "expected"),
    [
        ({}, NOW - DAY, ALL_TIME),
        ({"period": "2 days"}, None, (NOW - 2 * DAY, NOW)),
        ({"period": "48h", "ahead": "1 week"}, NOW - 5 * DAY, (NOW - 7 * DAY, NOW + 7 * DAY)),
        ({"period": "1d", "start": "2024-05-01"}, None, (NOW - 9 * DAY, NOW)),
        ({"period": "1d", "start": "2024-05-01"}, NOW, (NOW - DAY, NOW)),
    ],
)
def test_the_period_leaves_no_gap_after_the_last_success(given, last_success, expected):
    assert Source(name="a", parser="A", **given).wanted_period(NOW, last_success) == expected


def test_retries_thin_out_but_never_come_later_than_the_next_turn():
    def is_due(failures, seconds, every=DAY):
        state = SourceState(name="a", failures=failures, last_attempt=NOW, last_error_at=NOW)
        return state.is_due(every, NOW + timedelta(seconds=seconds))

    assert [is_due(0, 3600), is_due(1, 14), is_due(1, 15), is_due(3, 59)] == [0, 0, 1, 0]
    assert is_due(1000, 3600) and is_due(1000, 60, every=timedelta(minutes=1))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('url = "u"\nevry = "1h"', "Did you mean 'every'"),
        ('url = "u"\ntimezon = "UTC"', "Did you mean 'timezone'"),
        ('url = "u"\nevery = 15', "every: use a length of time"),
        ('url = "u"\nevery = "500ms"', "every: use a length of time"),
        ('connection = "a.db"\nperiod = "1h"', "give timezone"),
        ("", "give url for a server parser, or connection"),
        ('connection = "mysql://ann:s3cret@db"', "must be a postgresql:// URL"),
        ('url = "u"\npassword = ["s3cret"]', "password: "),
        ('url = "u"\n[[sources]]\nname = "a"\nparser = "A"\nurl = "u"', "has that name"),
    ],
)
def test_a_mistake_in_a_source_is_named(configure, home, lines, message):
    configure(f'[[sources]]\nname = "a"\nparser = "A"\n{lines}')
    with pytest.raises(UsageError, match=f"source 'a': .*{message}") as raised:
        load_settings({"home": home})
    assert "s3cret" not in str(raised.value)

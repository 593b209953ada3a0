"""Five services and a second parser, as separate processes on real Kafka and PostgreSQL."""

import secrets

import httpx
import pytest

from forebay.bus.kafka import KafkaBus
from forebay.events import Topic
from tests.end_to_end.processes import Installation, ended_jobs, state_count
from tests.harness import gauge, track

SERVICES = ("api", "writer", "validator", "parser", "parser", "watcher")


@pytest.fixture
def cluster(tmp_path, postgres_url, kafka_server):
    settings = {"topic_prefix": f"{secrets.token_hex(4)}.", "patience_seconds": 1}
    with Installation(tmp_path, postgres_url, kafka=kafka_server.hosts, **settings) as installation:
        installation.bus = KafkaBus(kafka_server.hosts, settings["topic_prefix"])
        yield installation


async def started(cluster):
    processes = [cluster.start("service", name) for name in SERVICES]
    for process in processes:
        await cluster.logged(process, "is running")
    return processes


async def test_files_commit_or_are_reported_and_a_second_drop_is_a_duplicate(cluster):
    processes = await started(cluster)
    table = "time,location,level\n"
    files = {
        "good.rep": (track((0, 1), (1, 2)), "committed"),
        "good.csv": (gauge((0, 1)), "committed"),
        "bad.rep": (track((5, 1), (6, "deep"), (7, 1), (8, "deeper")), "rejected"),
        "empty.csv": ("", "unmatched"),
        "unclosed-quote.csv": (
            f'{table}2024-05-01T00:00Z,a,1\n2024-05-01T00:01Z,"a,1\n',
            "rejected",
        ),
        "giant-line.rep": (track((9, 1)) + "x" * 20_000_000 + "\n", "rejected"),
        "ragged.csv": (f"{table}2024-05-01T00:00Z,a,1\n2024-05-01T00:01Z,a,1,5\n", "rejected"),
        "preamble.csv": (f"Weir survey\nby boat\n{table}2024-05-01T00:00Z,b,1\n", "committed"),
        "local-times.csv": (f"{table}2024-05-01 00:00,c,1\n", "held"),
    }
    async with cluster.database() as db, await cluster.client_of(processes[0]) as client:
        for name, (content, _) in files.items():
            cluster.drop(name, content)
        assert dict(await ended_jobs(db, len(files))) == {n: f[1] for n, f in files.items()}
        assert await state_count(db) == 2
        places = await db.read("SELECT location, file, line FROM readings ORDER BY location")
        assert [tuple(row.values()) for row in places] == [
            ("b", "preamble.csv", 4),
            ("weir", "good.csv", 2),
        ]

        jobs = {job["file"]: job for job in (await client.get("/jobs")).json()["items"]}
        lines = {name: [error["line"] for error in job["errors"]] for name, job in jobs.items()}
        assert lines["bad.rep"] == [2, 4]
        assert (lines["unclosed-quote.csv"], lines["ragged.csv"]) == ([3], [3])
        assert lines["giant-line.rep"] == [2]
        text = (await client.get(f"/jobs/{jobs['bad.rep']['id']}/report")).text
        assert "line 2" in text and "line 4" in text
        assert text == next((cluster.home / "reports").glob("bad.rep.*")).read_text()
        source = await client.get(f"/jobs/{jobs['bad.rep']['id']}/source", timeout=60)
        assert '<div class="line wrong" id="L4"' in source.text
        async with cluster.bus as bus, bus.subscribe(Topic.REPORTS) as reports:
            published = {}
            while len(published) < 6:
                job = (await reports.receive()).job
                published[job.file] = [error.line for error in job.errors]
        assert published == {n: lines[n] for n in files if files[n][1] != "committed"}

        answers = {"answers": {"timezone": "UTC"}}
        await client.post(f"/jobs/{jobs['local-times.csv']['id']}/answers", json=answers)
        assert ("local-times.csv", "committed") in await ended_jobs(db, len(files))
        cluster.drop("good.rep", files["good.rep"][0])
        assert (await ended_jobs(db, len(files) + 1))[-1] == ("good.rep", "duplicate")
        cluster.drop("good.rep", files["good.rep"][0] + track((2, 3)))
        assert (await ended_jobs(db, len(files) + 2))[-1] == ("good.rep", "committed")
        assert await state_count(db) == 3
        metrics = (await client.get("/metrics")).text
        assert 'forebay_rows{kind="states"} 3.0' in metrics
        assert 'forebay_files{status="rejected"} 4.0' in metrics
    for process in processes:
        address = (await cluster.logged(process, r"http://[\d.:]+"))[0]
        assert httpx.get(f"{address}/readyz").json()["status"] == "ok"
    for process in processes:
        process.terminate()
    assert [process.wait(20) for process in processes] == [0] * len(SERVICES)


async def test_run_works_through_the_broker_too(cluster):
    cluster.start("run")
    cluster.drop("a.rep", track((0, 1)))
    async with (
        cluster.database() as db,
        cluster.bus as bus,
        bus.subscribe(Topic.RESULTS) as results,
    ):
        job = (await results.receive()).job
        assert (job.file, job.status, await state_count(db)) == ("a.rep", "committed", 1)

import math
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from forebay.clearance import Clearance
from forebay.jobs import Status
from forebay.ledger.claims import claim, hand_on
from forebay_api.app import create_app
from forebay_api.metrics import Metric, measure
from tests.harness import embedded, gauge, track


async def scraped(forebay):
    transport = httpx.ASGITransport(create_app(forebay.runtime))
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
        reply = await client.get("/metrics")
    assert reply.headers["content-type"].startswith("text/plain; version=0.0.4")
    assert "secret" not in reply.text
    return {
        (sample.name.removeprefix("forebay_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(reply.text)
        for sample in family.samples
    }


async def test_jobs_show_their_stages_and_metrics_count_each_file_and_row_once(forebay):
    await forebay.ingest("secret.rep", track((0, 1)))
    grown = await forebay.ingest("secret.rep", track((0, 1), (1, 2)))
    await forebay.ingest("open.csv", gauge((0, 1), (1, 2), (2, 3)), privacy="Public")
    await forebay.ingest("copy.rep", track((0, 1), (1, 2)))
    bad = await forebay.ingest("bad.rep", track((0, "deep")))
    again = await forebay.retry(bad)

    assert [stage.name for stage in grown.stages] == ["parsing", "validating", "writing"]
    times = [t for one in grown.stages for t in (one.queued_at, one.began_at, one.ended_at)]
    assert times == sorted(times) and grown.stages[0].began_at < grown.stages[2].ended_at
    assert again.stages[0].queued_at > bad.ended_at
    assert "writing" not in [stage.name for stage in again.stages]

    found = await scraped(forebay)
    files = {key[1]: count for key, count in found.items() if key[0] == "files" and count}
    assert files == {"committed": 2, "superseded": 1, "duplicate": 1, "rejected": 1}
    assert (found["rows", "states"], found["rows", "readings"]) == (2, 3)
    assert 0 < found["stage_seconds", "0.5", "writing"] <= found["stage_seconds", "1", "writing"]
    assert found["oldest_job_age_seconds",] == 0

    public = await measure(forebay.runtime, Clearance(level=10))
    counted = [one[1:] for one in public if one.metric in (Metric.FILES, Metric.ROWS) and one.value]
    assert counted == [({"status": "committed"}, 1), ({"kind": "readings"}, 3)]


async def test_waiting_shows_on_the_job_and_in_the_backlog(tmp_path, db_target):
    (tmp_path / "forebay.toml").write_text('[[folders]]\nname = "inbox"\nexpect_every = "1h"')
    async with embedded(tmp_path, db_target, working=False) as forebay:
        ids = [await forebay.receive(f"{n}.rep", track((n, 1))) for n in range(3)]
        claimed = [
            await claim(forebay.db, one, one, Status.RECEIVED, Status.PARSING) for one in ids[:2]
        ]
        await hand_on(forebay.db, claimed[0], Status.VALIDATING)
        reached = [
            [(one.name, bool(one.began_at), bool(one.ended_at)) for one in job.stages]
            for job in await forebay.jobs()
        ]
        found = await scraped(forebay)
    assert reached == [
        [("parsing", True, True), ("validating", False, False)],
        [("parsing", True, False)],
        [("parsing", False, False)],
    ]
    stages = ("parsing", "validating", "writing")
    assert [found["backlog_jobs", stage] for stage in stages] == [1, 1, 0]
    assert [found["active_jobs", stage] for stage in stages] == [1, 0, 0]
    assert found["oldest_job_age_seconds",] > 0
    assert found["feed_overdue", "inbox"] == 1
    assert math.isnan(found["stage_seconds", "0.5", "writing"])


def test_the_manual_has_every_metric():
    manual = (Path(__file__).parents[2] / "docs/monitoring.md").read_text()
    for metric in Metric:
        assert any(
            f"`{metric.full_name}`" in line and metric.value in line for line in manual.splitlines()
        )

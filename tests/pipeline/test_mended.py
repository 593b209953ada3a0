"""A version that stored nothing needs no attention once a later one has succeeded."""

from forebay.clearance import UNLIMITED
from forebay.ledger import revising
from forebay.ledger.queries import JobFilter
from forebay.report import report, summary
from tests.api.test_api import BARE_TABLE, client_of
from tests.archives.packing import zipped
from tests.harness import idle, track

GOOD, BAD = track((0, 1)), track((0, "deep"))


async def in_need(forebay):
    """The jobs that need attention, on which every place that tells of them must agree."""
    await idle(forebay)
    async with client_of(forebay) as client:
        listed = (await client.get("/jobs?attention=true")).json()["items"]
        first = (await client.get("/jobs?attention_first=true")).json()["items"]
        assert first[: len(listed)] == listed
        assert (await client.get("/jobs/summary")).json()["attention"] == len(listed)
        rejected = sum(job["status"] == "rejected" for job in listed)
        metrics = (await client.get("/metrics")).text
        assert f'forebay_files{{status="rejected"}} {rejected}.0' in metrics
    job_ids = {job["id"] for job in listed}
    assert {one.stem[-16:] for one in forebay.settings.reports.glob("*.txt")} == job_ids
    return job_ids


async def test_a_later_version_mends_the_earlier_until_it_is_undone(forebay):
    bad = await forebay.ingest("a.rep", BAD)
    worse = await forebay.ingest("a.rep", BAD * 2)
    await forebay.ingest("a.rep", GOOD, dry_run=True)
    assert await in_need(forebay) == {bad.id, worse.id}

    good = await forebay.ingest("a.rep", GOOD)
    assert await in_need(forebay) == set()
    mended = await forebay.job(bad.id)
    assert mended == bad.model_copy(update={"superseded_by": good.id})
    assert all(f"mended by {good.id}" in said(mended) for said in (summary, report))
    assert [one async for one in revising.matching(forebay.db, JobFilter(), UNLIMITED)] == [good.id]
    async with client_of(forebay) as client:
        assert len((await client.get("/jobs?status=rejected")).json()["items"]) == 2

    # It now ends after the version that mends it.
    assert (await forebay.retry(bad)).superseded_by == good.id
    grown = await forebay.ingest("a.rep", GOOD + track((1, 2)))
    last = await forebay.ingest("a.rep", BAD)
    assert await in_need(forebay) == {last.id}

    assert (await forebay.undo(grown)).warnings == []
    assert await in_need(forebay) == {bad.id, worse.id, last.id}
    assert await forebay.depths() == []


async def test_archives_and_tables_are_mended_but_not_what_is_still_to_be_stored(forebay):
    await forebay.ingest("x.zip", zipped({"a.rep": BAD}))
    await forebay.ingest("t.csv", "a,b\n1,2\n1,2,3\n", domain="one")
    assert len(await in_need(forebay)) == 3
    await forebay.ingest("x.zip", zipped({"a.rep": GOOD}))
    await forebay.ingest("t.csv", "a,b\n1,2\n", domain="one")
    assert await in_need(forebay) == set()

    elsewhere = await forebay.ingest("u.csv", "a,b\n1,2\n1,2,3\n", domain="one")
    await forebay.ingest("u.csv", "a,b\n3,4\n", domain="two")
    held = await forebay.ingest("latest.csv", BARE_TABLE)
    other = "time,location,variable,value,unit\n2024-06-01T00:00Z,weir,level,1,m\n"
    assert (await forebay.ingest("latest.csv", other)).status == "committed"
    assert await in_need(forebay) == {elsewhere.id, held.id}

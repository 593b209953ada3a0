from datetime import timedelta

import httpx

from forebay.ledger.feeds import list_feeds
from forebay_api.app import create_app
from forebay_watcher.sources.schedule import Schedule
from forebay_watcher.watcher import Watcher
from tests.harness import embedded, gauge
from tests.remote.web import serving

FOLDERS = """
[[folders]]
name = "north"
path = "north"
feed = "gauges"
expect_every = "1 h"

[[folders]]
name = "south"
path = "south"
feed = "gauges"

[[folders]]
name = "tables"
path = "tables"
domain = "shop"
"""


async def feed(forebay, name):
    feeds = await list_feeds(forebay.settings, forebay.db, forebay.runtime.blobs.site)
    return next(one for one in feeds.items if one.name == name)


async def test_a_feed_shows_the_jobs_of_all_its_folders(tmp_path, db_target):
    (tmp_path / "forebay.toml").write_text(FOLDERS)
    async with embedded(tmp_path, db_target) as forebay:
        assert (await feed(forebay, "gauges")).overdue
        good = await forebay.ingest("a.csv", gauge((0, 1)), folder="north")
        bad = await forebay.ingest("b.csv", gauge((1, "deep")), folder="south")
        shown = await feed(forebay, "gauges")
        assert (shown.folders, shown.failing, shown.overdue) == (["north", "south"], True, False)
        assert (shown.last_success, shown.last_error.job_id) == (good.ended_at, bad.id)

        long_ago = good.received_at - timedelta(hours=2)
        await forebay.db.execute("UPDATE jobs SET received_at = $1", long_ago)
        await forebay.ingest("c.csv", gauge((0, 1)), folder="south")
        transport = httpx.ASGITransport(create_app(forebay.runtime))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            shown = (await client.get("/feeds")).json()["items"][1]
        assert (shown["failing"], shown["overdue"]) == (False, True)
        assert shown["last_error"]["message"].startswith("b.csv: rejected.")


async def test_a_missing_folder_and_files_passed_over_show_on_the_feed(tmp_path, db_target):
    (tmp_path / "forebay.toml").write_text(FOLDERS)
    for name in ("north", "tables"):
        (tmp_path / name).mkdir()
    (tmp_path / "tables/README.md").write_text("About.\n")
    async with embedded(tmp_path, db_target, working=False) as forebay:
        await Watcher(forebay.runtime).run(once=True)
        shown = await feed(forebay, "gauges")
        assert shown.failing and "south: No such file" in shown.last_error.message
        assert (await feed(forebay, "tables")).passed_over.names == ["README.md"]
        (tmp_path / "south").mkdir()
        await Watcher(forebay.runtime).run(once=True)
        assert not (await feed(forebay, "gauges")).failing


async def test_a_source_is_overdue_until_it_has_been_fetched(tmp_path):
    with serving() as web:
        source = f'[[sources]]\nname = "weir"\nurl = "{web.url}/a.csv"\nevery = "1 h"'
        (tmp_path / "forebay.toml").write_text(source)
        async with embedded(tmp_path, working=False) as forebay:
            await Schedule(forebay.runtime).run(once=True)
            shown = await feed(forebay, "weir")
            assert shown.failing and shown.overdue and "404" in shown.last_error.message
            web.pages["/a.csv"] = gauge((0, 1))
            await Schedule(forebay.runtime).fetch_now(forebay.settings.sources[0])
            shown = await feed(forebay, "weir")
            assert shown.last_success and not (shown.failing or shown.overdue)

import base64
import gzip
import logging
import time

import pytest

from forebay.errors import UsageError
from forebay.settings import load_settings
from forebay_watcher.remotes import transfer
from forebay_watcher.sources import remote_source
from forebay_watcher.sources.schedule import Schedule
from tests.harness import embedded, gauge
from tests.remote.web import serving

GRID = "ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n5\n"


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setattr(transfer, "RETRY_PAUSES", (0, 0))
    with serving() as server:
        yield server


def configure(home, **sources):
    tables = (f'[[sources]]\nname = "{name}"\n{keys}\n' for name, keys in sources.items())
    (home / "forebay.toml").write_text("".join(tables))


async def fetch(forebay, place=0, **options):
    return await Schedule(forebay.runtime).fetch_now(forebay.settings.sources[place], **options)


async def job_of(forebay, place=0, **options):
    outcome = await fetch(forebay, place, **options)
    assert outcome.error is None
    return outcome.job_id and await forebay.ended(outcome.job_id)


async def test_an_address_is_ingested_whenever_it_has_changed(web, tmp_path, db_target):
    configure(tmp_path, weir=f'url = "{web.url}/a.csv"')
    web.pages["/a.csv"] = gauge((0, 1))
    async with embedded(tmp_path, db_target) as forebay:
        job = await job_of(forebay)
        assert (job.status, job.file, job.feed) == ("committed", "a.csv", "weir")
        assert await job_of(forebay) is None
        assert [request.code for request in web.requests] == [200, 304]

        web.pages["/a.csv"] = gauge((0, 2))
        await job_of(forebay)
        web.pages["/a.csv"] = grown = gauge((0, 2), (1, 3))
        assert (await job_of(forebay)).values.new == 1

        web.pages["/a.csv"] = lambda request: request.answer(200, grown.encode())
        assert await job_of(forebay) is None
        assert (await job_of(forebay, force=True)).status == "duplicate"

        cut = (200, gauge((0, 9)).encode(), {"Content-Length": 999})
        web.pages["/a.csv"] = lambda request: request.answer(*cut)
        assert "broke off" in (await fetch(forebay)).error
        assert len(await forebay.jobs()) == 4
        assert await forebay.levels() == [(0, 2), (1, 3)]
        assert not list((tmp_path / "blobs/incoming").iterdir())


async def test_companions_archives_tables_and_new_settings_work_as_on_disk(web, tmp_path):
    configure(
        tmp_path,
        grid=f'url = "{web.url}/g.asc"\ncompanions = "g.prj"\n'
        'variable = "z"\ntime = "2024-05-01T00:00Z"',
        table=f'url = "{web.url}/export?id=1"\ndomain = "shop"',
        packed=f'url = "{web.url}/get"\nfile = "a.csv.gz"\ntimezone = "UTC"',
    )
    named = {"Content-Disposition": 'attachment; filename="../sales.csv"'}
    web.pages |= {"/g.asc": GRID, "/g.prj": "OSGB"}
    web.pages["/export"] = lambda request: request.answer(200, b"item,price\nnut,2\n", named)
    web.pages["/get"] = gzip.compress(gauge((60, 1)).replace("Z", "").encode())
    async with embedded(tmp_path) as forebay:
        await job_of(forebay)
        web.pages["/g.prj"] = "WGS84"
        assert (await job_of(forebay)).companions == ["g.prj"]
        assert await forebay.db.read("SELECT crs FROM grids") == [{"crs": "WGS84"}]
        table = await job_of(forebay, 1)
        assert (table.file, table.counts["rows"]) == ("sales.csv", 1)
        await job_of(forebay, 2)
        assert await forebay.levels() == [(60, 1)]
        forebay.settings.sources[2].settings["timezone"] = "+01:00"
        await job_of(forebay, 2)
        assert (0, 1) in await forebay.levels()


async def test_credentials_are_kept_nowhere(web, tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("KEY", "sesame-header")
    url = f"{web.url}/a.csv?station=1&token=sesame-1".replace("//", "//ann:sesame-wrong@")
    configure(tmp_path, weir=f'url = "{url}"\nheader_variables.X-Key = "KEY"')
    web.pages["/a.csv"] = gauge((0, 1))
    web.login = f"Basic {base64.b64encode(b'ann:sesame-right').decode()}"
    async with embedded(tmp_path, working=False) as forebay:
        [source] = forebay.settings.sources
        assert "401 Unauthorized" in (await fetch(forebay)).error
        assert [request.headers["X-Key"] for request in web.requests] == ["sesame-header"]
        source.url = url.replace("wrong", "right")
        assert (await fetch(forebay)).job_id
        source.url = source.url.replace("sesame-1", "sesame-2")
        assert not (await fetch(forebay)).job_id
        source.url = source.url.replace("station=1", "station=2")
        assert (await fetch(forebay)).job_id
        assert len(await forebay.db.read("SELECT DISTINCT origin FROM jobs")) == 2
    (tmp_path / "forebay.toml").unlink()
    kept = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"sesame" not in kept + caplog.text.encode()


async def test_a_download_whose_job_was_not_made_is_made_again(web, tmp_path, monkeypatch):
    configure(tmp_path, one=f'url = "{web.url}/a.csv"', two=f'url = "{web.url}/a.csv"')
    web.pages["/a.csv"] = gauge((0, 1))
    async with embedded(tmp_path, working=False) as forebay:
        with monkeypatch.context() as broken:
            broken.setattr(remote_source, "receive", None)
            assert (await fetch(forebay)).error
        assert (await fetch(forebay)).job_id
        assert (await fetch(forebay, 1)).job_id
        assert not (await fetch(forebay)).job_id


async def test_headers_without_end_meet_the_time_limit(web, tmp_path):
    def drip(request):
        for byte in b"HTTP/1.1 200 OK\r\nX: " + b"x" * 60:
            request.wfile.write(bytes([byte]))
            time.sleep(0.03)

    configure(tmp_path, weir=f'url = "{web.url}/a"\ntime_limit = "1 s"')
    web.pages["/a"] = drip
    async with embedded(tmp_path, working=False) as forebay:
        assert "time_limit" in (await fetch(forebay)).error


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('url = "example.org/a.csv"', "must start with"),
        ('url = "http://ann:ses/ame@example.org/a"', "not a valid address"),
        ('url = "http://example.org/"\ninclude = "*.csv"', "include is only for"),
        ('url = "http://example.org/a"\nperiod = "1 day"', "period needs a parser"),
        ('url = "http://example.org/a"\ntable = "a"', "set domain too"),
        ('url = "http://example.org/a"\ntimezone = "Mars"', "not a valid timezone"),
    ],
)
def test_a_mistake_in_a_source_is_named(tmp_path, keys, said):
    configure(tmp_path, weir=keys)
    with pytest.raises(UsageError, match=said):
        load_settings({"home": tmp_path})

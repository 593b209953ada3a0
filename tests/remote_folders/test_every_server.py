import io
import logging
import sys
import zipfile
from datetime import timedelta

import pytest

from forebay.fetching.model import Source
from forebay.fetching.period import ALL_TIME
from forebay_watcher.remotes.download import download_if_changed
from forebay_watcher.remotes.folders import listing
from forebay_watcher.sources.fetching import fetch_source
from forebay_watcher.sources.order import Order
from tests.harness import embedded, gauge
from tests.servers.folder import PASSWORD

LARGE = bytes(range(256)) * 1000


def on(*kinds):
    return pytest.mark.parametrize("server", kinds, indirect=True)


every_server = on("ftp", "ftp-list", "ftps", "sftp", "s3")
every_protocol = on("ftp", "sftp", "s3")


@on("ftp", "ftp-list", "ftp-bare", "ftps", "sftp", "s3")
async def test_only_what_changed_is_downloaded_even_at_an_equal_size(server, feed):
    server.put("a.csv", b"1\n", written=1.6e9)
    server.put("b.csv", b"2\n", written=1.6e9)
    assert await feed.fetch() == ["a.csv", "b.csv"]
    assert await feed.fetch() == []
    server.put("a.csv", b"3\n", written=1.7e9)
    assert await feed.fetch() == ["a.csv"]
    assert (server.downloads, feed.error) == (["a.csv", "b.csv", "a.csv"], None)
    assert await feed.fetch(force=True) == ["a.csv", "b.csv"]


@every_server
async def test_a_cut_download_makes_no_job_and_is_tried_a_few_times(server, feed):
    server.put("a.csv", LARGE)
    server.cuts = 100
    assert await feed.fetch() == []
    assert "connection failed" in feed.error
    assert len(server.downloads) == 3
    server.cuts = 1
    assert await feed.fetch() == ["a.csv"]
    assert [job.size for job in await feed.forebay.jobs()] == [len(LARGE)]


@every_server
async def test_a_wrong_password_is_tried_once_and_shown_nowhere(server, feed, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.ERROR, "pyftpdlib")
    server.put("a.csv", b"1\n")
    assert await feed.fetch(password="not-the-word") == []
    assert "refused the login" in feed.error
    assert server.refused_logins == 1
    said = feed.error
    assert await feed.fetch() == ["a.csv"]
    said += caplog.text + repr(await feed.forebay.jobs())
    assert not any(word in said for word in ("not-the-word", PASSWORD, "Signature="))


@on("ftp", "ftp-list", "sftp", "s3")
async def test_patterns_subfolders_and_companions_work_as_in_a_watched_folder(server, feed):
    wanted = ["2024/05 [x]/a b.CSV", "grid.asc", "zürich.csv"]
    others = ["grid.prj", "a.csv.part", ".hidden/a.csv", "old/a.csv", "a.json"]
    for name in wanted + others:
        server.put(name, name.encode())
    assert await feed.fetch(include=["*.csv", "*.asc"], exclude=["old"]) == wanted
    assert (sorted(server.downloads), feed.error) == (sorted([*wanted, "grid.prj"]), None)
    jobs = {job.file: job for job in await feed.forebay.jobs()}
    assert len(jobs["grid.asc"].companions) == 1


@every_protocol
async def test_an_unchanged_folder_costs_one_connection_and_a_listing(server, feed):
    for number in range(15):
        server.put(f"{number}.csv", b"%d\n" % number, written=1.6e9)
    assert len(await feed.fetch()) == 15
    server.requests.clear()
    assert await feed.fetch() == []
    assert len(server.requests) < 15
    assert server.connections <= 2


@every_protocol
async def test_a_file_that_is_forbidden_does_not_stop_the_others(server, feed):
    for name in ("a.csv", "b.csv", "c.csv"):
        server.put(name, name.encode())
    server.forbidden = {"b.csv"}
    assert await feed.fetch() == ["a.csv", "c.csv"]
    assert "b.csv: The server answered" in feed.error


@every_protocol
async def test_a_file_that_is_always_cut_does_not_stop_the_others(server, feed):
    server.put("a.csv", LARGE)
    server.put("b.csv", b"1\n")
    server.cuts = 3
    assert await feed.fetch() == ["b.csv"]
    assert "a.csv" in feed.error


@every_protocol
async def test_a_file_replaced_during_its_download_waits_for_the_next_fetch(server, feed):
    server.put("a.csv", b"1\n", written=1.6e9)
    server.on_download = lambda name: server.put(name, b"2\n", written=1.7e9)
    assert (await feed.fetch(), feed.error) == ([], None)
    assert await feed.fetch() == ["a.csv"]


@every_protocol
async def test_a_listing_past_the_limit_is_refused(server, feed, monkeypatch):
    monkeypatch.setattr(listing, "MAX_ENTRIES", 2)
    for name in "abc":
        server.put(name, b"1\n")
    assert await feed.fetch() == []
    assert "more than 2 names" in feed.error


@on("ftp", "ftp-list", "sftp", "s3")
def test_a_url_may_name_one_file(server, tmp_path):
    server.put("a.bin", LARGE * 20)
    server.put("a.bin.old", b"1")
    source, path = Source(name="far", **server.keys), tmp_path / "copy"
    download_if_changed(f"{source.url}/a.bin", path, max_bytes=10**8, source=source, force=True)
    assert path.read_bytes() == LARGE * 20


@on("ftps", "s3-tls")
async def test_a_certificate_must_be_trusted(server, feed):
    server.put("a.csv", b"1\n")
    assert await feed.fetch(ca_file=None) == []
    assert "not trusted" in feed.error
    assert "ca_file" in feed.error
    assert not {"PASS", "GET"} & set(server.requests)
    assert await feed.fetch() == ["a.csv"]


@every_protocol
async def test_a_silent_server_is_given_up(server, feed, silent_port):
    key = "endpoint" if "endpoint" in server.keys else "url"
    address = f"{server.keys[key].partition(':')[0]}://127.0.0.1:{silent_port}"
    await feed.fetch(**{key: address}, timeout=timedelta(seconds=0.05))
    assert "within the timeout" in feed.error


@pytest.mark.parametrize(
    ("server", "library"), [("sftp", "paramiko"), ("s3", "botocore")], indirect=["server"]
)
async def test_a_missing_extra_gives_the_install_command(server, library, feed, monkeypatch):
    extra = server.keys["url"].partition(":")[0]
    monkeypatch.delitem(sys.modules, f"forebay_watcher.remotes.folders.{extra}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    await feed.fetch()
    assert library in feed.error.partition(f"{sys.executable} -m pip install ")[2]


@on("sftp")
async def test_a_fetched_file_is_stored_like_a_local_one(server, home):
    server.put("weir.csv", gauge((0, 1.5), (1, 2.5)).encode())
    async with embedded(home) as forebay:
        [source] = forebay.settings.sources
        outcome = await fetch_source(forebay.runtime, Order(source, ALL_TIME))
        await forebay.ended(outcome.job_id)
        assert await forebay.levels() == [(0, 1.5), (1, 2.5)]


@on("ftp")
async def test_include_chooses_among_the_members_of_an_archive(server, home):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", gauge((0, 1)))
        archive.writestr("b.txt", gauge((1, 2)))
    server.put("both.zip", packed.getvalue())
    with (home / "forebay.toml").open("a") as settings:
        settings.write('\ninclude = ["*.csv"]')
    async with embedded(home) as forebay:
        outcome = await fetch_source(forebay.runtime, Order(forebay.settings.sources[0], ALL_TIME))
        await forebay.ended(outcome.job_id)
        assert await forebay.levels() == [(0, 1)]

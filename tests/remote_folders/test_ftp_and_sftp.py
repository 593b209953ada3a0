import os
import random
import time
from datetime import UTC, datetime

import paramiko
import pytest

from forebay.fetching.model import Source
from forebay_watcher.remotes.download import download_if_changed
from forebay_watcher.remotes.folders import tree
from forebay_watcher.remotes.folders.ftp_lines import from_list
from tests.servers.folder import HOST, PASSWORD, USERNAME


def on(*kinds):
    return pytest.mark.parametrize("server", kinds, indirect=True)


class Clock:
    def __init__(self):
        self.now = time.time()
        self.sleeps = []
        self.on_sleep = lambda: None

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.sleeps.append(seconds)
        self.on_sleep()


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(tree, "time", clock := Clock())
    return clock


@pytest.mark.parametrize("zone_hours", [0, -11])
@on("ftp", "ftp-list", "sftp")
async def test_a_change_that_leaves_size_and_time_alone_is_noticed(server, feed, clock, zone_hours):
    written = clock.now + zone_hours * 3600
    server.put("a.csv", b"1\n", written)
    assert await feed.fetch() == ["a.csv"]
    server.put("a.csv", b"2\n", written)
    assert await feed.fetch() == ["a.csv"]
    clock.now += 61
    assert await feed.fetch() == []
    assert await feed.fetch() == []
    assert len(server.downloads) == 3


@on("ftp", "ftp-list", "sftp")
async def test_a_file_that_is_being_uploaded_is_left_until_it_is_still(server, feed, clock):
    server.put("a.csv", b"1\n", clock.now)
    server.put("b.csv", b"3\n", clock.now)
    clock.on_sleep = lambda: server.put("a.csv", b"1\n2\n", clock.now)
    assert (await feed.fetch(), feed.error) == (["b.csv"], None)
    assert sum(clock.sleeps) == pytest.approx(feed.forebay.settings.patience_seconds, abs=1e-4)
    clock.on_sleep = lambda: None
    assert await feed.fetch() == ["a.csv"]


@on("ftp", "ftp-bare")
async def test_half_a_file_is_refused_though_the_server_calls_it_complete(server, feed):
    server.put("a.csv", b"1\n2\n")
    server.cuts, server.hides_cuts = 100, True
    assert await feed.fetch() == []
    assert "2 bytes of a file of 4" in feed.error


@on("ftp", "ftp-list", "sftp")
async def test_a_loop_and_a_closed_subfolder_are_reported_and_the_rest_is_taken(server, feed):
    server.put("a.csv", b"1\n")
    server.put("closed/b.csv", b"2\n")
    server.forbidden = {"closed"}
    (server.folder / "loop").symlink_to(server.folder)
    assert await feed.fetch() == ["a.csv"]
    assert "'loop'" in feed.error
    assert "'closed' cannot be listed" in feed.error
    await feed.fetch(exclude=["loop", "closed"])
    assert feed.error is None


@on("ftp-list")
async def test_folders_without_end_are_refused(server, feed):
    server.put("d/" * 40 + "a.csv", b"1\n")
    assert await feed.fetch() == []
    assert "over 32 deep" in feed.error


@on("ftp", "sftp")
async def test_a_name_that_leads_outside_the_folder_is_not_asked_for(server, feed):
    server.put("a.csv", b"1\n")
    server.put("../private.csv", b"2\n")
    name = "x/../../private.csv"
    server.extra_names, server.extra_lines = [name], [f"type=file;size=2; {name}\r\n".encode()]
    assert await feed.fetch() == server.downloads == ["a.csv"]
    assert "no plain name" in feed.error


@pytest.mark.parametrize("longest_read", [5000, 1 << 20])
@on("sftp")
def test_blocks_are_joined_in_order_however_short_they_come(server, tmp_path, longest_read):
    server.put("a.bin", content := random.Random(1).randbytes(300_000))
    server.longest_read = longest_read
    source = Source(name="far", **server.keys)
    download_if_changed(source.url, tmp_path / "copy", max_bytes=10**6, source=source)
    assert (tmp_path / "copy").read_bytes() == content


@on("sftp")
async def test_a_name_that_is_not_utf8_is_listed_with_the_others(server, feed):
    server.put("a.csv", b"1\n")
    server.extra_names = ["zürich.csv".encode("latin-1")]
    assert await feed.fetch(include=["a.csv"]) == ["a.csv"]


@on("ftp", "sftp")
async def test_the_url_may_hold_the_login_and_start_at_its_folder(server, feed):
    server.put("a.csv", b"1\n")
    login = f"{USERNAME}:{PASSWORD.replace('/', '%2F')}@"
    url = server.keys["url"].replace("://", f"://{login}").replace("/data", "/~/data/")
    assert await feed.fetch(url=url, username=None, password=None) == ["a.csv"]
    assert "sesame" not in repr(await feed.forebay.jobs())


@on("ftp", "ftp-list", "sftp")
async def test_a_folder_that_is_not_there_is_an_error(server, feed):
    await feed.fetch(url=server.keys["url"] + "x")
    assert "/datax cannot be read" in feed.error
    await feed.fetch(url=server.keys["url"] + "/*.csv")
    assert "include" in feed.error


@on("ftp")
async def test_ftp_without_a_username_is_anonymous(server, feed):
    server.put("a.csv", b"1\n")
    assert await feed.fetch(username=None, password=None) == ["a.csv"]


@on("ftp")
async def test_ftps_never_falls_back_to_plain_text(server, feed):
    await feed.fetch(url=server.keys["url"].replace("ftp:", "ftps:"))
    assert "does not offer TLS" in feed.error
    assert "PASS" not in server.requests


@on("ftps-other")
async def test_a_certificate_for_another_host_is_refused(server, feed):
    await feed.fetch()
    assert "mismatch" in feed.error


@on("sftp")
async def test_an_unknown_host_gets_no_login_and_the_refusal_says_how_to_trust_it(server, feed):
    await feed.fetch(host_key=None)
    assert "is unknown" in feed.error
    assert f'host_key = "{server.host_key.fingerprint}"' in feed.error
    assert (server.requests, server.connections) == ([], 1)


@pytest.mark.parametrize("kept", ["pinned", "plain", "hashed"])
@on("sftp")
async def test_a_changed_host_key_gets_no_login(server, feed, tmp_path, kept):
    server.put("a.csv", b"1\n")
    name, key = server.known_hosts_line.split(" ", 1)
    name = paramiko.HostKeys.hash_host(name) if kept == "hashed" else name
    (tmp_path / "known").write_text(f"@cert-authority * {key}no key here\n{name} {key}")
    keys = {} if kept == "pinned" else {"host_key": None, "known_hosts": tmp_path / "known"}
    assert await feed.fetch(**keys) == ["a.csv"]
    server.host_key, server.requests = paramiko.ECDSAKey.generate(), []
    await feed.fetch(**keys)
    assert f"[{HOST}]:{server.port} has changed" in feed.error
    assert server.requests == []


@on("sftp")
async def test_a_revoked_host_key_is_refused(server, feed, tmp_path):
    (tmp_path / "known").write_text(f"{server.known_hosts_line}@revoked {server.known_hosts_line}")
    await feed.fetch(host_key=None, known_hosts=tmp_path / "known")
    assert "revoked" in feed.error


@on("sftp")
async def test_a_private_key_logs_in_with_the_password_as_its_passphrase(server, feed, tmp_path):
    server.put("a.csv", b"1\n")
    server.user_key.write_private_key_file(os.fspath(tmp_path / "key"), "a phrase")
    assert await feed.fetch(private_key=tmp_path / "key", password="another") == []
    assert "passphrase" in feed.error
    assert await feed.fetch(private_key=tmp_path / "key", password="a phrase") == ["a.csv"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-rw-r--r--  1 0 0  12 Dec 31 23:59  a b", (" a b", "file", 12, "2024-12-31 23:59")),
        ("-rw-r--r--+ 1 ftp  7 Jan  2 08:00 a", ("a", "file", 7, "2025-01-02 08:00")),
        (
            "-rw-r--r-- 1 a b 7 Feb 29 08:00 5 May 1 2020 a",
            ("5 May 1 2020 a", "file", 7, "2024-02-29 08:00"),
        ),
        ("drwxr-xr-x 2 a b 4096 May  1  2020 old", ("old", "folder", 4096, "2020-05-01 00:00")),
        ("lrwxrwxrwx 1 a b 3 May  1  2020 new -> old", ("new", "other", 3, "2020-05-01 00:00")),
        ("05-01-24  01:30PM       <DIR>   a b", ("a b", "folder", None, "2024-05-01 13:30")),
        ("05-01-2024  13:30            12 a.csv", ("a.csv", "file", 12, "2024-05-01 13:30")),
    ],
)
def test_lines_of_list_are_read_as_unix_and_windows_servers_write_them(line, expected):
    entry = from_list(line, datetime(2025, 1, 1, 22, tzinfo=UTC))
    assert (*entry[:3], f"{datetime.fromtimestamp(entry.modified, UTC):%Y-%m-%d %H:%M}") == expected

import subprocess
import sys
from pathlib import Path

import httpx

from forebay.fetching.model import Source
from forebay_api.app import create_app
from forebay_watcher.sources.schedule import Schedule
from tests.graph_sources.test_source_fetching import fetch, plug_in, stored
from tests.harness import embedded, gauge
from tests.servers.folder import PASSWORD, USERNAME
from tests.servers.ftp import FtpServer

NUMBERS = """
import logging
from forebay.sdk import Source

logging.basicConfig(level=logging.INFO)

class NumberList(Source):
    files = {"n": {"file": "n.txt", "url": "URL", "clean": "https://example.org/n.txt"}}

    def __init__(self, graph_type, are_bnodes_skolemized):
        super().__init__(graph_type, are_bnodes_skolemized, "numbers")

    def parse(self, limit=None):
        for line in open(self.rawdir + "/n.txt"):
            if line == "crash":
                logging.warning("reading %s", self.files["n"]["url"])
                print("at", self.files["n"]["url"])
                raise ValueError(self.files["n"]["url"])
            subject = self.settings.get("property.subject", "HP:1")
            self.graph.addTriple(subject, "rdf:value", line.strip(), True, "xsd:integer")
"""


def command(home, *arguments):
    words = [Path(sys.executable).with_name("forebay"), *arguments, "--home", home]
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return done.returncode, done.stdout


def test_credentials_in_an_address_reach_no_log_error_or_kept_file(tmp_path, site):
    plug_in(tmp_path, NUMBERS.replace("URL", f"{site.url}/sesame-path/n.txt?key=sesame-query"))
    _, missing = command(tmp_path, "fetch", "numbers")
    site.pages["/sesame-path/n.txt"] = "crash"
    _, crashed = command(tmp_path, "fetch", "numbers")
    assert "/***/n.txt: The server answered 404" in missing
    assert "raised ValueError in source.py, line 18" in crashed
    assert f"at {site.url}/***/n.txt?key=***" in crashed
    assert f"reading {site.url}/***/n.txt?key=***" in crashed
    assert "sesame" not in missing + crashed
    kept = (path for path in tmp_path.rglob("*") if path.is_file())
    assert [path.name for path in kept if b"sesame" in path.read_bytes()] == ["source.py"]


def test_an_unchanged_fetch_fails_while_its_job_needs_attention(tmp_path, site):
    plug_in(tmp_path, NUMBERS.replace("URL", f"{site.url}/n.txt"))
    (tmp_path / "forebay.toml").write_text(f'[[sources]]\nname = "weir"\nurl = "{site.url}/w.csv"')
    site.pages |= {"/n.txt": "one", "/w.csv": gauge((0, "deep"))}
    command(tmp_path, "fetch", "numbers", "weir")
    code, said = command(tmp_path, "fetch", "numbers", "weir")
    assert (code, said.count("still needs attention")) == (1, 2)
    assert "'one' is not an xsd:integer" in said and "deep" in said


async def test_a_source_has_its_entry_under_either_of_its_names(tmp_path, site):
    plug_in(tmp_path, NUMBERS.replace("URL", f"{site.url}/n.txt"))
    (tmp_path / "forebay.toml").write_text('[[sources]]\nname="numbers"\nproperty.subject="HP:2"')
    site.pages["/n.txt"] = "1"
    assert command(tmp_path, "fetch", "NumberList")[0] == 0
    async with embedded(tmp_path, working=False) as forebay:
        [row] = await forebay.db.read("SELECT subject FROM triples")
    assert row["subject"].endswith("HP_2")


async def test_the_line_of_a_raw_file_is_not_marked_in_the_listing(tmp_path, site):
    plug_in(tmp_path, NUMBERS.replace("URL", f"{site.url}/n.txt"))
    site.pages["/n.txt"] = "7\n8\nnine\n"
    async with embedded(tmp_path) as forebay:
        outcome = await Schedule(forebay.runtime).fetch_now(Source(name="numbers"))
        job = await forebay.ended(outcome.job_id)
        transport = httpx.ASGITransport(create_app(forebay.runtime))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            page = (await client.get(f"/jobs/{job.id}/source")).text
    assert job.errors[0].line == 3
    assert "line 3, object: n.txt" in page and "line wrong" not in page


async def test_a_file_comes_from_ftp_and_a_change_of_equal_size_is_noticed(tmp_path):
    source = Source(name="numbers", username=USERNAME, password=PASSWORD)
    with FtpServer(tmp_path / "server") as server:
        plug_in(tmp_path, NUMBERS.replace("URL", f"{server.keys['url']}/n.txt"))
        async with embedded(tmp_path) as forebay:
            server.put("n.txt", b"1", written=1.6e9)
            assert (await fetch(forebay, source)).error is None
            assert (await fetch(forebay, source)).job_id is None
            server.put("n.txt", b"2", written=1.7e9)
            await fetch(forebay, source)
            assert await stored(forebay) == [("numbers", "2")]
    assert len(server.downloads) == 2

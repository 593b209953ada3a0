import shutil
import subprocess
import sys
from pathlib import Path

import rdflib

from forebay.fetching.model import Source
from forebay.sdk import digest_id
from forebay_watcher.sources.schedule import Schedule
from tests.harness import embedded
from tests.remote.web import serving

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "plugins" / "gene_traits.py"

SKELETON = '''
import logging

from forebay.sdk import Source

logger = logging.getLogger(__name__)


class TPO(Source):
    """Toxicology."""

    files = {"genes": {"file": "genes.tsv", "url": "URL/genes.tsv?api_key=sesame&v=2"}}

    def __init__(self, graph_type, are_bnodes_skolemized):
        super().__init__(graph_type, are_bnodes_skolemized, "TPO")

    def fetch(self, is_dl_forced=False):
        self.get_files(is_dl_forced)

    def parse(self, limit=None):
        if limit is not None:
            logger.info("Only parsing first %d rows", limit)
        fh = open("/".join((self.rawdir, self.files["genes"]["file"])), "r")
        self._add_gene_toxicology(fh, limit)
        fh.close()

    def _add_gene_toxicology(self, fh, limit):
        for line in fh.readlines()[:limit]:
            self.graph.addTriple("NCBIGene:1", "rdfs:comment", line.strip())
'''

OWN_FETCH = """
import os

from forebay.sdk import Source


class Dump(Source):
    def fetch(self, is_dl_forced=False):
        if not os.path.exists(path := self.rawdir + "/dump.txt"):
            with open(path, "w") as file:
                file.write("half")
                if self.password != "right":
                    raise ConnectionError("refused " + self.password)
                file.write(" and half")

    def parse(self, limit=None):
        self.graph.addTriple("HP:1", "rdfs:comment", open(self.rawdir + "/dump.txt").read())
"""

EXPECTED = """
@prefix gene: <https://example.org/gene/> . @prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix oban: <http://purl.org/oban/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
gene:1 a owl:Class ; rdfs:label "ÅB1" ; rdfs:subClassOf obo:SO_0000704 .
gene:2 a owl:Class ; rdfs:label "CD:2" ; rdfs:subClassOf obo:SO_0000704 .
gene:2 obo:RO_0002200 obo:HP_0000118 .
<https://monarchinitiative.org/MONARCH_DIGEST> a oban:association ;
    oban:association_has_subject gene:2 ; oban:association_has_predicate obo:RO_0002200 ;
    oban:association_has_object obo:HP_0000118 .
"""


def plug_in(home, code):
    (home / "plugins").mkdir(exist_ok=True)
    (home / "plugins" / "source.py").write_text(code)


async def fetch(forebay, source, **options):
    outcome = await Schedule(forebay.runtime).fetch_now(source, **options)
    if outcome.job_id:
        job = await forebay.ended(outcome.job_id)
        assert not job.errors
    return outcome


async def stored(forebay):
    rows = await forebay.db.read("SELECT graph, object FROM triples ORDER BY graph, object")
    return [(row["graph"], row["object"]) for row in rows]


async def test_the_example_goes_from_its_address_to_turtle(tmp_path, db_target, site, monkeypatch):
    def forebay(*arguments):
        command = [Path(sys.executable).with_name("forebay"), *arguments]
        options = ["--home", tmp_path, "--db", str(db_target)]
        return subprocess.run([*command, *options], check=True, stdout=subprocess.PIPE).stdout

    site.pages["/genes.tsv"] = "id\tsymbol\n1\tÅB1\n2\tCD:2\n1\tÅB1\n"
    site.pages["/links.tsv"] = "gene\ttrait\n2\tHP:0000118\n"
    monkeypatch.setenv("TRAITS_SERVER", site.url)
    (tmp_path / "plugins").mkdir()
    shutil.copy(EXAMPLE, tmp_path / "plugins")
    forebay("fetch", "TRAITS")
    turtle = forebay("export", "--graph", "traits", "--no-metadata")
    expected = EXPECTED.replace("DIGEST", digest_id("traits+TRAITS:2+RO:0002200+HP:0000118"))
    assert set(rdflib.Graph().parse(data=turtle)) == set(rdflib.Graph().parse(data=expected))
    async with embedded(tmp_path, db_target, working=False) as store:
        sql = "SELECT file, line, count(*) AS n FROM triples GROUP BY 1, 2 ORDER BY 1, 2"
        places = [(row["file"], row["line"], row["n"]) for row in await store.db.read(sql)]
    assert places == [("genes.tsv", 2, 3), ("genes.tsv", 3, 3), ("links.tsv", 2, 5)]


async def test_the_skeleton_makes_a_job_only_of_a_whole_change(tmp_path, site):
    plug_in(tmp_path, code := SKELETON.replace("URL", site.url))
    site.pages["/genes.tsv"], tpo = "a\nb\n", Source(name="tpo")
    async with embedded(tmp_path) as forebay:
        first = await fetch(forebay, tpo)
        listing = forebay.runtime.blobs.file(first.job_id).read_text()
        assert f'"{site.url}/genes.tsv?v=2"' in listing
        same = await fetch(forebay, tpo)
        assert (same.job_id, same.error) == (None, None)
        assert site.requests[-1].code == 304

        site.pages["/genes.tsv"] = lambda request: request.answer(200, b"c", {"Content-Length": 4})
        broken = await fetch(forebay, tpo)
        assert broken.job_id is None and "sesame" not in broken.error
        site.pages["/genes.tsv"] = "c\nd\n"
        await fetch(forebay, tpo, limit=1)
        assert await stored(forebay) == [("tpo", "a"), ("tpo", "b"), ("tpo-trial", "c")]

        await fetch(forebay, tpo)
        assert (await fetch(forebay, tpo, force=True)).job_id
        plug_in(tmp_path, code.replace("strip()", "strip().upper()"))
        await fetch(forebay, tpo)
        assert await stored(forebay) == [("tpo", "C"), ("tpo", "D"), ("tpo-trial", "c")]


async def test_what_a_broken_fetch_wrote_is_never_parsed(tmp_path):
    plug_in(tmp_path, OWN_FETCH)
    async with embedded(tmp_path) as forebay:
        broken = await fetch(forebay, Source(name="dump", password="sesame"))
        assert broken.error.endswith("raised ConnectionError in source.py, line 13: refused ***")
        await fetch(forebay, Source(name="dump", password="right"))
        assert await stored(forebay) == [("dump", "half and half")]


async def test_a_login_goes_only_to_the_server_that_it_is_for(tmp_path, site):
    with serving() as other:
        site.pages["/a"] = other.pages["/b"] = "x"
        files = {
            "a": {"file": "a", "url": f"{site.url}/a", "login": True},
            "b": {"file": "sub/b", "url": f"{other.url}/b", "headers": {"Accept": "text/x"}},
        }
        code = f"class Two(Source):\n files = {files}\n def parse(self, limit): pass\n"
        plug_in(tmp_path, f"from forebay.sdk import Source\n{code}")
        async with embedded(tmp_path, working=False) as forebay:
            two = Source(name="two", username="ann", password="sesame")
            assert (await Schedule(forebay.runtime).fetch_now(two)).job_id
    assert site.requests[0].headers["Authorization"]
    headers = other.requests[0].headers
    assert (headers["Authorization"], headers["Accept"]) == (None, "text/x")

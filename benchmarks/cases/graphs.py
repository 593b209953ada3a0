"""From an address to a Turtle file, as whole processes."""

import contextlib
import random
import sys
import threading
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyoxigraph

from benchmarks import peers
from benchmarks.bench import STORES, Bench, Case
from benchmarks.commands import FOREBAY, timed
from benchmarks.rows import BenchError, Row

TRIPLES, TRIPLES_PER_LINE = 1_000_000, 5


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextlib.contextmanager
def served_genes(folder: Path, seed: int, triples: int) -> Iterator[str]:
    chance = random.Random(seed)
    folder.mkdir()
    with (folder / "genes.tsv").open("w") as file:
        for number in chance.sample(range(10**7), triples // TRIPLES_PER_LINE):
            taxon, trait = chance.choice((9606, 10090, 7955)), chance.randrange(15_000)
            symbol, length = f"G{chance.getrandbits(32):X}", chance.randrange(10**5)
            print(number, symbol, taxon, f"{trait:07}", length, sep="\t", file=file)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/genes.tsv"
        finally:
            server.shutdown()


def fingerprint(turtle: Path) -> tuple[int, int]:
    hashes = [hash(triple) for triple in pyoxigraph.parse(path=turtle)]
    return len(hashes), sum(hashes)


def with_forebay(bench: Bench, url: str, db: str, turtle: Path) -> float:
    options = f"--home={bench.home('graph_source.py')}", f"--db={db}"
    export = "export", "--graph=genes", "--no-metadata", f"--output={turtle}"
    fetching = timed("env", f"GENES_URL={url}", FOREBAY, "fetch", "genes", *options)
    return fetching + timed(FOREBAY, *export, *options)


def _beside_rdflib(bench: Bench) -> Iterator[Row]:
    with served_genes(bench.path(), bench.inputs.seed, bench.inputs.scaled(TRIPLES)) as url:
        turtle, script = bench.path(".ttl"), peers.SCRIPTS / "graph_rdflib.py"
        theirs = timed(sys.executable, script, url, bench.path(), turtle)
        expected = fingerprint(turtle)
        for store in STORES:
            with bench.database(store) as db:
                ours = with_forebay(bench, url, db, turtle := bench.path(".ttl"))
            if fingerprint(turtle) != expected:
                raise BenchError("the two graphs differ")
            yield Row(f"1M triples, source to Turtle, {store}", ours, "rdflib", theirs)


TRIPLES_TO_TURTLE = Case("triples", _beside_rdflib)

import asyncio
import itertools
import subprocess
import sys
from pathlib import Path

import pyoxigraph
import pytest
from rdflib import DCTERMS, Literal, URIRef

from forebay.errors import OutageError, UsageError
from forebay.export.formats import FORMATS, GRAPHS, formats_for
from forebay_api.export.graphs import stored
from forebay_api.export.graphs import stream as export
from forebay_cli.work import export as exporting
from tests.graph_storage.releases import CURIES, EX, RETRIEVED, exported, read_back, released

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")

TEXTS = [
    *("", " ", 'say "hi"', '"""', "it's", "a\nb\r\nc\n", "\t\x0b\x0c\x1b\x7f", "\\", "\\n\\u0041"),
    *("nul\0here", "nul\N{SYMBOL FOR NULL}here", "\U0001f41f\U0010ffff", "\x85\u2028\ufeff\uffff"),
    *("@prefix x: <y> .\n", "_:b", "ex:a", 'long "' * 3000, "x" * 200_000),
]
TYPED = [
    *(("007", "integer"), ("+1.50", "decimal"), ("1", "decimal"), ("1.", "decimal")),
    *(("1e3", "double"), ("INF", "double"), ("1", "boolean"), ("2024-02-29", "date")),
]
LOCALS = [
    "".join(parts)
    for size in range(4)
    for parts in itertools.product(["a", "1", ".", "-", "/", ":", "%20", "(", "é"], repeat=size)
] + [f"a{mark}" for mark in "_~!$&')*+,;=@?#\U0001f41f·\xd7"]


def numbered(count, value="ex:o"):
    return [(f"ex:s{number}", "ex:p", value) for number in range(count)]


async def test_rdflib_reads_awkward_terms_back_in_every_format(forebay, monkeypatch):
    monkeypatch.setattr(stored, "PAGE_IDS", 300)
    a, p = URIRef(f"{EX}a"), URIRef(f"{EX}p")
    job = await released(
        forebay,
        [("ex:a", "ex:p", text, "xsd:string") for text in TEXTS],
        [("ex:a", "ex:p", text, f"xsd:{kind}") for text, kind in TYPED],
        [("ex:a", "ex:p", 'c"\0', None, "pt-BR")],
        [(f"ex:{local}", "ex:p", f"3D:{local}") for local in LOCALS],
        prefixes={**CURIES, "3D": "http://example.net/"},
    )
    assert job.errors == []
    expected = {
        *((a, p, Literal(text)) for text in TEXTS),
        *((a, p, Literal(text, datatype=CURIES["xsd"] + kind)) for text, kind in TYPED),
        (a, p, Literal('c"\0', lang="pt-BR")),
        *((URIRef(EX + local), p, URIRef(f"http://example.net/{local}")) for local in LOCALS),
    }
    for syntax in formats_for(GRAPHS):
        media_type = FORMATS[syntax].media_type
        text = await exported(forebay, syntax)
        assert read_back(text, syntax) == expected
        strictly = pyoxigraph.parse(text, pyoxigraph.RdfFormat.from_media_type(media_type))
        assert {"007", "+1.50"} <= {quad.object.value for quad in strictly}


async def test_turtle_has_prefixes_and_groups_each_subject(forebay):
    triples = [("HP:1", "rdf:type", "ex:T"), ("ex:b", "ex:p", "ex:o"), ("HP:1", "ex:p", "ex:o")]
    await released(forebay, triples, prefixes={**CURIES, "unused": "http://example.net/"})
    text = (await exported(forebay)).decode()
    assert f"@prefix HP: <{EX}HP_> ." in text
    assert "unused" not in text
    assert text.endswith("HP:1 a ex:T ;\n\tex:p ex:o .\nex:b ex:p ex:o .\n")


async def test_metadata_describes_the_release_and_the_format_written(forebay):
    await released(forebay, numbered(1), version="v 2", licence=f"{EX}cc0", rights="Ask first")
    text = await exported(forebay, "nquads", with_metadata=True)
    assert all(line.endswith(b"<urn:forebay:graph:toy> .") for line in text.splitlines())
    version = URIRef("urn:forebay:graph:toy/v%202")
    file, pav = URIRef(f"{version}/nq"), CURIES["pav"]
    assert read_back(text, "nquads") >= {
        (version, URIRef(f"{pav}version"), Literal("v 2")),
        (version, DCTERMS.isVersionOf, URIRef("urn:forebay:graph:toy")),
        (version, DCTERMS.source, URIRef(f"{EX}genes.tsv")),
        (URIRef(f"{EX}genes.tsv"), URIRef(f"{pav}retrievedOn"), Literal(RETRIEVED)),
        (file, DCTERMS.license, URIRef(f"{EX}cc0")),
        (file, DCTERMS.rights, Literal("Ask first")),
        (file, DCTERMS["format"], URIRef("http://www.w3.org/ns/formats/N-Quads")),
    }


async def test_an_export_is_of_one_release_though_the_next_is_committed(forebay, monkeypatch):
    monkeypatch.setattr(stored, "PAGE_IDS", 5)
    await released(forebay, numbered(50, "ex:old"))
    before = await exported(forebay, "ntriples")
    async with export.exported_graph(forebay.db, "toy", "ntriples", with_metadata=False) as chunks:
        first = await anext(chunks)
        assert (await released(forebay, numbered(50, "ex:new"))).status == "committed"
        assert first + b"".join([chunk async for chunk in chunks]) == before


async def test_a_failed_export_leaves_the_old_file_and_no_other(tmp_path):
    async def cut_short():
        yield b"half"
        raise OutageError("gone")

    (output := tmp_path / "toy.ttl").write_text("old")
    with pytest.raises(OutageError):
        await exporting.deliver(cut_short(), output)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


async def test_a_missing_library_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyoxigraph", None)
    with pytest.raises(UsageError, match=r"pip install .pyoxigraph"):
        async with export.exported_graph(None, "toy", "turtle"):
            pass


async def test_the_command_follows_the_suffix_and_bears_a_closed_pipe(forebay, db_target, tmp_path):
    await released(forebay, numbered(20_000))
    program = Path(sys.executable).with_name("forebay")
    command = [program, "export", "--home", tmp_path / "home", "--db", db_target, "--graph"]

    async def run(*arguments, read=-1):
        process = await asyncio.create_subprocess_exec(
            *command, *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        await process.stdout.read(read)
        process._transport.get_pipe_transport(1).close()
        return (await process.stderr.read()).decode(), await process.wait()

    assert await run("Toy", "--output", tmp_path / "toy.NT", "--no-metadata") == ("", 0)
    assert (tmp_path / "toy.NT").read_bytes() == await exported(forebay, "ntriples")
    assert await run("toy", "--format", "nquads", read=10) == ("", 1)
    assert await run("tyo") == ("Error: There is no graph 'tyo'. Did you mean 'toy'?\n", 2)

"""Writes pages of a graph in an RDF syntax, so that together they are one document."""

import re

from pyoxigraph import RdfFormat, parse, serialize

from forebay.graphs.vocabulary import PREFIXES
from forebay_api.export.graphs.metadata import graph_iri, metadata_of
from forebay_api.export.graphs.stored import Page, StoredGraph

# A CURIE's prefix may be one that Turtle does not allow. Its IRIs are then written in full.
_TURTLE_PREFIX = re.compile(r"([A-Za-z][A-Za-z0-9_-]*)?")
_DECLARATIONS = re.compile(rb"((?:@prefix .*\n)*)")
_ENDS_IN_A_DOT = re.compile(r"<([^<> ]*\.)>")


class Serializer:
    def __init__(self, graph: StoredGraph, media_type: str) -> None:
        syntax = RdfFormat.from_media_type(media_type)
        assert syntax
        self._graph, self._syntax = graph, syntax
        self._name = f"{graph_iri(graph.described.graph)} " if syntax.supports_datasets else ""
        own = graph.described.prefixes
        ours = {prefix: base for prefix, base in PREFIXES.items() if base not in own.values()}
        names = {base: prefix for prefix, base in reversed((ours | own).items())}
        self._prefixes = {
            name: base for base, name in names.items() if _TURTLE_PREFIX.fullmatch(name)
        }
        self._declared: set[bytes] = set()

    def metadata(self) -> bytes:
        triples = metadata_of(self._graph.described, self._graph.stored_at, self._syntax)
        return self._written("".join(f"{triple} {self._name}.\n" for triple in triples))

    def page(self, page: Page) -> bytes:
        return self._written(page.statements(self._name))

    def _written(self, statements: str) -> bytes:
        prefixes = self._prefixes
        if ".>" in statements:
            # rdflib cannot read a prefixed name that ends in a dot, though Turtle allows it.
            dotted = _ENDS_IN_A_DOT.findall(statements)
            prefixes = {
                name: base
                for name, base in prefixes.items()
                if not any(iri.startswith(base) for iri in dotted)
            }
        # Terms are made far faster by the parser than one by one in Python.
        quads = parse(statements, RdfFormat.N_QUADS, lenient=True)
        text = serialize(quads, format=self._syntax, prefixes=prefixes) or b""
        _, declarations, body = _DECLARATIONS.split(text, maxsplit=1)
        new = [line for line in declarations.splitlines(True) if line not in self._declared]
        self._declared.update(new)
        return b"".join([*new, body])

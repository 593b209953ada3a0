"""A graph's dataset metadata as triples: a summary, a version and a distribution."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple

from forebay.graphs.release import Release
from forebay.graphs.vocabulary import PREFIXES

Value = NamedNode | Literal | str | None


def graph_iri(name: str) -> NamedNode:
    return NamedNode(f"urn:forebay:graph:{quote(name, safe='')}")


def metadata_of(release: Release, stored_at: datetime, syntax: RdfFormat) -> Iterator[Triple]:
    summary = graph_iri(release.graph)
    version = _below(summary, release.version or "")
    distribution = _below(version, syntax.file_extension)
    inputs = [
        (_iri(one.url) or _below(_below(version, "input"), one.file), one) for one in release.inputs
    ]
    dataset: list[tuple[str, Value]] = [
        ("rdf:type", _term("dctypes:Dataset")),
        ("dc:title", release.title or release.graph),
        ("dc:description", release.description),
    ]
    dated = [*dataset, ("pav:version", release.version), ("dc:created", _time(stored_at))]
    yield from _about(
        summary,
        ("rdf:type", _term("owl:Ontology")),
        *dataset,
        ("dc:identifier", release.graph),
        ("owl:versionIRI", version),
        ("dc:source", _iri(release.source) or release.source),
        ("schema:logo", _iri(release.logo) or release.logo),
    )
    yield from _about(
        version,
        *dated,
        ("dc:isVersionOf", summary),
        ("dcat:distribution", distribution),
        *(("dc:source", node) for node, _ in inputs),
    )
    yield from _about(
        distribution,
        ("rdf:type", _term("dcat:Distribution")),
        *dated,
        ("dc:format", NamedNode(syntax.iri)),
        ("dc:license", _iri(release.licence) or release.licence),
        ("dc:rights", _iri(release.rights) or release.rights),
    )
    for node, one in inputs:
        retrieved = _time(one.retrieved_at) if one.retrieved_at else None
        yield from _about(node, ("pav:retrievedOn", retrieved), ("pav:version", one.version))


def _about(subject: NamedNode, *facts: tuple[str, Value]) -> Iterator[Triple]:
    for predicate, value in dict.fromkeys(facts):
        if value:
            yield Triple(
                subject, _term(predicate), Literal(value) if isinstance(value, str) else value
            )


def _term(curie: str) -> NamedNode:
    prefix, local = curie.split(":")
    return NamedNode(PREFIXES[prefix] + local)


def _below(node: NamedNode, name: str) -> NamedNode:
    return NamedNode(f"{node.value}/{quote(name, safe='')}")


def _iri(text: str | None) -> NamedNode | None:
    """A licence, say, may be an address or mere words."""
    with contextlib.suppress(ValueError):
        return NamedNode(text) if text and "://" in text else None
    return None


def _time(moment: datetime) -> Literal:
    return Literal(moment.isoformat(timespec="seconds"), datatype=_term("xsd:dateTime"))

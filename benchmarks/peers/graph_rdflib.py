"""Builds the triples of `graph_source` with rdflib, and writes them as Turtle."""

import csv
import sys
from pathlib import Path
from urllib.request import urlretrieve

from rdflib import OWL, RDF, RDFS, XSD, Graph, Literal, URIRef

GENE, OBO = "https://example.org/gene/", "http://purl.obolibrary.org/obo/"


def main(url: str, download: str, output: str) -> None:
    urlretrieve(url, download)
    graph = Graph()
    graph.bind("GENE", GENE)
    graph.bind("OBO", OBO)
    in_taxon, has_trait = URIRef(f"{OBO}RO_0002162"), URIRef(f"{OBO}RO_0002200")
    has_length, is_a, label = URIRef(f"{GENE}length"), RDF.type, RDFS.label
    owl_class, integer = OWL.Class, XSD.integer
    with Path(download).open() as file:
        for number, symbol, taxon, trait, length in csv.reader(file, delimiter="\t"):
            gene = URIRef(GENE + number)
            graph.add((gene, is_a, owl_class))
            graph.add((gene, label, Literal(symbol)))
            graph.add((gene, in_taxon, URIRef(f"{OBO}NCBITaxon_{taxon}")))
            graph.add((gene, has_trait, URIRef(f"{OBO}HP_{trait}")))
            graph.add((gene, has_length, Literal(length, datatype=integer)))
    graph.serialize(output, format="turtle")


if __name__ == "__main__":
    main(*sys.argv[1:])

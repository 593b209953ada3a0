"""The plug-in of the graph benchmark: five triples for each line."""

import csv
import os
from pathlib import Path

from forebay.sdk import Source


class Genes(Source):
    def __init__(self, graph_type: str, are_bnodes_skolemized: bool) -> None:
        super().__init__(graph_type, are_bnodes_skolemized, "genes")
        self.files = {"genes": {"file": "genes.tsv", "url": os.environ["GENES_URL"]}}
        self.curie_map["GENE"] = "https://example.org/gene/"

    def parse(self, limit: int | None = None) -> None:
        add = self.graph.addTriple
        with Path(self.rawdir, "genes.tsv").open() as file:
            for number, symbol, taxon, trait, length in csv.reader(file, delimiter="\t"):
                gene = f"GENE:{number}"
                add(gene, "rdf:type", "owl:Class")
                add(gene, "rdfs:label", symbol)
                add(gene, "RO:0002162", f"NCBITaxon:{taxon}")
                add(gene, "RO:0002200", f"HP:{trait}")
                add(gene, "GENE:length", length, True, "xsd:integer")

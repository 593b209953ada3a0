"""The formats, and what each can hold. It imports little, so that the command starts quickly."""

from typing import Literal, NamedTuple, get_args

RowKind = Literal["states", "contacts", "comments", "activations", "geometries", "readings"]
FormatName = Literal[
    "csv", "parquet", "geojson", "gpx", "rep", "pi-xml", "turtle", "ntriples", "nquads"
]

KINDS: tuple[RowKind, ...] = get_args(RowKind)
TABLES, GRAPHS = "tables", "graphs"


class Format(NamedTuple):
    title: str
    suffix: str
    media_type: str
    holds: tuple[str, ...]


#: The first that holds something is the default for it.
FORMATS = {
    "csv": Format("CSV", ".csv", "text/csv", (*KINDS, TABLES)),
    "parquet": Format("Parquet", ".parquet", "application/vnd.apache.parquet", (*KINDS, TABLES)),
    "geojson": Format(
        "GeoJSON", ".geojson", "application/geo+json", ("states", "contacts", "geometries")
    ),
    "gpx": Format("GPX", ".gpx", "application/gpx+xml", ("states",)),
    "rep": Format("REP", ".rep", "text/plain", ("states", "contacts", "comments")),
    "pi-xml": Format("PI-XML", ".xml", "application/xml", ("readings",)),
    "turtle": Format("Turtle", ".ttl", "text/turtle", (GRAPHS,)),
    "ntriples": Format("N-Triples", ".nt", "application/n-triples", (GRAPHS,)),
    "nquads": Format("N-Quads", ".nq", "application/n-quads", (GRAPHS,)),
}


def formats_for(what: str) -> list[str]:
    return [name for name, one in FORMATS.items() if what in one.holds]


def filters_for(what: str) -> tuple[str, ...]:
    others = {"readings": ("since", "until", "location", "variable", "job")}
    return (others | {TABLES: ("job",), GRAPHS: ()}).get(
        what, ("since", "until", "platform", "job")
    )

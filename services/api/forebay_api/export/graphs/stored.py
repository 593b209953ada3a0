"""Reads a stored graph, a page at a time."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from pydantic import BaseModel, Json

from forebay.clearance import Clearance
from forebay.errors import NotFoundError
from forebay.file_settings import did_you_mean
from forebay.graphs.release import Release
from forebay.graphs.vocabulary import STRING
from forebay.jobs import printable
from forebay.ledger.entry import StoredTime
from forebay.store.database import Read, Row

PAGE_IDS = 20_000

# Three long texts leave the database several times as fast as their rows would.
_PAGE = """
SELECT string_agg(CAST(form AS TEXT), $3) AS forms, string_agg(subject, $3) AS subjects,
    string_agg(COALESCE(escaped, object), $3) AS objects
FROM (SELECT * FROM triples_rows WHERE id BETWEEN $1 AND $2 ORDER BY id) AS page
"""
_FORMS = "SELECT * FROM triple_forms WHERE release = $1 AND form = ANY($2)"
_MARKS = {"iri": ("<", ">"), "blank": ("", ""), "literal": ('"', '"')}


class StoredGraph(BaseModel):
    id: int
    first_id: int
    last_id: int
    stored_at: StoredTime
    described: Json[Release]


@dataclass(frozen=True)
class Page:
    columns: Row
    forms: list[Row]

    def statements(self, graph: str = "") -> str:
        """N-Triples, or N-Quads if `graph` is a term."""
        around = {str(form["form"]): _around(form, graph) for form in self.forms}
        forms, subjects, objects = (text.split("\n") for text in self.columns.values())
        return "".join(
            [
                f"{subject}{before}{value}{after}"
                if subject[0] == "_"
                else f"<{subject}>{before}{value}{after}"
                for subject, (before, after), value in zip(
                    subjects, map(around.__getitem__, forms), objects, strict=True
                )
            ]
        )


async def graph_names(read: Read, caller: Clearance) -> list[str]:
    rows = await read(
        "SELECT graph FROM graph_releases r JOIN jobs j ON j.rank = r.job"
        f" WHERE {caller.admits_all_of('j')} ORDER BY graph"
    )
    return [row["graph"] for row in rows]


async def find_graph(read: Read, name: str, caller: Clearance) -> StoredGraph:
    names = await graph_names(read, caller)
    # A source's name is written in lower case, whatever its class is called.
    for found in (one for one in (name, name.lower()) if one in names):
        (row,) = await read("SELECT * FROM graph_releases WHERE graph = $1", found)
        return StoredGraph(**row)
    hint = did_you_mean(name, names) if names else "None is stored yet."
    raise NotFoundError(f"There is no graph '{printable(name)}'. {hint}")


async def pages_of(read: Read, graph: StoredGraph) -> AsyncIterator[Page]:
    for first in range(graph.first_id, graph.last_id + 1, PAGE_IDS):
        (columns,) = await read(_PAGE, first, first + PAGE_IDS - 1, "\n")
        if columns["forms"]:
            numbers = list(map(int, set(columns["forms"].split("\n"))))
            yield Page(columns, await read(_FORMS, graph.id, numbers))


def _around(form: Row, graph: str) -> tuple[str, str]:
    """What stands before and after the object."""
    opening, closing = _MARKS[form["object_kind"]]
    if form["language"]:
        closing += f"@{form['language']}"
    elif form["datatype"] not in (None, STRING):
        closing += f"^^<{form['datatype']}>"
    return f" <{form['predicate']}> {opening}", f"{closing} {graph}.\n"

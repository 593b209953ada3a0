"""Asks before a name that differs from a stored one only in letter case starts another series."""

from collections import defaultdict
from collections.abc import Mapping

from forebay.catalogue.model import Catalogue
from forebay.file_settings import SPELLING_PREFIX
from forebay.findings import Findings
from forebay.names import ask_about_spelling, folded, is_symbol
from forebay.store.database import Transaction

#: A location and a variable.
Pair = tuple[str, str]

_STORED = """
SELECT l.value AS location, v.value AS variable
FROM unnest(CAST($1 AS TEXT[])) AS l (value), unnest(CAST($2 AS TEXT[])) AS v (value)
WHERE (SELECT 1 FROM series WHERE location = l.value AND variable = v.value LIMIT 1) = 1"""
# It locks a row that is there without changing it, and waits for one that is being added.
_LOCK = """
INSERT INTO spelling_locks SELECT value FROM unnest(CAST($1 AS TEXT[])) AS listed (value) WHERE TRUE
ON CONFLICT (folded_location) DO UPDATE SET folded_location = '' WHERE FALSE"""


async def are_stored(transaction: Transaction, pairs: list[Pair]) -> bool:
    """Whether all are, just as they are spelt."""
    locations, variables = (list(set(names)) for names in zip(*pairs, strict=True))
    rows = await transaction.execute(_STORED, locations, variables)
    return {(row["location"], row["variable"]) for row in rows}.issuperset(pairs)


async def stored_like(transaction: Transaction, pairs: list[Pair]) -> list[Pair]:
    """Those at the same locations, in any letter case, once no other commit is adding any."""
    locations = sorted({folded(location) for location, _ in pairs})
    await transaction.execute(_LOCK, locations)
    sql = "SELECT DISTINCT location, variable FROM series WHERE folded_location = ANY($1)"
    rows = await transaction.execute(sql, locations)
    return sorted((row["location"], row["variable"]) for row in rows)


def check_spellings(
    pairs: list[Pair],
    stored: list[Pair],
    settings: Mapping[str, str],
    catalogue: Catalogue,
    findings: Findings,
) -> None:
    """`pairs` are in the file's order. A file with both spellings of a symbol has two variables."""
    answers = {key: one for key, one in settings.items() if key.startswith(SPELLING_PREFIX)}

    def check(kind: str, name: str, known: list[str]) -> None:
        if known and name not in known and SPELLING_PREFIX + name not in answers:
            declared = catalogue.spellings.get((kind, folded(name)), [])
            if name not in answers.values() and not {name, known[0]} <= set(declared):
                ask_about_spelling(findings, kind, name, known[0])

    locations: dict[str, list[str]] = defaultdict(list)
    variables: dict[Pair, list[str]] = defaultdict(list)
    for location in dict.fromkeys(location for location, _ in stored):
        locations[folded(location)].append(location)
    for location, variable in stored:
        variables[location, folded(variable)].append(variable)
    for location in dict.fromkeys(location for location, _ in pairs):
        check("location", location, locations.setdefault(folded(location), [location]))
    in_file = set(pairs)
    for location, variable in dict.fromkeys(pairs):
        known = variables.setdefault((location, folded(variable)), [variable])
        if not is_symbol(variable) or in_file.isdisjoint((location, other) for other in known):
            check("variable", variable, known)

"""When two names that people typed are the same."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from forebay.file_settings import SPELLING_PREFIX
from forebay.findings import Findings


def as_it_reads(text: str) -> str:
    """In one spelling of its accents and spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def folded(text: str | None) -> str:
    """Equal whatever the letter case too."""
    return as_it_reads(text or "").casefold()


def is_symbol(variable: str) -> bool:
    """In `Q` and `Hs` letter case has a meaning, which in a word such as `level` it seldom has."""
    return sum(map(str.isalpha, variable)) < 4


#: By `location` or `variable` and the folded name, each spelling that is known.
Known = dict[tuple[str, str], list[str]]


def known_spellings(names: Iterable[tuple[str, str]]) -> Known:
    known = defaultdict(list)
    for kind, name in dict.fromkeys(names):
        known[kind, folded(name)].append(as_it_reads(name))
    return dict(known)


def ask_about_spelling(findings: Findings, kind: str, name: str, known: str) -> None:
    """Letter case can tell series apart, as with Q and q, so neither answer is assumed."""
    question = (
        f"The {kind} {name!r} differs from {known!r} only in letter case. Answer {known!r} if they"
        f" are the same, or {name!r} to keep them apart."
    )
    findings.ask(SPELLING_PREFIX + name, question, known)

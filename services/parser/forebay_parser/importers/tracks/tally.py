"""Counts the records that an importer does not store, by kind and in bounded memory."""

from collections import Counter

from forebay.findings import Findings
from forebay_parser.importers.tracks.passed_over import warn_of_passed_over

MAX_KINDS_COUNTED = 1000


class Tally:
    def __init__(self, what: str) -> None:
        """`what` starts the warning, as in "Sentences"."""
        self._what = what
        self._counts: Counter[str] = Counter()

    def add(self, kind: str, count: int = 1) -> None:
        if count:
            has_room = kind in self._counts or len(self._counts) < MAX_KINDS_COUNTED
            self._counts[kind if has_room else "further kinds"] += count

    def warn(self, findings: Findings) -> None:
        # Sorted, so that equal counts are listed alike wherever chunks end.
        warn_of_passed_over(findings, self._what, Counter(dict(sorted(self._counts.items()))))

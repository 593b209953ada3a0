"""Names that would miss their map, unit or rules because their letter case differs."""

from collections.abc import Mapping

from forebay.catalogue.id_map import SeriesName
from forebay.file_settings import SPELLING_PREFIX
from forebay.findings import Findings
from forebay.names import Known, ask_about_spelling, folded, is_symbol


class Spellings:
    def __init__(self, settings: Mapping[str, str]) -> None:
        self.answers = {
            key.removeprefix(SPELLING_PREFIX): answer
            for key, answer in settings.items()
            if key.startswith(SPELLING_PREFIX)
        }
        self._met: set[tuple[str, str]] = set()
        self._doubts: dict[tuple[str, str], str] = {}

    def respelt(self, name: SeriesName, known: Known) -> SeriesName:
        """As the answers say. Any other name that is nearly a known one is noted."""
        names = {}
        for kind, text in (("location", name.location), ("variable", name.variable)):
            self._met.add((kind, text))
            names[kind] = self.answers.get(text, text)
            spellings = known.get((kind, folded(text)), [text])
            if text not in (*spellings, *self.answers, *self.answers.values()):
                self._doubts[kind, text] = spellings[0]
        return name._replace(location=names["location"], variable=names["variable"])

    def ask(self, findings: Findings) -> bool:
        """Whether any name is in doubt. A file with both spellings of a symbol has two series."""
        doubts = [
            (kind, text, known)
            for (kind, text), known in self._doubts.items()
            if kind == "location" or not is_symbol(text) or (kind, known) not in self._met
            if kind not in findings.questions  # Then the name is only a stand-in.
        ]
        for doubt in doubts:
            ask_about_spelling(findings, *doubt)
        return bool(doubts)

"""Finds the columns that a format names in a row of titles."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache

from forebay.names import as_it_reads
from forebay.sdk import FileError, Record


@lru_cache(maxsize=10_000)
def tidied(title: str) -> str:
    """Without the `#` that some files put before their header."""
    text = as_it_reads(title)
    return text.lstrip("# ") or text


class Titles:
    """Letter case counts only where it tells titles apart, as with `MM` and `mm`."""

    def __init__(self, record: Record, wanted: Iterable[str]) -> None:
        self.record = record
        self.texts = [tidied(text) for text in record.cells]
        exact = set(map(tidied, wanted))
        self._exact: dict[str, list[int]] = {}
        self._loose: dict[str, list[int]] = {}
        for column, text in enumerate(self.texts):
            self._exact.setdefault(text, []).append(column)
            if text not in exact:
                self._loose.setdefault(text.casefold(), []).append(column)

    def title(self, column: int) -> str:
        return self.texts[column] if column < len(self.texts) else ""

    def all(self, name: int | str) -> list[int]:
        """In a title that is not there as it stands, `*` is any text."""
        if isinstance(name, int):
            return [name]
        name = tidied(name)
        if found := self._exact.get(name) or self._loose.get(name.casefold()):
            return found
        if "*" not in name:
            return []
        # fnmatch's expression does not backtrack, however many stars there are.
        glob = re.sub(r"[?\[]", r"[\g<0>]", name)
        pattern = re.compile(fnmatch.translate(glob), re.IGNORECASE)
        return [column for column, text in enumerate(self.texts) if pattern.fullmatch(text)]

    def one(self, name: int | str) -> int:
        found = self.all(name)
        if len(found) > 1:
            message = f"{len(found)} columns are called {name!r}. Give the one meant by its number."
            raise FileError(message, rule="header", line=self.record.line, field=str(name))
        return found[0]

    def beside(self, name: int | str | None, column: int) -> int | None:
        """Of several with this title, the last before a column, or else the first after it."""
        found = [] if name is None else self.all(name)
        return max((each for each in found if each < column), default=min(found, default=None))

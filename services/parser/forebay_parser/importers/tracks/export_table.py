"""A delimited track export: where its header is, how it is split, and which column is which."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from forebay.sdk import Field, FileError, InputFile, Record, Rows, fields, text_sheet

_SEPARATORS = ",;\t|"
_LINES_SEARCHED = 20
# Exports begin with stray bytes, and spreadsheets add quotes.
_BEFORE_A_TITLE = r"[^!#-~]*"
_NOT_OF_A_TITLE = re.compile(r'[^ -~]|["#]')


class Signature(NamedTuple):
    """A format's header. Neither the file's type nor line 1 is insisted on.

    Otherwise the general reader of tables would store as readings an export that was saved under
    another name, given a title, or had its columns moved.
    """

    #: A pattern for the start of the first line that is not blank.
    start: str
    #: Patterns that are all in the header, and together in no other line.
    words: tuple[str, ...]

    def line(self, file: InputFile) -> int | None:
        words = [re.compile(word, re.IGNORECASE) for word in self.words]
        numbered = ((line, text) for line, text in enumerate(file.head, 1) if text.strip())
        for rank, (line, text) in enumerate(islice(numbered, _LINES_SEARCHED)):
            if not rank and re.match(f"(?i){_BEFORE_A_TITLE}(?:{self.start})", text):
                return line
            if all(word.search(text) for word in words):
                return line
        return None


class ExportTable:
    """The rows below a line of titles. Columns are asked for by their usual titles."""

    def __init__(
        self, file: InputFile, signature: Signature, *, titles_follow: bool = False
    ) -> None:
        first = signature.line(file)
        if first is None:
            raise FileError("The file does not start with this format's header.", rule="header")
        below = file.head[first if titles_follow else first - 1 :]
        text = next((text for text in below if any(map(str.isalnum, text))), "")
        self._sheet = text_sheet(file, max(_SEPARATORS, key=text.count))
        records = (record for record in self._sheet.head if record.line >= first + titles_follow)
        self._header = next(records, Record(first, []))
        self._findings = file.findings
        self._columns: dict[str, int] = {}
        self._decimal_comma = False
        self.titles = [_plain(title) for title in self._header.cells]
        if self._sheet.head and (line := self._sheet.head[0].line) < first:
            message = "The lines above the header were passed over."
            self._findings.warn(message, rule="ignored", line=line)

    def __getitem__(self, title: str) -> int:
        return self._columns[title]

    def find(self, usual: Mapping[str, int], position: tuple[str, str]) -> None:
        """Find columns by title. One that is titled otherwise is taken from its `usual` place.

        `position` names the columns of decimal degrees, which show the file's decimal mark.
        """
        self._columns = {
            title: self.titles.index(_plain(title))
            for title in usual
            if _plain(title) in self.titles
        }
        absent = [title for title in usual if title not in self._columns]
        if absent:
            message = f"The header has no column {', '.join(map(repr, absent))}."
            has_moved = any(column != usual[title] for title, column in self._columns.items())
            if has_moved or not self._columns:
                raise FileError(message, rule="header", line=self._header.line)
            message += " The usual place of each was read instead."
            self._findings.warn(message, rule="header", line=self._header.line)
            self._columns = dict(usual)
        records = [record for record in self._sheet.head if record.line > self._header.line]
        self._decimal_comma = any(
            "," in record.text(self[title]) for record in records for title in position
        )

    def number(self, field: str, title: str) -> Field:
        return fields.number(field, self[title], decimal_comma=self._decimal_comma)

    def measure(self, field: str, title: str) -> Field:
        """A number that is unknown where its cell is empty."""
        return self.number(field, title).optional("")

    def rows_as_wide_as_header(self) -> Iterator[Rows]:
        body = self._sheet.body(self._header, self._header.line + 1)
        return iter(replace(body, width=max(body.width, self._width())))

    def rows_of_at_least(self, count: int) -> Iterator[Rows]:
        for rows in self._sheet.split(self._header.line + 1, self._findings):
            if fitting := rows.at_least(max(count, self._width()), "a state"):
                yield fitting

    def _width(self) -> int:
        return max(self._columns.values()) + 1


def _plain(title: str) -> str:
    return _NOT_OF_A_TITLE.sub("", title).replace(" ", "").lower()

"""A delimited track export: where its header is, how it is split, and which column is which."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import polars as pl

from forebay.findings import Findings
from forebay.sdk import Field, FileError, InputFile, Record, Rows, cell, fields, text_sheet
from forebay.sdk.sheets import Body
from forebay_parser.importers.tracks.joined_lines import report_joined

_SEPARATORS = ",;\t|"
_LINES_SEARCHED = 20
# Exports begin with stray bytes, and spreadsheets add quotes.
_BEFORE_A_TITLE = r"[^!#-~]*"
_NOT_OF_A_TITLE = re.compile(r'[^!-~]|["#_]')
_SHORT_TITLES = {
    **{"latitude": "lat", "longitude": "long", "lng": "long", "lon": "long", "altitude": "alt"},
    **{"heading": "hdg", "course": "crs", "speed": "spd"},
}
_MAX_UNTITLED_FIELDS = 8
_SECOND_LOG = "Another log starts here. Give it a file of its own, since its name must date it."
_OTHER_TITLES = "The header comes again with other columns. Give each export a file of its own."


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
        for rank, (line, text) in enumerate(first_lines(file)):
            if not rank and re.match(f"(?i){_BEFORE_A_TITLE}(?:{self.start})", text):
                return line
            if all(word.search(text) for word in words):
                return line
        return None


class ExportTable:
    """The rows below a line of titles. Columns are asked for by their usual titles."""

    def __init__(self, file: InputFile, header_line: int | None) -> None:
        # Where the setting names the format, `find` can then say which titles are lacking.
        parted = (line for line, text in first_lines(file) if len(split_titles(text)) > 3)
        if (header_line := header_line or next(parted, None)) is None:
            raise FileError("The file does not start with this format's header.", rule="header")
        self.separator = max(_SEPARATORS, key=file.head[header_line - 1].count)
        self._sheet = text_sheet(file, self.separator)
        records = (record for record in self._sheet.head if record.line >= header_line)
        self.header = next(records, Record(header_line, []))
        self._findings = file.findings
        self._columns: dict[str, int] = {}
        self._decimal_comma = False
        self.titles = [plain_title(title) for title in self.header.cells]
        self._check_above()

    def __getitem__(self, title: str) -> int:
        return self._columns[title]

    def find(self, titles: Collection[str], position: Collection[str]) -> None:
        """Find columns by title alone: one that is titled otherwise may have another unit.

        `position` names columns without thousands, which show the file's decimal mark.
        """
        if absent := [title for title in titles if plain_title(title) not in self.titles]:
            message = f"The header has no column {', '.join(map(repr, absent))}."
            raise FileError(message, rule="header", line=self.header.line)
        self._columns = {title: self.titles.index(plain_title(title)) for title in titles}
        records = [record for record in self._sheet.head if record.line > self.header.line]
        self._decimal_comma = any(
            "," in record.text(self[title]) for record in records for title in position
        )

    def number(self, field: str, title: str) -> Field:
        return fields.number(field, self[title], decimal_comma=self._decimal_comma)

    def measure(self, field: str, title: str) -> Field:
        """A number that is unknown where its cell is empty."""
        return self.number(field, title).optional("")

    def body(self, least: int | None = None) -> Body:
        """The rows, each as wide as the header unless a `least` width is given."""
        if least is None:
            return self._sheet.body(self.header, self.header.line + 1)
        width = max(least, max(self._columns.values()) + 1)
        return _Ragged(self._sheet, self.header.line + 1, width, 0)

    def _check_above(self) -> None:
        """Sorting in a spreadsheet moves the header among the rows."""
        above = [record for record in self._sheet.head if record.line < self.header.line]
        for record in above:
            numbers = sum(any(map(str.isdigit, text)) for text in record.cells)
            if numbers > 3 and 2 * len(record.cells) > len(self.titles):
                message = f"The row stands above the header, which is on line {self.header.line}."
                self._findings.error(message, rule="header", line=record.line)
        if above := [record for record in above if not record.text(0).startswith(("#", "sep="))]:
            message = "The lines above the header were passed over."
            self._findings.warn(message, rule="ignored", line=above[0].line)


class _Ragged(Body):
    """Rows of at least the width, under a header that need not end alike when it comes again."""

    def _rows(self, findings: Findings) -> Iterator[Rows]:
        header = [record for record in self.sheet.head if record.line < self.first_line][-1]
        most = max(self.width, len(header.cells)) + _MAX_UNTITLED_FIELDS
        for rows in self.sheet.split(self.first_line, findings):
            if header.text(1):
                is_header = rows.text(1).eq_missing(header.text(1))
                for line, cells in rows.where(is_header).frame.iter_rows():
                    if not self.header_repeats:
                        findings.error(_SECOND_LOG, rule="header", line=line)
                    elif self._titles(cells) != self._titles(header.cells):
                        findings.error(_OTHER_TITLES, rule="header", line=line)
                rows = rows.where(~is_header)
            if (rows.frame["cells"].list.len() > most).any():
                is_joined = pl.col("cells").list.slice(most).list.join("").str.contains(r"\S")
                report_joined(rows.frame.filter(is_joined), findings)
                rows = rows.where(~is_joined)
            if fitting := rows.at_least(self.width, "a state"):
                yield fitting

    def _titles(self, cells: list[str]) -> list[str]:
        return list(map(plain_title, cells[1 : self.width]))


def first_lines(file: InputFile) -> Iterator[tuple[int, str]]:
    """Those that may be the header, with their numbers."""
    numbered = ((line, text) for line, text in enumerate(file.head, 1) if text.strip())
    return islice(numbered, _LINES_SEARCHED)


def split_titles(line: str) -> list[str]:
    """At any separator, for a look at a line that may be the header."""
    return re.split(f"[{_SEPARATORS}]", line)


def plain_title(title: str) -> str:
    plain = _NOT_OF_A_TITLE.sub("", title).lower()
    return _SHORT_TITLES.get(plain, plain)


def with_seconds(time: Field) -> Field:
    """For a date column and a clock column. Spreadsheets respell both, but keep the seconds."""
    has_seconds = cell(time.columns[1]).str.contains(":[0-9]{2}:")
    problem = pl.lit(time.problem) if isinstance(time.problem, str) else time.problem
    return replace(
        time,
        value=pl.when(has_seconds).then(time.value),
        problem=pl.when(has_seconds).then(problem).otherwise(pl.lit("has no time as HH:MM:SS")),
    )

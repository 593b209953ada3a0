"""Looks for timestamped tables in a workbook's sheets, or in text as each separator splits it."""

from collections.abc import Callable

from forebay.sdk import (
    WHITESPACE,
    WORKBOOK_SUFFIXES,
    FileError,
    InputFile,
    Sheet,
    text_sheet,
    workbook_sheets,
)
from forebay_parser.importers.series.table_header import Header, find_header

Finder = Callable[[Sheet], Header | None]

_SEPARATORS = ",;\t|"


class TableSearch:
    """`headers` has one for each sheet with a table, from the first of `finders` to find any."""

    def __init__(self, file: InputFile, finders: tuple[Finder, ...] = (find_header,)) -> None:
        self._file = file
        self._sheets = workbook_sheets(file) if file.suffix in WORKBOOK_SUFFIXES else None
        self.headers = next(filter(None, map(self._found, finders)), list[Header]())

    def chosen(self) -> Header:
        headers = {header.sheet.name: header for header in self.headers}
        if not headers:
            raise FileError("The file has no row of titles with dates below it.", rule="header")
        name = next(iter(headers))
        if len(headers) > 1:
            listed = ", ".join(map(repr, headers))
            name = self._file.require(
                "sheet", f"Which sheet is to be read? Tables are in {listed}.", name
            )
            if name not in headers:
                message = f"The setting 'sheet' is {name!r}, but the tables are in {listed}."
                raise FileError(message, rule="sheet")
        if others := [repr(other.name) for other in self._sheets or () if other.name != name]:
            message = f"Only the sheet {name!r} was read, not {', '.join(others)}."
            self._file.findings.warn(message, rule="ignored")
        return headers[name]

    def _found(self, find: Finder) -> list[Header]:
        if self._sheets is not None:
            return [header for sheet in self._sheets if (header := find(sheet))]
        return self._in_text(find, _SEPARATORS) or self._in_text(find, WHITESPACE)

    def _in_text(self, find: Finder, separators: str) -> list[Header]:
        """The table as the separator that suits it best splits it."""
        file, head = self._file, "".join(self._file.head)
        present = [each for each in separators if each in head]
        headers = [header for each in present if (header := find(text_sheet(file, each)))]
        return sorted(headers, key=lambda each: (not each.fits, -len(each.titles.cells)))[:1]

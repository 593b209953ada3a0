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
from forebay.sdk.unwrapping import unwrapped
from forebay.sdk.workbooks import chosen_sheet, is_workbook
from forebay_parser.importers.series.table_header import Header, find_by_title, find_header

Finder = Callable[[Sheet], Header | None]

_SEPARATORS = ",;\t|"


class TableSearch:
    """`headers` has one for each sheet with a table, from the first of `finders` to find any."""

    def __init__(
        self, file: InputFile, finders: tuple[Finder, ...] = (find_header, find_by_title)
    ) -> None:
        self._file = file
        is_book = file.suffix in WORKBOOK_SUFFIXES and is_workbook(file)
        self._sheets = list(map(unwrapped, workbook_sheets(file))) if is_book else None
        self.headers = next(filter(None, map(self._found, finders)), list[Header]())

    def chosen(self) -> Header:
        headers = {header.sheet.name: header for header in self.headers}
        if not headers:
            raise FileError("The file has no row of titles with dates below it.", rule="header")
        fitting = [header.sheet for header in self.headers]
        return headers[chosen_sheet(self._file, fitting, self._sheets or []).name]

    def _found(self, find: Finder) -> list[Header]:
        if self._sheets is not None:
            return [header for sheet in self._sheets if (header := find(sheet))]
        return self._in_text(find, _SEPARATORS) or self._in_text(find, WHITESPACE)

    def _in_text(self, find: Finder, separators: str) -> list[Header]:
        """The table as the separator that suits it best splits it."""
        file, head = self._file, "".join(self._file.head)
        present = [each for each in separators if each in head]
        sheets = [text_sheet(file, each) for each in present]
        if "," in present and '""' in head:
            sheets.append(unwrapped(text_sheet(file, ";")))
        headers = [header for sheet in sheets if (header := find(sheet))]
        return sorted(headers, key=lambda each: (not each.fits, -len(each.titles.cells)))[:1]

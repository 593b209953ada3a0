"""Looks for timestamped tables in a workbook's sheets, or in text as each separator splits it."""

from collections.abc import Callable, Iterator

from forebay.sdk import (
    WHITESPACE,
    Batch,
    FileError,
    InputFile,
    Sheet,
    workbook_sheets,
)
from forebay.sdk.sheet_choice import chosen_sheets, read_sheets
from forebay.sdk.unwrapping import text_sheets, unwrapped
from forebay.sdk.workbooks import is_saved_as_workbook
from forebay_parser.importers.series.table_header import Header, find_by_title, find_header

Finder = Callable[[Sheet], Header | None]

_SEPARATORS = ",;\t|"


class TableSearch:
    """`headers` has one for each sheet with a table, from the first of `finders` to find any."""

    def __init__(
        self, file: InputFile, finders: tuple[Finder, ...] = (find_header, find_by_title)
    ) -> None:
        self._file = file
        is_book = is_saved_as_workbook(file)
        self._sheets = list(map(unwrapped, workbook_sheets(file))) if is_book else None
        self.headers = next(filter(None, map(self._found, finders)), list[Header]())

    def chosen(self) -> Header:
        """Of several, the first."""
        return self._header_of(chosen_sheets(self._file, self._fitting(), self._sheets or [])[0])

    def read_chosen(self, read: Callable[[Header], Iterator[Batch]]) -> Iterator[Batch]:
        sheets = self._sheets or []
        return read_sheets(
            self._file, self._fitting(), sheets, lambda sheet: read(self._header_of(sheet))
        )

    def _fitting(self) -> list[Sheet]:
        if not self.headers:
            raise FileError("The file has no row of titles with dates below it.", rule="header")
        return [header.sheet for header in self.headers]

    def _header_of(self, sheet: Sheet) -> Header:
        return next(header for header in self.headers if header.sheet is sheet)

    def _found(self, find: Finder) -> list[Header]:
        if self._sheets is not None:
            return [header for sheet in self._sheets if (header := find(sheet))]
        return self._in_text(find, _SEPARATORS) or self._in_text(find, WHITESPACE)

    def _in_text(self, find: Finder, separators: str) -> list[Header]:
        """The table as the separator that suits it best splits it."""
        file, head = self._file, "".join(self._file.head)
        present = [each for each in separators if each in head]
        headers = [header for sheet in text_sheets(file, present) if (header := find(sheet))]
        return sorted(headers, key=lambda each: (not each.fits, -len(each.titles.cells)))[:1]

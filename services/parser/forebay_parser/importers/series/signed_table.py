"""A table with a header of a known form: as its maker wrote it, or as a spreadsheet saved it."""

import contextlib
import re
from abc import abstractmethod
from collections.abc import Iterator

from forebay.errors import SetupError
from forebay.sdk import (
    Batch,
    ColumnImporter,
    FileError,
    InputFile,
    Sheet,
    workbook_sheets,
)
from forebay.sdk.sheet_choice import read_sheets
from forebay.sdk.unwrapping import text_sheets, unwrapped
from forebay.sdk.workbooks import is_saved_as_workbook
from forebay_parser.importers.series.downloads import Opening, downloads

HEADER_LINES = 20


class SignedTable(ColumnImporter):
    #: Found in one of the first lines of each file. Other files are not even split.
    signature: re.Pattern[str]
    opening: Opening

    @abstractmethod
    def fit(self, sheet: Sheet) -> int:
        """How well the sheet has the header: 0 if not at all."""

    @abstractmethod
    def read_download(self, sheet: Sheet) -> Iterator[Batch]: ...

    def claims(self, file: InputFile) -> bool:
        is_signed = any(map(self.signature.search, first_lines(file, HEADER_LINES)))
        return is_signed and any(map(self.fit, self._sheets(file)))

    def read(self, file: InputFile) -> Iterator[Batch]:
        sheets, count = self._sheets(file), 0
        if not sheets:
            raise FileError("The workbook is empty.", rule="empty")
        if is_saved_as_workbook(file):
            fitting = list(filter(self.fit, sheets)) or sheets[:1]
        else:
            fitting, sheets = [max(sheets, key=self.fit)], []
        for batch in read_sheets(file, fitting, sheets, self._read_sheet):
            count += batch.rows.height
            yield batch
        if not count:
            file.findings.warn("The file holds no readings.", rule="empty")

    def _read_sheet(self, sheet: Sheet) -> Iterator[Batch]:
        for download in downloads(sheet, self.opening):
            yield from self.read_download(download)

    def _sheets(self, file: InputFile) -> list[Sheet]:
        """Those of a workbook, or the ways to split a text."""
        if is_saved_as_workbook(file):
            return list(map(unwrapped, workbook_sheets(file)))
        start = "".join(file.head[:HEADER_LINES])
        return text_sheets(file, [each for each in ",;\t" if each in start] or [","])


def first_lines(file: InputFile, count: int) -> list[str]:
    """Of a text, or of each sheet of a workbook. The general reader reports a broken one."""
    if is_saved_as_workbook(file):
        with contextlib.suppress(FileError, SetupError):
            heads = (sheet.head for sheet in workbook_sheets(file, count))
            return ["\t".join(record.cells) for head in heads for record in head]
    return file.head[:count]

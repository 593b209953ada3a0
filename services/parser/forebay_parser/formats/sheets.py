"""Splits a file into cells in the ways that formats ask for."""

from copy import copy
from functools import cached_property

from forebay.formats.model import Format
from forebay.sdk import WHITESPACE, InputFile, Sheet
from forebay.sdk.unwrapping import text_sheets, unwrapped
from forebay.sdk.workbooks import is_workbook, workbook_sheets

#: How far down a header is looked for.
SEARCHED_RECORDS = 500
_SEPARATORS = (",", ";", "\t", "|", WHITESPACE)


class Sheets:
    """The ways to split a file into cells, each made once however many formats ask."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self._decoded: dict[str, InputFile] = {file.encoding: file}
        self._made: dict[object, list[Sheet]] = {}

    @cached_property
    def is_workbook(self) -> bool:
        return is_workbook(self.file)

    def decoded(self, layout: Format) -> InputFile:
        """The file in the format's encoding. It shares the findings and inputs of the original."""
        if layout.encoding is None:
            return self.file
        if layout.encoding not in self._decoded:
            file = self._decoded[layout.encoding] = copy(self.file)
            file.encoding = layout.encoding
            vars(file).pop("head", None)
        return self._decoded[layout.encoding]

    def of(self, layout: Format) -> list[Sheet]:
        count = SEARCHED_RECORDS + min(layout.first_row or layout.header_row or 0, 100_000)
        if self.is_workbook:
            if count not in self._made:
                self._made[count] = workbook_sheets(self.file, count, from_a=True)
            sheets = self._made[count]
            return list(map(unwrapped, sheets)) if layout.delimiter == "," else sheets
        file, key = self.decoded(layout), (layout.encoding, layout.delimiter, count)
        if key not in self._made:
            present = [each for each in _SEPARATORS if any(each in line for line in file.head)]
            separators = [layout.delimiter] if layout.delimiter else present or [","]
            self._made[key] = text_sheets(file, separators, count)
        return self._made[key]

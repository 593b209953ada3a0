"""The built-in formats that a format file describes. Each is in `agency_formats/`."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from forebay.formats.loading import read_format
from forebay.formats.model import Format
from forebay.sdk import Batch, ColumnImporter, InputFile
from forebay_parser.formats.importer import FormatImporter
from forebay_parser.importers.series.signed_table import first_lines

_SEARCHED_LINES = 500


@cache
def _definition(name: str) -> Format:
    return read_format(Path(__file__).with_name("agency_formats") / f"{name.lower()}.yaml")


class _Agency:
    name: str
    #: No file of the format lacks this, so other files need not wait for its YAML to load.
    title: str

    def claims(self, file: InputFile) -> bool:
        is_possible = self.title in "".join(first_lines(file, _SEARCHED_LINES)).upper()
        return is_possible and FormatImporter(_definition(self.name)).claims(file)

    def read(self, file: InputFile) -> Iterator[Batch]:
        return FormatImporter(_definition(self.name)).read(file)


class Dwd(_Agency, ColumnImporter):
    name, title = "DWD", "MESS_DATUM"


class Knmi(_Agency, ColumnImporter):
    name, title = "KNMI", "YYYYMMDD"


class Ndbc(_Agency, ColumnImporter):
    name, title = "NDBC", "WSPD"

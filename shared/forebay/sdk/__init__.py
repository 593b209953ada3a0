"""All that an importer needs to import."""

from forebay.errors import FileError
from forebay.records import Batch
from forebay.sdk import fields
from forebay.sdk.importer import ColumnImporter
from forebay.sdk.input_file import InputFile
from forebay.sdk.rows import Field, Rows, cell
from forebay.sdk.splitting import split_delimited, split_words
from forebay.sdk.times import compact_time

__all__ = [
    "Batch",
    "ColumnImporter",
    "Field",
    "FileError",
    "InputFile",
    "Rows",
    "cell",
    "compact_time",
    "fields",
    "split_delimited",
    "split_words",
]

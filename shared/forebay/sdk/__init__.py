"""All that an importer needs to import."""

from forebay.errors import FileError
from forebay.file_settings import check_timezone
from forebay.records import Batch
from forebay.sdk import fields
from forebay.sdk.importer import ColumnImporter
from forebay.sdk.input_file import InputFile
from forebay.sdk.rows import Field, Rows, cell
from forebay.sdk.sheets import WHITESPACE, Body, Record, Sheet, text_sheet
from forebay.sdk.splitting import split_delimited, split_words
from forebay.sdk.times import compact_time, looks_like_clock, looks_like_stamp
from forebay.sdk.timestamps import Timestamps
from forebay.sdk.value_columns import ValueColumn, ValueColumns
from forebay.sdk.workbooks import WORKBOOK_SUFFIXES, workbook_sheets

__all__ = [
    "WHITESPACE",
    "WORKBOOK_SUFFIXES",
    "Batch",
    "Body",
    "ColumnImporter",
    "Field",
    "FileError",
    "InputFile",
    "Record",
    "Rows",
    "Sheet",
    "Timestamps",
    "ValueColumn",
    "ValueColumns",
    "cell",
    "check_timezone",
    "compact_time",
    "fields",
    "looks_like_clock",
    "looks_like_stamp",
    "split_delimited",
    "split_words",
    "text_sheet",
    "workbook_sheets",
]

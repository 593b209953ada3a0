"""All that an importer needs to import."""

from forebay.errors import FileError
from forebay.records import Batch
from forebay.sdk.importer import ColumnImporter
from forebay.sdk.input_file import InputFile

__all__ = ["Batch", "ColumnImporter", "FileError", "InputFile"]

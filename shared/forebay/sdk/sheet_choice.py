"""Which of a workbook's sheets are read, where several hold a table."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import polars as pl

from forebay.errors import FileError
from forebay.records import NAME, Batch
from forebay.sdk.input_file import InputFile
from forebay.sdk.sheets import Sheet

# No sheet can have a star in its name.
_ALL, _ALL_AS_LOCATIONS = "*", "*location"


def chosen_sheets(file: InputFile, fitting: list[Sheet], sheets: list[Sheet]) -> list[Sheet]:
    """Of several that are `fitting`, those to read are asked. Other `sheets` get a warning."""
    by_name: dict[str, Sheet] = {}
    for sheet in fitting:
        by_name.setdefault(sheet.name, sheet)
    names = list(by_name)
    if len(names) > 1:
        listed = ", ".join(map(repr, names))
        question = (
            f"Which sheet is to be read? Tables are in {listed}. Give {_ALL!r} for all of them, as"
            f" parts of one table, or {_ALL_AS_LOCATIONS!r} if each is named after its station."
        )
        name = file.require("sheet", question, names[0])
        if name not in (*names, _ALL, _ALL_AS_LOCATIONS):
            message = f"The setting 'sheet' is {name!r}, but the tables are in {listed}."
            raise FileError(message, rule="sheet")
        names = [name] if name in names else names
    if others := [repr(other.name) for other in sheets if other.name not in names]:
        read = f"the sheet {names[0]!r} was" if len(names) == 1 else "the sheets with a table were"
        message = f"Only {read} read, not {', '.join(others)}."
        if len(names) < len(by_name):
            message += f" Reading another replaces its readings. To have all, give {_ALL!r}."
        file.findings.warn(message, rule="ignored")
    return [by_name[name] for name in names]


def read_sheets(
    file: InputFile,
    fitting: list[Sheet],
    sheets: list[Sheet],
    read: Callable[[Sheet], Iterator[Batch]],
) -> Iterator[Batch]:
    """What `read` makes of each chosen sheet. A text is its own only one, and has no `sheets`."""
    chosen = chosen_sheets(file, fitting, sheets)
    names_location = bool(sheets) and file.setting("sheet") == _ALL_AS_LOCATIONS
    for sheet in chosen:
        # It outlasts a `FileError`, whose message needs it too.
        file.findings.prefix = f"Sheet {sheet.name!r}: " if len(chosen) > 1 else ""
        for batch in read(sheet):
            yield _located(batch, sheet.name) if names_location else batch
    file.findings.prefix = ""


def _located(batch: Batch, name: str) -> Batch:
    stated = [pl.col("location").cast(NAME)] if "location" in batch.rows else []
    location = pl.coalesce(*stated, pl.lit(name, NAME))
    return replace(batch, rows=batch.rows.with_columns(location=location))

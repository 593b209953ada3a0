"""Which importers run on a file."""

from pathlib import Path

from forebay.errors import UsageError
from forebay.file_settings import did_you_mean
from forebay.sdk import ColumnImporter, InputFile
from forebay_parser.importers import BUILT_IN


def importers_for(
    file: InputFile, format_name: str | None, plugins: list[Path]
) -> list[ColumnImporter]:
    if format_name:
        return importers_of_format(format_name)
    importers = [importer() for importer in BUILT_IN]
    for fallback in (False, True):
        if found := [one for one in importers if one.fallback == fallback and one.claims(file)]:
            return found
    return []


def importers_of_format(name: str) -> list[ColumnImporter]:
    """`REP` names `REP contacts` too, since one format can take several importers."""
    prefix = f"{name.lower()} "
    found = [importer() for importer in BUILT_IN if f"{importer.name.lower()} ".startswith(prefix)]
    if not found:
        raise UsageError(f"There is no format {name!r}. {did_you_mean(name, format_names())}")
    return found


def format_names() -> list[str]:
    return list(dict.fromkeys(importer.name.split()[0] for importer in BUILT_IN))

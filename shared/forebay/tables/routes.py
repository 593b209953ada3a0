"""The settings `table.NAME = PATTERN`, which come down to a file's ordinary setting `table`."""

from collections.abc import Mapping

from forebay.archives.names import is_archive, plain_path, uncompressed
from forebay.errors import FileError
from forebay.file_settings import ROUTE_PREFIX
from forebay.tables.patterns import matches


def gathering_tables(settings: Mapping[str, str]) -> list[str]:
    """All that the settings name."""
    if "table" in settings:
        return [settings["table"]]
    return list(dict.fromkeys(table for table, _ in _routes(settings)))


def tables_for_edits(settings: Mapping[str, str]) -> list[str | None]:
    """What `table` may come to for any file or member. None is a table of its own."""
    return [settings["table"]] if "table" in settings else [*gathering_tables(settings), None]


def possible_tables(file: str, settings: Mapping[str, str]) -> list[str | None]:
    """The same, as far as the file's name narrows it."""
    if "table" in settings or is_archive(file):
        return tables_for_edits(settings)
    return [*_matching(file, settings)] or [None]


def routed(file: str, settings: dict[str, str]) -> dict[str, str]:
    """With `table` set if a pattern matches. A match for two tables is a `FileError`."""
    found = _matching(file, settings) if "domain" in settings else {}
    if len(found) > 1:
        both = " and ".join(f"{table} ({pattern})" for table, pattern in found.items())
        raise FileError(
            f"Its name matches the patterns of the tables {both}. Narrow the patterns, or"
            " retry it with --set table=NAME.",
            rule="table",
        )
    return settings | {"table": next(iter(found))} if found else settings


def _routes(settings: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each pattern after its table. `table` itself overrides them all."""
    return [
        (key.removeprefix(ROUTE_PREFIX).lower(), pattern)
        for key, patterns in sorted(settings.items())
        if key.startswith(ROUTE_PREFIX) and "table" not in settings
        for pattern in patterns.split(",")
    ]


def _matching(file: str, settings: Mapping[str, str]) -> dict[str, str]:
    folder, _, name = file.rpartition("/")
    paths = [file, plain_path(file)]
    if is_archive(folder) and uncompressed(folder.rpartition("/")[2]) == name:
        paths.append(folder)  # `a.csv.gz/a.csv` is known to its user as `a.csv.gz`.
    # By name alone, or `claims*` would take all that is in `claims_2025.zip`.
    names = [path.rpartition("/")[2] for path in paths]
    return {
        table: pattern
        for table, pattern in _routes(settings)
        if any(matches(one, [pattern]) for one in (paths if "/" in pattern else names))
    }

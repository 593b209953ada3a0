"""A `[[folders]]` table of forebay.toml."""

import glob
from pathlib import Path
from typing import Any

from pydantic import (
    BaseModel,
    Field,
)

from forebay.errors import UsageError
from forebay.fetching.model import Source, Span
from forebay.file_settings import CHECKS, check_file_settings, declared_by_plugins
from forebay.formats.setting import resolved_format
from forebay.settings_file import INBOX, SETTINGS_FILE, refuse_unknown, validated

DEFAULT_INI = "database.ini"
REGISTRY = "registry"


class Folder(BaseModel):
    """A watched folder. `settings` are those that it gives to each of its files."""

    name: str = Field(min_length=1)
    path: Path
    include: list[str] = Field(default_factory=list)
    exclude: list[str] = Field(default_factory=list)
    backup: Path | None = None
    failed: Path | None = None
    #: Set exactly where the folder loads tables. It need not exist.
    registry: Path | None = None
    expect_every: Span | None = None
    settings: dict[str, str] = Field(default_factory=dict)

    def registry_settings(self, file: str) -> dict[str, str]:
        """What a file gets from the registry as that is now. A faulty one is a `UsageError`."""
        if not self.registry:
            return {}
        from forebay.tables.registry import current_registry
        from forebay.tables.routes import tables_for_edits

        registry = current_registry(self.registry, self.settings["domain"])
        return registry.settings_for(file, *tables_for_edits(self.settings))


def folder_for(source: Source) -> Folder:
    """What its jobs have as their folder. It has no path of its own."""
    shared = {"name", "include", "exclude", "registry", "expect_every", "settings"}
    return Folder(path=Path(), **{key: getattr(source, key) for key in shared})


def folders_from(home: Path, tables: object) -> list[Folder]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError(f"{SETTINGS_FILE}: start each folder with the line [[folders]].")
    if not any(table.get("name") == INBOX for table in tables):
        tables = [{"name": INBOX}, *tables]
    folders = [_folder(home, table) for table in tables]
    for key in ("name", "path"):
        values = [getattr(folder, key) for folder in folders]
        if repeated := [value for value in values if values.count(value) > 1]:
            raise UsageError(f"{SETTINGS_FILE}: two folders have the {key} {repeated[0]}.")
    return folders


def _folder(home: Path, table: dict[str, Any]) -> Folder:
    where = f"{SETTINGS_FILE}, folder {table.get('name', '')!r}"
    own_keys = Folder.model_fields.keys() - {"settings"}
    known = [*own_keys, *CHECKS, "unit", "answer", "property"]
    if any(key.partition(".")[0] not in known for key in table):
        known += [key.partition(".")[0] for key in declared_by_plugins()]
    refuse_unknown(table, known, where)
    own = {"path": INBOX} if table.get("name") == INBOX else {}
    own |= {key: value for key, value in table.items() if key in own_keys}
    paths = {
        key: (home / Path(str(own[key])).expanduser()).resolve()
        for key in own.keys() & {"path", "backup", "failed", "registry"}
    }
    if "path" in paths and paths["path"] in (paths.get("backup"), paths.get("failed")):
        raise UsageError(f"{where}: backup and failed must differ from path.")
    try:
        if "format" in table:
            table = table | {"format": resolved_format(str(table["format"]), home)}
        settings = check_file_settings({key: table[key] for key in table.keys() - own_keys})
        if registry := registry_of(home, paths.get("registry"), settings):
            paths["registry"] = registry
    except UsageError as problem:
        raise UsageError(f"{where}: {problem}") from None
    patterns = {key: [own[key]] for key in ("include", "exclude") if isinstance(own.get(key), str)}
    folder = validated(Folder, {**own, **paths, **patterns, "settings": settings}, where)
    if folder.registry:
        folder.exclude += _never_tables(folder.path, folder.registry, home)
    return folder


def registry_of(home: Path, named: Path | None, settings: dict[str, str]) -> Path | None:
    if "domain" in settings:
        return named or home / REGISTRY / f"{settings['domain']}.yaml"
    keys = {key.partition(".")[0] for key in settings}
    lone = keys & {"table", "max_rejected_rows"} | ({"registry"} if named else set())
    if lone:
        raise UsageError(f"{min(lone)} is for loading tables, so set domain too.")
    return None


def _never_tables(folder: Path, registry: Path, home: Path) -> list[str]:
    """Patterns for what a folder of tables may hold besides its data."""
    within = [
        "/" + glob.escape(path.relative_to(folder).as_posix())
        for path in (registry, home)
        if folder in path.parents
    ]
    return [DEFAULT_INI, *within, *(["*.yaml", "*.yml"] if registry == folder else [])]

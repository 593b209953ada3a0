"""A domain's registry: the edits that jobs are given, and the record of what they loaded."""

import stat
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from forebay.archives.names import is_archive
from forebay.drafts import write_whole
from forebay.tables.edits import Edits, TableEdits
from forebay.tables.names import Source, source_of
from forebay.tables.registry_files import document_for, registry_files
from forebay.tables.registry_reading import TableEntry, read_domain
from forebay.tables.registry_writing import record

if TYPE_CHECKING:
    from forebay.tables.stored import LoadedTable

# Of a name that is cut to fit, at least so many characters stay.
_UNCUT = 12


class Registry:
    """Raises `UsageError` for one that cannot be obeyed."""

    def __init__(self, path: Path, domain: str) -> None:
        self._path, self._name = path, domain
        self._read()

    def _read(self) -> None:
        self.document = document = document_for(self._path, self._name)
        self._key = document.key_of(self._name) or self._name
        self.domain = read_domain(document.name, document.root, self._key, self._name)
        tables = self.domain.tables
        # An entry without edits matters only to keep those of a namesake from its table.
        names = {key for key, one in tables.items() if not one.source and one.edits != TableEdits()}
        self._edited = {
            key: entry
            for key, entry in tables.items()
            if entry.edits != TableEdits() or (entry.source and entry.source.name in names)
        }

    def settings_for(self, file: str, *gathering: str | None) -> dict[str, str]:
        """The settings `domain` and `edits`, with only the tables that the file may make."""
        sources = [source_of(file, None, table) for table in gathering]
        tables = {
            key: one.edits
            for key, one in self._edited.items()
            if any(_fits(key, one, source) for source in sources)
        }
        edits = Edits(**self.domain.options, tables=tables)
        return {"domain": self.domain.schema} | (
            {"edits": edits.model_dump_json(exclude_defaults=True)} if edits != Edits() else {}
        )

    def save(self, tables: Iterable["LoadedTable"], table: str | None) -> bool:
        """Add what is new. False if the file stays as it is."""
        if not (path := self.document.path):
            return False
        # Somebody may have edited it during a long load.
        if path.exists() and path.read_text(encoding="utf-8-sig") != self.document.text:
            self._read()
        if not record(self.document.root, self._key, self.domain, tables, table):
            return False
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
        write_whole(path, self.document.dumped())
        if mode is not None:
            path.chmod(mode)
        return True


def _fits(key: str, entry: TableEntry, source: Source) -> bool:
    if source.file is None:
        return key == source.name
    if entry.source:
        return f"{entry.source.file}/".startswith(f"{source.file}/")
    # The tables of a file's sheets and members are named for the file first.
    start = source_of(f"{source.file}/x").name[:-2] if is_archive(source.file) else source.name
    return key.startswith(start[:_UNCUT])


def current_registry(path: Path, domain: str) -> Registry:
    """It is read again only once it has changed."""
    states = ((file, file.stat()) for file in registry_files(path))
    return _as_of(path, domain, tuple((file, one.st_size, one.st_ctime_ns) for file, one in states))


@lru_cache(maxsize=32)
def _as_of(path: Path, domain: str, state: object) -> Registry:
    return Registry(path, domain)

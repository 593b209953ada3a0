"""Narrows a scan to the paths that change events named, for folders that are slow to scan."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from forebay.archives.names import uncompressed
from forebay.companions import LOGS, CompanionRules
from forebay_watcher.scan import Listed


class _Named(NamedTuple):
    name: str
    path: str
    status: os.stat_result

    def is_dir(self, *, follow_symlinks: bool) -> bool:
        return stat.S_ISDIR(self.status.st_mode)

    def stat(self, *, follow_symlinks: bool) -> os.stat_result:
        return self.status


class Glance:
    """Stands in for `os.scandir`, and lists only what leads to a change."""

    def __init__(self, changed: Collection[str], rules: CompanionRules) -> None:
        self._rules = rules
        self._names: dict[Path, set[str]] = defaultdict(set)
        # Any file beside a companion may be the one that it belongs to.
        self._whole = {
            path.parent if rules.owners_of(path.name) else path for path in map(Path, changed)
        }
        for path in self._whole:
            for step in (path, *path.parents):
                self._names[step.parent].add(step.name)

    def __call__(self, directory: str) -> Iterable[Listed]:
        path = Path(directory)
        if not self._whole.isdisjoint((path, *path.parents)):
            return os.scandir(directory)
        names = self._names[path] - {""}
        names |= {uncompressed(name) + end for name in names for end in LOGS}
        if wanted := {one for name in names for one in self._rules.declared_for(name)}:
            # Their case may differ, so they cannot be asked for by name.
            return [
                one for one in os.scandir(path) if one.name in names or one.name.lower() in wanted
            ]
        return [
            _Named(name, str(path / name), status)
            for name in names
            if (status := _status_of(path / name))
        ]


def _status_of(path: Path) -> os.stat_result | None:
    try:
        return path.lstat()
    except OSError:
        return None  # It has gone, or the next whole scan will tell what is wrong.

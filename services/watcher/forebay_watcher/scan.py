"""Lists the files of a folder. The scan is the truth; change events only make it come sooner."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

from forebay.archives.names import is_documentation, may_hold
from forebay.companions import CompanionRules
from forebay.folders import Folder
from forebay.jobs import printable
from forebay.ledger.entry import as_origin
from forebay.name_patterns import IGNORED, matcher
from forebay.settings import Settings


class Listed(Protocol):
    """As much of `os.DirEntry` as a scan uses."""

    @property
    def name(self) -> str: ...
    @property
    def path(self) -> str: ...
    def is_dir(self, *, follow_symlinks: bool) -> bool: ...
    def stat(self, *, follow_symlinks: bool) -> os.stat_result: ...


class Found(NamedTuple):
    path: str
    relative: str
    folder: Folder
    status: os.stat_result
    companions: tuple["Found", ...] = ()

    @property
    def name(self) -> str:
        return self.relative.rpartition("/")[2]

    @property
    def origin(self) -> str:
        return as_origin(self.path)

    @property
    def signature(self) -> str:
        """Of the file, then of each companion, with slashes between."""
        companions = (f"/{printable(one.name)} {one.signature}" for one in self.companions)
        return signature_of(self.status) + "".join(companions)

    @property
    def companion_signatures(self) -> dict[str, str]:
        return {one.origin: one.signature for one in self.companions}

    def was_taken_as(self, signature: str) -> bool:
        """A companion that has gone since makes no new version: the job still has it."""
        own = self.signature
        return own == signature or set(own.split("/")) <= set(signature.split("/"))

    @property
    def order(self) -> tuple[int, str]:
        return self.status.st_mtime_ns, self.path


def signature_of(status: os.stat_result) -> str:
    # The change time catches a rewrite that keeps the size and puts back the modification time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def own_paths(settings: Settings) -> set[str]:
    """What Forebay itself writes. A watched folder may well contain it."""
    paths = [settings.blobs, settings.scratch, settings.reports, settings.home / "forebay.toml"]
    paths += [path for one in settings.folders for path in (one.backup, one.failed) if path]
    database = Path(settings.db).expanduser().resolve()
    return {*map(str, paths), *(f"{database}{end}" for end in ("", "-wal", "-shm", "-locks"))}


def scan(
    folder: Folder,
    skipped: Collection[str],
    on_error: Callable[[OSError], None],
    rules: CompanionRules,
    on_ignored: Callable[[str], None] = lambda relative: None,
    on_documentation: Callable[[str], None] = lambda relative: None,
    listing: Callable[[str], Iterable[Listed]] = os.scandir,
) -> Iterator[Found]:
    """Every file at any depth, with its companions. Links are listed, not followed."""
    included = matcher(folder.include or ["*"])
    excluded = matcher([*IGNORED, *folder.exclude])
    waiting = [(str(folder.path), "")]
    while waiting:
        directory, prefix = waiting.pop()
        try:
            entries = list(listing(directory))
        except OSError as problem:
            if not (prefix and isinstance(problem, FileNotFoundError)):
                on_error(problem)
            continue
        files: dict[str, Listed] = {}
        for entry in entries:
            relative = prefix + entry.name
            if entry.path in skipped:
                continue
            if excluded(relative):
                on_ignored(relative)
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append((entry.path, f"{relative}/"))
                else:
                    files[entry.name] = entry
            except OSError as problem:
                on_error(problem)
        wanted = [name for name in files if may_hold(prefix + name, included)]
        if folder.registry:
            for name in filter(is_documentation, wanted):
                on_documentation(prefix + name)
            wanted = [name for name in wanted if not is_documentation(name)]
        for name, companions in rules.grouped(wanted, files).items():
            try:
                yield _found(files[name], prefix, folder, [files[one] for one in companions])
            except FileNotFoundError:
                continue
            except OSError as problem:
                on_error(problem)


def named_files(paths: Iterable[Path], rules: CompanionRules) -> Iterator[Found]:
    """Files that a person named, with the companions beside them. Only these may be links."""

    @cache
    def siblings(directory: Path) -> dict[str, list[os.DirEntry[str]]]:
        by_name = defaultdict(list)
        for entry in os.scandir(directory):
            if not entry.is_dir(follow_symlinks=False):
                by_name[entry.name.lower()].append(entry)
        return by_name

    for path in paths:
        real = path.resolve()
        folder = Folder(name="import", path=real.parent)
        companions = tuple(
            _found(entry, "", folder)
            for wanted in rules.wanted_by(path.name)
            for entry in siblings(path.parent.resolve()).get(wanted, ())
        )
        yield Found(str(real), path.name, folder, path.stat(), companions)


def named_file(path: Path, rules: CompanionRules) -> Found:
    return next(named_files([path], rules))


def _found(entry: Listed, prefix: str, folder: Folder, beside: Iterable[Listed] = ()) -> Found:
    companions = tuple(_found(one, prefix, folder) for one in beside)
    status = entry.stat(follow_symlinks=False)
    return Found(entry.path, prefix + entry.name, folder, status, companions)

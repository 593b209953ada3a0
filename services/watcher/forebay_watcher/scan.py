"""Lists the files of a folder. The scan is the truth; change events only make it come sooner."""

import fnmatch
import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from forebay.jobs import printable
from forebay.settings import Folder, Settings

# PostgreSQL cannot index much longer text.
MAX_ORIGIN_LENGTH = 500

# What editors, browsers, copying programs and file managers leave about.
_IGNORED = (
    *(".*", "~$*", "*~", "*.tmp", "*.swp", "*.lock", "*.lck"),
    *("*.part", "*.partial", "*.filepart", "*.crdownload"),
    *("thumbs.db", "desktop.ini", "lost+found"),
)


class Found(NamedTuple):
    path: str
    relative: str
    folder: Folder
    status: os.stat_result

    @property
    def origin(self) -> str:
        origin = printable(self.path)
        if len(origin) > MAX_ORIGIN_LENGTH:
            return f"{origin[:MAX_ORIGIN_LENGTH]}#{hashlib.sha256(origin.encode()).hexdigest()}"
        return origin

    @property
    def signature(self) -> str:
        return signature_of(self.status)

    @property
    def order(self) -> tuple[int, str]:
        return self.status.st_mtime_ns, self.path


def signature_of(status: os.stat_result) -> str:
    # The change time catches a rewrite that keeps the size and puts back the modification time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def own_paths(settings: Settings) -> set[str]:
    """What Forebay itself writes. A watched folder may well contain it."""
    paths = [settings.blobs, settings.reports, settings.home / "forebay.toml"]
    paths += [path for one in settings.folders for path in (one.backup, one.failed) if path]
    database = Path(settings.db).expanduser().resolve()
    return {*map(str, paths), *(f"{database}{end}" for end in ("", "-wal", "-shm", "-locks"))}


def scan(
    folder: Folder, skipped: Collection[str], on_error: Callable[[OSError], None]
) -> Iterator[Found]:
    """Every file at any depth. Links are listed, not followed."""
    included = _matcher(folder.include or ["*"])
    excluded = _matcher([*_IGNORED, *folder.exclude])
    waiting = [(str(folder.path), "")]
    while waiting:
        directory, prefix = waiting.pop()
        try:
            entries = list(os.scandir(directory))
        except OSError as problem:
            if not (prefix and isinstance(problem, FileNotFoundError)):
                on_error(problem)
            continue
        for entry in entries:
            relative = prefix + entry.name
            if entry.path in skipped or excluded(entry.name, relative):
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append((entry.path, f"{relative}/"))
                elif included(entry.name, relative):
                    yield Found(entry.path, relative, folder, entry.stat(follow_symlinks=False))
            except FileNotFoundError:
                continue
            except OSError as problem:
                on_error(problem)


def _matcher(patterns: Sequence[str]) -> Callable[[str, str], bool]:
    """A pattern with a slash is for the path within the folder, and any other for the name."""

    def compiled(some: list[str]) -> re.Pattern[str]:
        return re.compile("|".join(map(fnmatch.translate, some)) or "(?!)", re.IGNORECASE)

    patterns = [pattern.removeprefix("**/").rstrip("/") for pattern in patterns]
    names = compiled([pattern for pattern in patterns if "/" not in pattern])
    paths = [pattern.removeprefix("/") for pattern in patterns if "/" in pattern]
    # `a/**/b` is commonly expected to match `a/b` too.
    in_folder = compiled(paths + [pattern.replace("/**/", "/") for pattern in paths])
    return lambda name, relative: bool(names.match(name) or in_folder.match(relative))

"""The limits of a listing, and the names that it may hold."""

import re
import time
from collections.abc import Callable

from forebay.archives.names import may_hold
from forebay.fetching.model import Source
from forebay.name_patterns import matcher
from forebay_watcher.remotes.remote import FetchError
from forebay_watcher.remotes.transfer import too_long

MAX_ENTRIES = 500_000
MAX_PATH_CHARACTERS = 4096

_UNSAFE = re.compile(r"\.{0,2}|.*[/\\\x00-\x1f].*", re.DOTALL)


class Listing:
    def __init__(self, source: Source, on_error: Callable[[str], None]) -> None:
        self._time_limit = source.time_limit
        self._deadline = time.monotonic() + source.time_limit.total_seconds()
        self._included = matcher(source.include or ["*"])
        self._on_error = on_error
        self._entries = 0

    def count(self, entries: int = 1) -> None:
        self._entries += entries
        if self._entries > MAX_ENTRIES:
            raise FetchError(
                f"The folder lists more than {MAX_ENTRIES:,} names. Give a subfolder as the url."
            )
        if time.monotonic() > self._deadline:
            raise too_long(self._time_limit)

    def pass_over(self, path: str, reason: str, *, is_folder: bool = False) -> None:
        """Nothing is said of a file that was not asked for."""
        if is_folder or may_hold(path, self._included):
            self._on_error(f"{path[:200]!r} {reason}")

    def accepts(self, path: str, names: list[str], *, is_folder: bool = False) -> bool:
        """`names` are those parts of the path that have not been checked yet."""
        if len(path) <= MAX_PATH_CHARACTERS and not any(map(_UNSAFE.fullmatch, names)):
            return True
        self.pass_over(path, "is no plain name. Rename or exclude it.", is_folder=is_folder)
        return False

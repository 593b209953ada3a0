"""Which members become jobs, and why the others do not."""

import contextlib
import itertools
import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from forebay.archives.names import is_about_data, is_archive, is_documentation, plain_path
from forebay.companions import CompanionRules
from forebay.errors import FileError
from forebay.folders import DEFAULT_INI
from forebay.name_patterns import IGNORED, matcher
from forebay.tables.patterns import matches
from forebay_parser.archives.request import UnpackRequest


class Choice:
    """`archives` are the paths of those that hold a member. To choose one is to choose it all."""

    def __init__(self, request: UnpackRequest) -> None:
        self._request = request
        self.rules = CompanionRules(request.companion_rules)
        self._hiding = {
            "a hidden or temporary file": matcher(IGNORED),
            "a connection file": matcher([DEFAULT_INI]),
            "left out by exclude": matcher(request.exclude),
        }
        patterns = json.loads(request.settings.get("pattern", "[]"))
        self._choosing: dict[str, Callable[[str], bool]] = {
            "left out by include": matcher(request.include or ["*"]),
            "left out by pattern": partial(matches, patterns=patterns),
        }

    def why_not_unpacked(self, file: str, archives: Sequence[str]) -> str | None:
        inner = file.removeprefix(f"{archives[0]}/").split("/")
        paths = list(itertools.accumulate(inner, "{}/{}".format, initial=archives[0]))[1:]
        for reason, hides in self._hiding.items():
            if any(map(hides, paths)):
                return reason
        if is_archive(file) or self.rules.owners_of(inner[-1]):
            return None
        return self.why_not_wanted(file, archives)

    def why_not_wanted(self, file: str, archives: Sequence[str]) -> str | None:
        if is_about_data(file):
            return "documentation or metadata"
        spellings = (file, plain_path(file), file.removeprefix(f"{archives[0]}/"), *archives)
        for reason, chooses in self._choosing.items():
            if not any(map(chooses, spellings)):
                return reason
        return None

    def why_no_data(self, file: str, path: Path | None) -> str | None:
        """For a file that is seldom data, unless an importer knows better."""
        is_lone = bool(self.rules.owners_of(file.rpartition("/")[2]))
        if not (is_lone or is_documentation(file)) or (path and self._is_claimed(file, path)):
            return None
        return "a companion without its file" if is_lone else "documentation or metadata"

    def _is_claimed(self, file: str, path: Path) -> bool:
        settings = self._request.settings
        if "domain" in settings:
            return False
        from forebay.sdk import InputFile
        from forebay_parser.matching import importers_for

        # A format that is set would take any file, without looking at it.
        unforced = {key: value for key, value in settings.items() if key != "format"}
        request = self._request.model_copy(update={"settings": unforced})
        with contextlib.suppress(FileError):
            importers = importers_for(InputFile(path, file, unforced), request)
            return any(not importer.fallback for importer in importers)
        return False

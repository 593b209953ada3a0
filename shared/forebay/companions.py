"""Companions: files that are read with another, such as a grid's `.prj`. Only names decide."""

import fnmatch
import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath

from forebay.archives.names import uncompressed
from forebay.errors import SetupError, UsageError
from forebay.plugins import Source, sources_in

#: The rule of an error, and the key of a question, about a companion that has not come.
AWAITED = "companion"
RELOAD_SECONDS = 60

Declared = Mapping[str, Collection[str]]

# Here and not on the importers, since the services that take files in do not load those.
BUILT_IN: Declared = {
    "*.xml": [".bin"],
    **{pattern: [".prj"] for pattern in ("*.asc", "*.agr", "*.grd", "*.txt")},
}
#: A SQLite file may be called anything, so these follow any name. They are no rule of a pattern,
#: as those cost more for each file of a scan.
LOGS = ("-wal", "-shm", "-journal")


def companion_name(file: str, wanted: str) -> str:
    """`.prj` follows the file's stem, and `-wal` its name. Anything else is a whole name."""
    if wanted.startswith("-"):
        return PurePosixPath(file).name + wanted
    return PurePosixPath(file).stem + wanted if wanted.startswith(".") else wanted


class CompanionRules:
    """Each declaration maps a pattern for a file's name to its companions' suffixes or names."""

    def __init__(self, plugged_in: Iterable[Declared] = ()) -> None:
        self.plugged_in = [{key: list(one[key]) for key in one} for one in plugged_in]
        self._rules = [
            (pattern.lower(), wanted.lower())
            for declared in (BUILT_IN, *self.plugged_in)
            for pattern, some in declared.items()
            for wanted in some
        ]
        patterns = {fnmatch.translate(pattern) for pattern, _ in self._rules}
        self._may_have_any = re.compile("|".join(patterns)).match

    def wanted_by(self, name: str) -> list[str]:
        """The names, in lower case, that the file's companions would have."""
        name = uncompressed(name.lower())
        return [*self.declared_for(name), *(name + end for end in LOGS)]

    def declared_for(self, name: str) -> list[str]:
        """As `wanted_by`, without the logs."""
        name = uncompressed(name.lower())
        if not self._may_have_any(name):
            return []
        rules = (wanted for pattern, wanted in self._rules if fnmatch.fnmatchcase(name, pattern))
        return sorted({companion_name(name, wanted) for wanted in rules} - {name})

    def owners_of(self, name: str) -> list[str]:
        """The patterns of files that this one could be a companion of."""
        name = name.lower()
        if name.endswith(LOGS):
            return ["SQLite"]
        return [
            pattern
            for pattern, wanted in self._rules
            if (name.endswith(wanted) if wanted.startswith((".", "-")) else name == wanted)
        ]

    def is_shared(self, name: str) -> bool:
        """Whether it is named outright, and so serves any number of files."""
        return any(wanted == name.lower() for _, wanted in self._rules)

    def grouped(self, files: Iterable[str], siblings: Iterable[str]) -> dict[str, list[str]]:
        """Each of `files` with its companions among `siblings`, less those that are one."""
        by_name = defaultdict(list)
        for name in siblings:
            by_name[name.lower()].append(name)
        wanted_by = (
            self.wanted_by if any(one.endswith(LOGS) for one in by_name) else self.declared_for
        )
        groups = {
            name: sorted(one for wanted in wanted_by(name) for one in by_name.get(wanted, ()))
            for name in files
        }
        # One that has companions of its own stays a job, or two that name each other would vanish.
        attached = {one for companions in groups.values() for one in companions}
        return {name: own for name, own in groups.items() if own or name not in attached}


def companion_rules(plugins: Sequence[Path]) -> CompanionRules:
    """It may wait for the plug-ins to load, so a service calls it in a thread."""
    try:
        return _rules_of(tuple(plugins), sources_in(plugins), time.monotonic() // RELOAD_SECONDS)
    except SetupError:
        return CompanionRules()


@lru_cache(maxsize=1)
def _rules_of(
    plugins: tuple[Path, ...], state: tuple[Source, ...], period: float
) -> CompanionRules:
    """Broken plug-ins fail each job with their own message, and are not loaded for every scan."""
    from forebay.processes.plugin_catalogue import catalogue_of

    try:
        return CompanionRules(catalogue_of(plugins).companions)
    except UsageError:
        return CompanionRules()

"""Which files `load` takes, and why it leaves each of the others."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from forebay.archives.names import is_archive, is_documentation, may_hold
from forebay.companions import CompanionRules
from forebay.folders import DEFAULT_INI
from forebay.settings import Settings
from forebay.tables.patterns import matches
from forebay.tables.registry_files import registry_files
from forebay_cli.work.ingest import files_in
from forebay_watcher.scan import Found


@dataclass
class Listing:
    files: list[Found] = field(default_factory=list)
    #: The reason, by the path as the user would write it.
    skipped: dict[Path, str] = field(default_factory=dict)
    patterns: Sequence[str] = ()


def table_files(
    paths: list[Path], patterns: Sequence[str], registry: Path, settings: Settings
) -> Listing:
    listing = Listing()
    private = {
        Path(settings.db).expanduser().resolve(): "the database, or its connection file",
        **{path.resolve(): "the registry" for path in registry_files(registry)},
    }
    candidates: dict[str, tuple[Found, Path | None]] = {}
    for path in paths:
        ignored: list[str] = []
        files = files_in([path], settings, CompanionRules([]), ignored.append)
        listing.skipped |= {path / name: "hidden or temporary" for name in ignored}
        root = path.resolve()
        own = _home_within(root, settings)
        listing.skipped |= {path / one.relative_to(root): "Forebay's home" for one in own}
        for found in sorted(files, key=lambda found: found.relative):
            real, shown = Path(found.path), path / found.relative if path.is_dir() else None
            if any(map(real.is_relative_to, own)):
                continue
            if real in private or found.name.lower() == DEFAULT_INI:
                listing.skipped[shown or path] = private.get(real, "a connection file")
            elif shown and is_documentation(found.relative):
                listing.skipped[shown] = "a document or picture"
            else:
                candidates.setdefault(found.path, (found, shown))
    listing.patterns = _unexpanded(patterns, [found.relative for found, _ in candidates.values()])
    is_wanted = partial(matches, patterns=listing.patterns)
    for found, shown in candidates.values():
        if shown and not may_hold(found.relative, is_wanted):
            listing.skipped[shown] = "does not match --pattern"
        else:
            listing.files.append(found)
    return listing


def told_apart(files: list[Found]) -> list[Found]:
    """Namesakes get as much of their directories as differs, so none seems another's moved copy."""
    paths = defaultdict(list)
    for found in files:
        paths[found.relative].append(found.path)
    roots = {name: os.path.commonpath(some) for name, some in paths.items() if len(some) > 1}
    return [
        found._replace(relative=os.path.relpath(found.path, roots[found.relative]))
        if found.relative in roots
        else found
        for found in files
    ]


def _home_within(directory: Path, settings: Settings) -> list[Path]:
    own = [settings.home]
    if directory == settings.home:
        own = [settings.registry, settings.formats, *settings.plugin_folders]
    return [path for path in own if path.is_relative_to(directory) and path.exists()]


def _unexpanded(patterns: Sequence[str], names: list[str]) -> Sequence[str]:
    """Undoes what a shell makes of an unquoted `*.csv`: the names of the files where it stands."""
    kept = list(patterns)
    for wildcard in sorted({f"*{Path(one).suffix}" for one in patterns} - {"*", *patterns}):
        if not wildcard[2:].isalnum():
            continue
        here = [path.name for path in Path().glob(wildcard) if not path.name.startswith(".")]
        # A single name that can match is more likely meant as it is.
        is_meant = len(here) == 1 and any(matches(one, here) or is_archive(one) for one in names)
        if here and set(here) <= set(patterns) and not is_meant:
            kept = [*(one for one in kept if one not in here), wildcard]
    return kept

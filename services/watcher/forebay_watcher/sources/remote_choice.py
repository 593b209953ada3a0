"""Which files of a remote become jobs, and what each is known by."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from forebay.archives.names import is_documentation, may_hold
from forebay.companions import CompanionRules
from forebay.fetching.model import Source
from forebay.ledger.entry import as_origin
from forebay.name_patterns import IGNORED, matcher
from forebay_watcher.remotes.remote import Remote, RemoteFile
from forebay_watcher.sources.digest import digest_of

#: A file, then its companions.
Group = list[RemoteFile]


@dataclass
class Choice:
    #: Oldest first.
    groups: list[Group] = field(default_factory=list)
    documentation: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def choose(source: Source, remote: Remote, rules: CompanionRules) -> Choice:
    choice = Choice()
    excluded, included = matcher([*IGNORED, *source.exclude]), matcher(source.include or ["*"])
    files = list(remote.files(excluded, choice.errors.append))
    if source.is_address:
        return Choice([files])
    directories: dict[str, dict[str, RemoteFile]] = defaultdict(dict)
    for file in files:
        directory, _, name = file.path.rpartition("/")
        directories[directory][name] = file
    for directory, beside in directories.items():
        if _lies_in(directory, excluded):
            continue
        beside = {name: file for name, file in beside.items() if not excluded(file.path)}
        wanted = [name for name, file in beside.items() if may_hold(file.path, included)]
        if source.registry:
            choice.documentation += [beside[name].path for name in filter(is_documentation, wanted)]
            wanted = [name for name in wanted if not is_documentation(name)]
        for name, companions in rules.grouped(wanted, beside).items():
            choice.groups.append([beside[one] for one in (name, *companions)])
    choice.groups.sort(key=lambda group: (group[0].modified, group[0].path))
    return choice


def origin_of(source: Source, file: RemoteFile) -> str:
    """Its URL, with a digest in place of what tells it from others but may not be shown."""
    secret = source.secret_parameters()
    apart: list[object] = [pair for pair in source.parameters() if pair not in secret]
    # What an address holds may depend on who asks. A new password still leaves it the same file.
    has_login = source.username or "@" in (source.url or "").split("/")[2]
    if secret or has_login or source.headers or source.header_variables or source.endpoint:
        apart.append(source.name)
    url = source.address
    if not source.is_address:
        url = f"{url.rstrip('/')}/{file.path}"
    elif file.path in source.companions:
        url = f"{url.rpartition('/')[0]}/{file.path}"
    return as_origin(f"{url}#{digest_of(apart)}" if apart else url)


def _lies_in(directory: str, excluded: Callable[[str], bool]) -> bool:
    path = PurePosixPath(directory)
    return any(excluded(str(one)) for one in (path, *path.parents) if one.name)

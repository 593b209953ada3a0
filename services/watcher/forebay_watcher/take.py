"""Takes the snapshots of files on disk."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from forebay.blobs import Blobs, Snapshot
from forebay.groups import MAX_JOBS
from forebay.ledger.arrival import Refusal, too_large
from forebay.runtime import is_outage
from forebay.settings import Settings
from forebay_watcher.scan import Found

File = TypeVar("File")

GROUP_BYTES = 4 << 20
TAIL_BYTES = 1024
BINARY_SETTLE_FACTOR = 8


def in_groups(files: Iterable[File], found_of: Callable[[File], Found]) -> Iterator[list[File]]:
    """To be taken and recorded together. No file waits while much is copied for others."""
    group: list[File] = []
    size = 0
    for file in files:
        found = found_of(file)
        own = sum(one.status.st_size for one in (found, *found.companions))
        if group and (len(group) == MAX_JOBS or size + own >= GROUP_BYTES):
            yield group
            group, size = [], 0
        group.append(file)
        size += own
    if group:
        yield group


def take(found: Found, blobs: Blobs, max_bytes: int) -> Snapshot | Refusal:
    """Check `is_unchanged` afterwards, since the file may have been written to meanwhile."""
    with contextlib.ExitStack() as unless_whole:
        own = _take_one(found, blobs, max_bytes)
        if isinstance(own, Refusal):
            return own
        unless_whole.callback(blobs.discard, own)
        companions = {}
        for companion in found.companions:
            taken = _take_one(companion, blobs, max_bytes)
            if isinstance(taken, Refusal):
                return Refusal(taken.rule, f"{companion.name}: {taken.message}", own.size)
            unless_whole.callback(blobs.discard, taken)
            companions[companion.name] = taken
        unless_whole.pop_all()
    return replace(own, companions=companions)


def _take_one(found: Found, blobs: Blobs, max_bytes: int) -> Snapshot | Refusal:
    size = found.status.st_size
    if stat.S_ISLNK(found.status.st_mode):
        # It could lead anywhere that Forebay may read but whoever dropped it may not.
        return Refusal("unreadable", "This is a link. Put the file itself in the folder.")
    if not stat.S_ISREG(found.status.st_mode):
        return Refusal("unreadable", "This is a pipe, socket or device, not a file.")
    if size > max_bytes:
        return too_large(size, max_bytes)
    try:
        with open(found.path, "rb", opener=_plain_file) as file:
            return blobs.snapshot(file)
    except OSError as problem:
        if is_outage(problem) or not _is_about(found, problem):
            raise
        return Refusal("unreadable", f"The file cannot be read: {problem.strerror}.", size)


def as_it_is_now(found: Found) -> Found | None:
    """None if the file has gone. Companions that have gone are left out."""
    try:
        status = os.lstat(found.path)
    except OSError:
        return None
    companions = tuple(filter(None, map(as_it_is_now, found.companions)))
    return found._replace(status=status, companions=companions)


def is_unchanged(found: Found) -> bool:
    now = as_it_is_now(found)
    return now is not None and now.signature == found.signature


def seconds_to_wait(found: Found, settings: Settings) -> float:
    """How long ago a file must have been written last, judged by how it ends."""
    # Companions commonly end in mid-line, and if one does go on, the job gets a new version.
    waits = [min(_wait_for(one, settings), _binary_wait(settings)) for one in found.companions]
    return max([_wait_for(found, settings), *waits])


def _binary_wait(settings: Settings) -> float:
    return min(BINARY_SETTLE_FACTOR * settings.settle_seconds, settings.patience_seconds)


def _wait_for(found: Found, settings: Settings) -> float:
    if not stat.S_ISREG(found.status.st_mode):
        return settings.settle_seconds
    try:
        with open(found.path, "rb", opener=_plain_file) as file:
            file.seek(max(0, found.status.st_size - TAIL_BYTES))
            tail = file.read(TAIL_BYTES)
    except OSError:
        return settings.patience_seconds
    if b"\0" in tail:
        # Nothing shows whether a binary file is whole, and a part of one is of no use.
        return _binary_wait(settings)
    return settings.settle_seconds if tail.endswith((b"\n", b"\r")) else settings.patience_seconds


def _plain_file(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def _is_about(found: Found, problem: OSError) -> bool:
    return problem.filename in (None, found.path)

"""Takes the snapshot of a file on disk."""

import os
import stat

from forebay.blobs import Blobs, Snapshot
from forebay.ledger.intake import Refusal, too_large
from forebay.runtime import is_outage
from forebay.settings import Settings
from forebay_watcher.scan import Found, signature_of

TAIL_BYTES = 1024
BINARY_SETTLE_FACTOR = 8


def take(found: Found, blobs: Blobs, max_bytes: int) -> Snapshot | Refusal:
    """Check `is_unchanged` afterwards, since the file may have been written to meanwhile."""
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


def is_unchanged(found: Found) -> bool:
    try:
        return signature_of(os.lstat(found.path)) == found.signature
    except OSError:
        return False


def seconds_to_wait(found: Found, settings: Settings) -> float:
    """How long ago a file must have been written last, judged by how it ends."""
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
        return min(BINARY_SETTLE_FACTOR * settings.settle_seconds, settings.patience_seconds)
    return settings.settle_seconds if tail.endswith((b"\n", b"\r")) else settings.patience_seconds


def _plain_file(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def _is_about(found: Found, problem: OSError) -> bool:
    return problem.filename in (None, found.path)

"""Takes the snapshot of a file on disk."""

import os
import stat

from forebay.blobs import Blobs, Snapshot
from forebay.ledger.intake import Refusal, too_large
from forebay.runtime import is_outage
from forebay_watcher.scan import Found, signature_of

TAIL_BYTES = 1024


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


def looks_unfinished(found: Found) -> bool:
    """Empty, or text that ends in mid-line."""
    if not stat.S_ISREG(found.status.st_mode):
        return False
    try:
        with open(found.path, "rb", opener=_plain_file) as file:
            file.seek(max(0, found.status.st_size - TAIL_BYTES))
            tail = file.read(TAIL_BYTES)
    except OSError:
        return True
    return b"\0" not in tail and not tail.endswith((b"\n", b"\r"))


def _plain_file(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def _is_about(found: Found, problem: OSError) -> bool:
    return problem.filename in (None, found.path)

"""One file from any remote: whole or not at all, within limits, and with a few tries."""

import hashlib
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import BinaryIO, TypeVar

from pydantic import BaseModel

from forebay.blobs import blocks_of
from forebay.drafts import draft_of
from forebay.fetching.model import Source
from forebay_watcher.remotes.remote import (
    FetchError,
    FileFetchError,
    PassingError,
    Remote,
    RemoteFile,
)

Result = TypeVar("Result")

RETRY_PAUSES = (0.25, 1.0)
#: How often, at most, to ask again for a file whose end cannot be told from a cut.
CONFIRMATIONS = 3
#: Fewer than this within one `timeout` is a trickle.
FEWEST_BYTES = 1024


class Seen(BaseModel):
    """What a download found, by which the next one tells a change."""

    stamp: str | None
    sha256: str
    size: int
    name: str | None = None


@dataclass(frozen=True)
class Transfer:
    source: Source
    remote: Remote
    max_bytes: int
    #: Called whenever bytes arrive.
    on_life: Callable[[], None] = lambda: None
    stopped: threading.Event = field(default_factory=threading.Event)

    def retried(self, step: Callable[[], Result]) -> Result:
        for pause in RETRY_PAUSES:
            try:
                return step()
            except PassingError:
                if self.stopped.wait(pause):
                    raise
                self.on_life()
        return step()

    def download(self, file: RemoteFile, stamp: str | None, path: Path) -> Seen | None:
        """Makes `path`, unless it raises or returns None, which means that `stamp` still holds."""
        if stamp is not None and stamp == file.stamp:
            return None
        if (file.size or 0) > self.max_bytes:
            raise _too_large(self.max_bytes)
        seen = None
        try:
            seen = self.retried(lambda: self._try(file, stamp, path))
        finally:
            if seen is None:
                path.unlink(missing_ok=True)
        return seen

    def _try(self, file: RemoteFile, stamp: str | None, path: Path) -> Seen | None:
        seen, may_be_cut = self._copy(file, stamp, path)
        return self._confirmed(file, seen, path) if seen and may_be_cut else seen

    def _confirmed(self, file: RemoteFile, longest: Seen, path: Path) -> Seen:
        """The longest of several answers, since a connection hardly breaks twice at one place."""
        is_made_afresh = False
        for _ in range(CONFIRMATIONS):
            with draft_of(path) as draft:
                other, may_be_cut = self._copy(file, None, draft)
                assert other
                if other.size == longest.size:
                    return longest
                is_made_afresh |= not _start_alike(path, draft)
                if other.size > longest.size or not may_be_cut:
                    draft.replace(path)
                    longest = other
                if not may_be_cut:
                    return longest
        # An answer that says when it was made, for one, need never have the same length twice.
        if is_made_afresh:
            return longest
        raise PassingError("The download broke off: each answer ended at another place.")

    def _copy(self, file: RemoteFile, stamp: str | None, path: Path) -> tuple[Seen | None, bool]:
        """Also returns whether it may be cut."""
        with path.open("wb") as copy:
            sink = _Sink(self, copy)
            if not (got := self.remote.download(file, stamp, sink.write)):
                return None, False
            copy.flush()
            os.fsync(copy.fileno())
        seen = Seen(stamp=got.stamp, sha256=sink.digest.hexdigest(), size=sink.size, name=got.name)
        return seen, got.may_be_cut


class _Sink:
    def __init__(self, transfer: Transfer, copy: BinaryIO) -> None:
        self._transfer = transfer
        self._copy = copy
        self.digest = hashlib.sha256()
        self.size = self._size_at_check = 0
        self._started = time.monotonic()
        self._checked: float | None = None

    def write(self, block: bytes) -> None:
        transfer, source, now = self._transfer, self._transfer.source, time.monotonic()
        self.size += len(block)
        if self.size > transfer.max_bytes:
            raise _too_large(transfer.max_bytes)
        if transfer.stopped.is_set():
            raise FetchError("The fetch was stopped.")
        if now - self._started > source.time_limit.total_seconds():
            raise too_long(source.time_limit)
        self._checked = self._checked or now
        if now - self._checked > source.timeout.total_seconds():
            if self.size - self._size_at_check < FEWEST_BYTES:
                raise FileFetchError(f"Under {FEWEST_BYTES:,} bytes came within the timeout.")
            self._checked, self._size_at_check = now, self.size
        self.digest.update(block)
        self._copy.write(block)
        transfer.on_life()


def _start_alike(one: Path, other: Path) -> bool:
    """Whether the longer starts with the shorter."""
    size = min(one.stat().st_size, other.stat().st_size)
    with one.open("rb") as first, other.open("rb") as second:
        return all(map(bytes.__eq__, blocks_of(first, size), blocks_of(second, size)))


def too_long(limit: timedelta) -> FetchError:
    return FetchError(f"It had not ended after {limit.total_seconds():g} s, the time_limit.")


def _too_large(limit: int) -> FileFetchError:
    return FileFetchError(f"It has more than {limit:,} bytes, which is max_file_bytes.")

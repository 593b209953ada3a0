"""A folder on an FTP or SFTP server, where a file shows while it is still being written."""

import posixpath
import time
from collections.abc import Callable, Iterator
from contextlib import closing

from forebay.fetching.model import Source
from forebay_watcher.remotes.folders.listing import Listing
from forebay_watcher.remotes.folders.server import Entry, Server
from forebay_watcher.remotes.remote import (
    Downloaded,
    FetchError,
    FileFetchError,
    PassingError,
    Remote,
    RemoteFile,
    UnfinishedError,
    Write,
)

MAX_DEPTH = 32
#: How wrong a server's clock may be. Many give their local time as if it were UTC.
CLOCK_DOUBT_SECONDS = 86400

#: In a stamp that is too young to trust, this is followed by when it was first listed.
_SINCE = " since "


class Tree(Remote):
    def __init__(self, source: Source, server: Server, patience: float) -> None:
        self._source = source
        self._server = server
        self._patience = patience
        self._folder = server.root
        self._listed: dict[str, Entry] = {}
        self._listed_at = 0.0

    def files(
        self, is_excluded: Callable[[str], bool], on_error: Callable[[str], None]
    ) -> list[RemoteFile]:
        try:
            root = self._server.root_entry()
            if root.kind == "folder":
                self._listed = dict(self._walk(root, is_excluded, Listing(self._source, on_error)))
            else:
                self._folder, name = posixpath.split(self._server.root)
                self._listed = {name: root}
        except FileFetchError as problem:
            raise FetchError(f"{self._server.root} cannot be read. {problem}") from None
        self._listed_at = time.time()
        return [
            RemoteFile(path, entry.stamp, entry.size, entry.modified or 0)
            for path, entry in self._listed.items()
        ]

    def download(self, file: RemoteFile, seen: str | None, write: Write) -> Downloaded:
        listed, path = self._listed[file.path], posixpath.join(self._folder, file.path)
        stamp, _, first_listed = (seen or "").partition(_SINCE)
        since = self._listed_at
        if first_listed and stamp == listed.stamp:
            since = min(since, float(first_listed))
        age = 0 if listed.modified is None else self._listed_at - listed.modified
        is_old = age > CLOCK_DOUBT_SECONDS + listed.resolution
        if not is_old:
            # Counted from the listing, so a fetch waits once for all its files.
            time.sleep(min(self._patience, max(0, since + self._patience - time.time())))
        # Once the stamp's own second or minute is over, any write gives another stamp.
        is_final = is_old or time.time() - since > listed.resolution
        self._copy(path, listed, write)
        if listed.modified is None:
            return Downloaded(None)
        return Downloaded(listed.stamp if is_final else f"{listed.stamp}{_SINCE}{since}")

    def close(self) -> None:
        self._server.close()

    def _copy(self, path: str, listed: Entry, write: Write) -> None:
        before, size = self._server.entry(path), 0
        if _differs(before, listed):
            raise UnfinishedError("It is still being written.")
        with closing(self._server.blocks(path)) as blocks:
            for block in blocks:
                size += len(block)
                write(block)
        if self._server.entry(path).stamp != before.stamp:
            raise UnfinishedError("It changed while it was read.")
        if listed.size not in (None, size):
            raise PassingError(f"The server sent {size:,} bytes of a file of {listed.size:,}.")

    def _walk(
        self, root: Entry, is_excluded: Callable[[str], bool], listing: Listing
    ) -> Iterator[tuple[str, Entry]]:
        waiting: list[tuple[str, tuple[str | None, ...]]] = [("", (root.identity,))]
        while waiting:
            folder, lineage = waiting.pop()
            if len(lineage) > MAX_DEPTH + 1:
                raise FetchError(
                    f"Folders nest over {MAX_DEPTH} deep. If it is a loop, exclude it: {folder}"
                )
            try:
                entries = self._entries(folder, listing)
            except FileFetchError as problem:
                if not folder:
                    raise
                listing.pass_over(folder, f"cannot be listed. {problem}", is_folder=True)
                continue
            for entry in entries:
                path = f"{folder}/{entry.name}" if folder else entry.name
                is_folder = entry.kind == "folder"
                if is_excluded(path) or not listing.accepts(
                    path, [entry.name], is_folder=is_folder
                ):
                    continue
                if entry.kind == "file":
                    yield path, entry
                elif not is_folder:
                    listing.pass_over(path, "is a link or no plain file. Exclude it.")
                elif entry.identity and entry.identity in lineage:
                    listing.pass_over(path, "leads to a folder above. Exclude it.", is_folder=True)
                else:
                    waiting.append((path, (*lineage, entry.identity)))

    def _entries(self, folder: str, listing: Listing) -> list[Entry]:
        found = []
        path = posixpath.join(self._folder, folder) if folder else self._folder
        with closing(self._server.entries(path)) as entries:
            for entry in entries:
                listing.count()
                if entry.name not in (".", ".."):
                    found.append(entry)
        return found


def _differs(now: Entry, listed: Entry) -> bool:
    """A server may say more, or less, of one file than its listing does."""
    if now.resolution == listed.resolution and now.modified is not None:
        return now.stamp != listed.stamp
    return None not in (now.size, listed.size) and now.size != listed.size

"""The blob store: snapshots of files, and the batches of jobs on their way."""

import contextlib
import fcntl
import hashlib
import os
import secrets
import shutil
import time
from collections.abc import AsyncIterator, Container, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Self

from forebay.drafts import write_whole
from forebay.private_folders import make_private

BLOCK_BYTES = 4 << 20
#: Stays in the processor's cache between being read, hashed and written.
HASHED_BYTES = 256 << 10
STALE_SECONDS = 24 * 3600

#: The file system serves flushes that wait together with one write to its journal.
_flushers = ThreadPoolExecutor(16)


@dataclass(frozen=True)
class Snapshot:
    """A private copy of a file, so that what is hashed is what is parsed."""

    name: str
    sha256: str
    size: int
    #: By their names. They are kept or discarded with it.
    companions: Mapping[str, "Snapshot"] = field(default_factory=dict)


def names_in(*snapshots: Snapshot) -> list[str]:
    return [one.name for own in snapshots for one in (own, *own.companions.values())]


class Blobs:
    """The store in a directory. `BucketBlobs` is the one on S3.

    Methods that are not async may wait for the network, unless they only give a path or work on
    a snapshot that is not kept yet. The paths of `file` and `batch` are good only within `at_hand`.
    """

    #: How long to leave between two looks for leftovers.
    tidy_seconds = 0.0

    def __init__(self, root: Path) -> None:
        self.root = root
        make_private(root)
        for part in ("incoming", "files", "batches", "pages"):
            (root / part).mkdir(exist_ok=True)

    @contextlib.asynccontextmanager
    async def at_hand(
        self, *, files: Iterable[str] = (), batches_of: str | None = None
    ) -> AsyncIterator[Self]:
        """The store, with these kept files and that job's batches on the local disk.

        A worker process reaches them as `Blobs(root)`.
        """
        yield self

    async def answers(self) -> bool:
        return True

    async def share_batches(self, job_id: str) -> None:
        """Let the next stage have the batches that were written within `at_hand`."""

    def snapshot(self, source: BinaryIO) -> Snapshot:
        """Then `keep` or `discard` it. One that is left is cleared away after a day."""
        name, digest = secrets.token_hex(8), hashlib.sha256()
        try:
            with self.incoming(name).open("xb") as copy:
                while block := source.read(HASHED_BYTES):
                    digest.update(block)
                    copy.write(block)
                if copy.tell() >= BLOCK_BYTES:
                    # `keep` would do it, but a large file may be copied while it settles.
                    os.fsync(copy.fileno())
                return Snapshot(name, digest.hexdigest(), copy.tell())
        except BaseException:
            self.incoming(name).unlink(missing_ok=True)
            raise

    def keep(self, *snapshots: Snapshot) -> None:
        """Safe to repeat."""
        names = names_in(*snapshots)
        self._move_in({name: self.incoming(name) for name in names if not self.file(name).exists()})
        self._sync_folders_of(names)

    def adopt(self, files: Mapping[str, Path]) -> None:
        """Keep files that lie elsewhere in the store, under these names."""
        self._move_in(files)
        self._sync_folders_of(files)

    def _move_in(self, files: Mapping[str, Path]) -> None:
        list(_flushers.map(_sync_or_remove, files.values()))
        for name, path in files.items():
            (kept := self.file(name)).parent.mkdir(exist_ok=True)
            path.replace(kept)

    def _sync_folders_of(self, names: Iterable[str]) -> None:
        folders = {self.file(name).parent for name in names}
        list(_flushers.map(sync, [*folders, self.root / "files"] if folders else []))

    def discard(self, snapshot: Snapshot) -> None:
        for name in names_in(snapshot):
            self.incoming(name).unlink(missing_ok=True)

    def file(self, name: str) -> Path:
        return self.root.joinpath("files", name[:2], name)

    def open_file(self, name: str) -> BinaryIO:
        return self.file(name).open("rb")

    def size_of(self, name: str) -> int:
        return self.file(name).stat().st_size

    def remove_file(self, name: str) -> None:
        self.file(name).unlink(missing_ok=True)

    def prefix_hashes(self, name: str, sizes: Iterable[int]) -> dict[int, str]:
        """The SHA-256 of the file's first bytes, for each of `sizes`, in one pass."""
        hashes, digest = {}, hashlib.sha256()
        with self.open_file(name) as file:
            for size in sorted(set(sizes)):
                for block in blocks_of(file, size):
                    digest.update(block)
                hashes[size] = digest.hexdigest()
        return hashes

    def copy_of_start(self, name: str, size: int) -> Path:
        """A file of a snapshot's first bytes, for the caller to remove."""
        copy = self.incoming(secrets.token_hex(8))
        with self.open_file(name) as file, copy.open("xb") as start:
            start.writelines(blocks_of(file, size))
        return copy

    def read_page(self, name: str) -> bytes | None:
        """Names are `JOB-DIGEST`."""
        with contextlib.suppress(FileNotFoundError):
            return (self.root / "pages" / name).read_bytes()
        return None

    def write_page(self, name: str, text: str) -> None:
        write_whole(self.root / "pages" / name, text)

    def remove_page(self, name: str) -> None:
        (self.root / "pages" / name).unlink(missing_ok=True)

    def remove_pages(self, job_ids: Container[str]) -> None:
        for path in (self.root / "pages").iterdir():
            if path.name.rpartition("-")[0] in job_ids:
                path.unlink(missing_ok=True)

    def batch(self, name: str) -> Path:
        """Names are `JOB/RANDOM`, so a worker that lost its claim overwrites nothing."""
        return self.root / "batches" / name

    def jobs_with_batches(self) -> list[str]:
        return [path.name for path in (self.root / "batches").iterdir()]

    def remove_batches(self, job_id: str) -> None:
        shutil.rmtree(self.batch(job_id), ignore_errors=True)

    def remove_stale(self) -> None:
        """Copies that a killed process left, and cached pages."""
        for path in (*(self.root / "incoming").iterdir(), *(self.root / "pages").iterdir()):
            with contextlib.suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > STALE_SECONDS:
                    path.unlink()

    def incoming(self, name: str) -> Path:
        return self.root / "incoming" / name

    @cached_property
    def site(self) -> str:
        """Tells this store from others, since several homes may share one database."""
        path = self.root / "site"
        with path.open("a") as marker:
            fcntl.flock(marker, fcntl.LOCK_EX)
            if not path.stat().st_size:
                print(secrets.token_hex(8), end="", file=marker, flush=True)
                sync(path)
            return path.read_text()


def blocks_of(file: BinaryIO, end: int) -> Iterator[bytes]:
    while block := file.read(min(HASHED_BYTES, end - file.tell())):
        yield block


def _sync_or_remove(copy: Path) -> None:
    """After a flush has failed, another may succeed although the bytes are lost."""
    try:
        sync(copy)
    except OSError:
        copy.unlink(missing_ok=True)
        raise


def sync(path: Path) -> None:
    """Make a file's bytes, or the names in a folder, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

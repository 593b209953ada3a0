"""Blobs in a bucket, laid out as in a directory. The local disk has only what is in hand."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import AsyncIterator, Callable, Container, Iterable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Self

from forebay.blobs import BLOCK_BYTES, STALE_SECONDS, Blobs, Snapshot, names_in
from forebay.bucket.objects import Objects
from forebay.bucket.workspace import Workspace
from forebay.errors import OutageError

TRANSFERS_AT_ONCE = 8


class BucketBlobs(Blobs):
    """`root` is local scratch space. An object's key is its path below that."""

    tidy_seconds = 300.0

    def __init__(self, root: Path, objects: Objects) -> None:
        super().__init__(root)
        self._objects = objects
        self._fetched: set[str] = set()
        self._is_abandoned = False
        self._asking: asyncio.Task[bool] | None = None

    @contextlib.asynccontextmanager
    async def at_hand(
        self, *, files: Iterable[str] = (), batches_of: str | None = None
    ) -> AsyncIterator[Self]:
        workspace = Workspace(self.root / "work")
        try:
            local = type(self)(workspace.path, self._objects)
            local.site = self.site
            try:
                await asyncio.to_thread(workspace.remove_abandoned)
                await asyncio.to_thread(local._fetch, files, batches_of)
                yield local
            finally:
                local._is_abandoned = True
        finally:
            await asyncio.to_thread(workspace.remove)

    async def answers(self) -> bool:
        """Callers share one request, or a server that hangs would take up every thread."""
        if self._asking is None or self._asking.done():
            self._asking = asyncio.create_task(asyncio.to_thread(self._has_site))
        return await asyncio.shield(self._asking)

    async def share_batches(self, job_id: str) -> None:
        written = {self._key(path) for path in self.batch(job_id).glob("*.arrow")}
        await asyncio.to_thread(_each, self._upload, written - self._fetched)

    def keep(self, *snapshots: Snapshot) -> None:
        def keep_one(name: str) -> None:
            if (copy := self.incoming(name)).exists():
                self._upload(self._file_key(name), copy)
                copy.unlink()
            else:
                self.size_of(name)  # An earlier try has kept it, or else this raises.

        _each(keep_one, names_in(*snapshots))
        # No sweep sees this machine's disk.
        super().remove_stale()

    def adopt(self, files: Mapping[str, Path]) -> None:
        _each(lambda name: self._upload(self._file_key(name), files[name]), files)

    def open_file(self, name: str) -> BinaryIO:
        return self._objects.open(self._file_key(name))

    def size_of(self, name: str) -> int:
        return self._objects.size(self._file_key(name))

    def remove_file(self, name: str) -> None:
        self._objects.remove(self._file_key(name))

    def read_page(self, name: str) -> bytes | None:
        with contextlib.suppress(FileNotFoundError):
            return self._objects.read(f"pages/{name}")
        return None

    def write_page(self, name: str, text: str) -> None:
        self._objects.write(f"pages/{name}", text.encode())

    def remove_page(self, name: str) -> None:
        self._objects.remove(f"pages/{name}")

    def remove_pages(self, job_ids: Container[str]) -> None:
        pages = self._keys("pages")
        jobs = {key: key.removeprefix("pages/").rpartition("-")[0] for key in pages}
        _each(self._objects.remove, [key for key in pages if jobs[key] in job_ids])

    def jobs_with_batches(self) -> list[str]:
        return list({key.split("/")[1] for key in self._keys("batches")})

    def remove_batches(self, job_id: str) -> None:
        _each(self._objects.remove, self._keys(f"batches/{job_id}"))

    def remove_stale(self) -> None:
        super().remove_stale()
        before, pages = time.time() - STALE_SECONDS, self._objects.under("pages")
        _each(self._objects.remove, [key for key, at in pages if at.timestamp() < before])

    @cached_property
    def site(self) -> str:
        """Of services that start together, the first to write decides, and all read that."""
        with contextlib.suppress(FileNotFoundError):
            return self._objects.read("site").decode()
        self._objects.write_if_absent("site", secrets.token_hex(8).encode())
        return self._objects.read("site").decode()

    def _has_site(self) -> bool:
        with contextlib.suppress(OutageError, FileNotFoundError):
            return self._objects.size("site") > 0
        return False

    def _key(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def _file_key(self, name: str) -> str:
        return self._key(self.file(name))

    def _keys(self, folder: str) -> list[str]:
        return [key for key, _ in self._objects.under(folder)]

    def _fetch(self, files: Iterable[str], batches_of: str | None) -> None:
        self._fetched = set(map(self._file_key, files))
        if batches_of:
            listed = self._keys(f"batches/{batches_of}")
            # A key in the bucket must not choose a path outside the workspace.
            self._fetched |= {key for key in listed if key.count("/") == 2 and key[-6:] == ".arrow"}
        _each(self._download, self._fetched)

    def _download(self, key: str) -> None:
        """One that is missing is missed where it is read, as in a directory."""
        self._stop_if_abandoned()
        (path := self.root / key).parent.mkdir(exist_ok=True)
        with (
            contextlib.suppress(FileNotFoundError),
            self._objects.open(key) as source,
            path.open("xb") as copy,
        ):
            while block := source.read(BLOCK_BYTES):
                self._stop_if_abandoned()
                copy.write(block)

    def _upload(self, key: str, path: Path | None = None) -> None:
        self._objects.upload(key, path or self.root / key, self._stop_if_abandoned)

    def _stop_if_abandoned(self) -> None:
        """So that a service that is told to stop need not wait for a large transfer."""
        if self._is_abandoned:
            raise CancelledError


def _each(work: Callable[[str], None], keys: Iterable[str]) -> None:
    with ThreadPoolExecutor(TRANSFERS_AT_ONCE) as threads:
        list(threads.map(work, keys))

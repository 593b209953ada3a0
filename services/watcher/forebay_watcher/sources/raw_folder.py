"""A source's `rawdir` between fetches. It keeps only files that a fetch has finished."""

import contextlib
import fcntl
import hashlib
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, TypeAdapter, ValidationError

from forebay.blobs import BLOCK_BYTES
from forebay.drafts import write_whole
from forebay_watcher.remotes.transfer import Seen


class Whole(BaseModel):
    #: Its size and time of change. If they differ now, it has been written since.
    status: tuple[int, int]
    sha256: str
    retrieved_at: datetime
    #: Of a download: what it found, and a digest of what was asked.
    seen: Seen | None = None
    asked: str | None = None


_NOTES = TypeAdapter(dict[str, Whole])


class RawFolder:
    def __init__(self, path: Path, show_life: Callable[[], None]) -> None:
        self.path = path
        self._show_life = show_life
        self._notes = path.with_name("whole.json")
        self.whole: dict[str, Whole] = {}

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        with self.path.with_name("lock").open("w") as lock:
            while True:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.1)
                self._show_life()
            with contextlib.suppress(FileNotFoundError, ValidationError):
                self.whole = _NOTES.validate_json(self._notes.read_bytes())
            # A fetch that skips a file because it exists must not find half of one.
            for name in self.names():
                if not self.is_whole(name):
                    (self.path / name).unlink()
            yield

    def names(self) -> list[str]:
        files = (path for path in self.path.rglob("*") if path.is_file())
        return sorted(path.relative_to(self.path).as_posix() for path in files)

    def file(self, name: str) -> Path:
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts or not name:
            raise ValueError(f"the file {name!r} must lie within rawdir")
        return self.path / name

    def is_whole(self, name: str) -> bool:
        is_known = name in self.whole and self.file(name).is_file()
        return is_known and self.whole[name].status == self._status(name)

    def note(self, name: str, seen: Seen | None = None, asked: str | None = None) -> None:
        self.whole[name] = Whole(
            status=self._status(name),
            sha256=seen.sha256 if seen else self._hash(name),
            retrieved_at=datetime.now(UTC).replace(microsecond=0),
            seen=seen,
            asked=asked,
        )

    def note_all(self) -> None:
        """The fetch has ended well, so whatever it wrote is whole."""
        names = self.names()
        for name in names:
            if not self.is_whole(name):
                self.note(name)
        self.whole = {name: self.whole[name] for name in names}
        self.save()

    def save(self) -> None:
        write_whole(self._notes, _NOTES.dump_json(self.whole).decode())

    def size(self) -> int:
        with contextlib.suppress(OSError):
            return sum(self._status(name)[0] for name in self.names())
        return 0

    def _status(self, name: str) -> tuple[int, int]:
        status = self.file(name).stat()
        return status.st_size, status.st_ctime_ns

    def _hash(self, name: str) -> str:
        digest = hashlib.sha256()
        with self.file(name).open("rb") as file:
            while block := file.read(BLOCK_BYTES):
                digest.update(block)
                self._show_life()
        return digest.hexdigest()

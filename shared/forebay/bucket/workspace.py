"""A folder for one job's local copies. It is locked while in use, so that others can tell."""

import contextlib
import fcntl
import os
import shutil
import tempfile
import time
from pathlib import Path

#: A new folder is not locked yet.
GRACE_SECONDS = 10


class Workspace:
    def __init__(self, parent: Path) -> None:
        parent.mkdir(exist_ok=True)
        self.path = Path(tempfile.mkdtemp(dir=parent))
        self._lock = os.open(self.path, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        os.close(self._lock)

    def remove_abandoned(self) -> None:
        """Those beside it whose process was killed."""
        for other in self.path.parent.iterdir():
            with contextlib.suppress(FileNotFoundError, BlockingIOError):
                if time.time() - other.stat().st_mtime > GRACE_SECONDS:
                    _remove_unless_locked(other)


def _remove_unless_locked(folder: Path) -> None:
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(folder, ignore_errors=True)
    finally:
        os.close(lock)

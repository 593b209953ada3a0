"""Moves files whose jobs have ended to their folder's backup or failed folder."""

import asyncio
import errno
import secrets
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from forebay.blobs import sync
from forebay.jobs import ON_ITS_WAY, SUCCEEDED, Status
from forebay.runtime import Runtime
from forebay_watcher.scan import Found
from forebay_watcher.take import is_unchanged

_FAILED = (Status.REJECTED, Status.UNMATCHED, Status.FAILED)


class Mover:
    def __init__(self, runtime: Runtime, on_error: Callable[[OSError], None]) -> None:
        self._runtime = runtime
        self._on_error = on_error
        self._still_since: dict[tuple[str, str], float] = {}

    async def move_ended(self, taken: list[Found]) -> bool:
        """Returns whether any of the files may yet have to be moved."""
        files = {one.origin: one for one in taken if one.folder.backup or one.folder.failed}
        now, db, site = time.monotonic(), self._runtime.db, self._runtime.blobs.site
        states = [(origin, found.signature) for origin, found in files.items()]
        self._still_since = {state: self._still_since.get(state, now) for state in states}
        if not files:
            return False
        more = False
        for job in await db.read(
            "SELECT s.origin, s.signature, j.id, j.status FROM seen_files s"
            " JOIN jobs j ON j.id = s.job_id"
            " WHERE s.site = $1 AND s.origin = ANY($2) AND j.sha256 IS NOT NULL",
            site,
            list(files),
        ):
            found, since = (
                files[job["origin"]],
                self._still_since.get((job["origin"], job["signature"])),
            )
            target = _destination(found, Status(job["status"]))
            if not target or since is None or now - since < self._runtime.settings.patience_seconds:
                more = more or bool(target) or job["status"] in ON_ITS_WAY
                continue
            try:
                moved = await asyncio.to_thread(_move, found, target / found.relative, job["id"])
            except OSError as problem:
                self._on_error(problem)
                continue
            if moved:
                sql = "DELETE FROM seen_files WHERE site = $1 AND origin = $2 AND job_id = $3"
                await db.execute(sql, site, found.origin, job["id"])
        return more


def _destination(found: Found, status: Status) -> Path | None:
    if status in SUCCEEDED:
        return found.folder.backup
    return found.folder.failed if status in _FAILED else None


def _move(found: Found, target: Path, job_id: str) -> bool:
    """Never over another file, and only if the file is still the one that was read."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        target = target.with_stem(f"{target.stem}.{job_id}")
    if not is_unchanged(found):
        return False
    try:
        Path(found.path).rename(target)
    except OSError as problem:
        if problem.errno != errno.EXDEV:
            raise
        return _move_to_other_disk(found, target)
    return True


def _move_to_other_disk(found: Found, target: Path) -> bool:
    draft = target.with_name(f".{secrets.token_hex(8)}")
    try:
        shutil.copy2(found.path, draft)
        sync(draft)
        if not is_unchanged(found):
            return False
        draft.rename(target)
        sync(target.parent)
    finally:
        draft.unlink(missing_ok=True)
    Path(found.path).unlink()
    return True

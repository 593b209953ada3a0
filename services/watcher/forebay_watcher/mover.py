"""Moves files whose jobs have ended to their folder's backup or failed folder."""

import asyncio
import errno
import shutil
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from forebay.blobs import sync
from forebay.companions import CompanionRules
from forebay.drafts import draft_of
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

    async def move_ended(self, taken: list[Found], new: list[Found], rules: CompanionRules) -> bool:
        """Returns whether any of the taken files may yet have to be moved."""
        files = {one.origin: one for one in taken if one.folder.backup or one.folder.failed}
        now, db, site = time.monotonic(), self._runtime.db, self._runtime.blobs.site
        states = [(origin, found.signature) for origin, found in files.items()]
        self._still_since = {state: self._still_since.get(state, now) for state in states}
        if not files:
            return False
        more = False
        users = Counter(origin for one in (*taken, *new) for origin in one.companion_signatures)
        for job in await db.read(
            "SELECT s.origin, s.signature, j.id, j.status FROM seen_files s"
            " JOIN jobs j ON j.id = s.job_id"
            " WHERE s.site = $1 AND s.origin = ANY($2) AND j.sha256 IS NOT NULL",
            site,
            list(files),
        ):
            found = files[job["origin"]]
            target = _destination(found, Status(job["status"]), rules)
            since = self._still_since[found.origin, found.signature]
            since = since if found.was_taken_as(job["signature"]) else now
            if not target or now - since < self._runtime.settings.patience_seconds:
                more = more or bool(target) or job["status"] in ON_ITS_WAY
                continue
            # A companion stays while other files may need it.
            own = [
                one
                for one in found.companions
                if users[one.origin] == 1 and not rules.is_shared(one.name)
            ]
            try:
                moved = await asyncio.to_thread(_move_together, found, own, target, job["id"])
            except OSError as problem:
                # Unless another watcher has just moved it.
                if is_unchanged(found):
                    self._on_error(problem)
                continue
            if moved:
                users.subtract(found.companion_signatures.keys())
                sql = "DELETE FROM seen_files WHERE site = $1 AND origin = ANY($2) AND job_id = $3"
                await db.execute(sql, site, [one.origin for one in moved], job["id"])
        return more


def _destination(found: Found, status: Status, rules: CompanionRules) -> Path | None:
    if rules.is_shared(found.name) or (status == Status.UNMATCHED and rules.owners_of(found.name)):
        return None  # A companion, whose file may still come.
    if status in SUCCEEDED:
        return found.folder.backup
    return found.folder.failed if status in _FAILED else None


def _move_together(found: Found, companions: list[Found], folder: Path, job_id: str) -> list[Found]:
    """Those that moved. Never over another file, and their stems stay equal."""
    files = [found, *companions]
    targets = [folder / one.relative for one in files]
    targets[0].parent.mkdir(parents=True, exist_ok=True)
    if any(target.exists() for target in targets):
        targets = [target.with_stem(f"{target.stem}.{job_id}") for target in targets]
    if not _move(found, targets[0]):
        return []
    pairs = zip(companions, targets[1:], strict=True)
    return [found, *(one for one, target in pairs if _move(one, target))]


def _move(found: Found, target: Path) -> bool:
    """Only if the file is still the one that was read."""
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
    with draft_of(target) as draft:
        shutil.copy2(found.path, draft)
        sync(draft)
        if not is_unchanged(found):
            return False
        draft.rename(target)
        sync(target.parent)
    Path(found.path).unlink()
    return True

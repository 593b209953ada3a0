"""A file that has been found and not yet taken."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from forebay.blobs import Snapshot
from forebay.groups import MAX_JOBS
from forebay.ledger.arrival import Arrival, Refusal
from forebay_watcher.scan import Found

GROUP_BYTES = 4 << 20


@dataclass
class Pending:
    found: Found
    first_seen: float
    still_since: float
    wait: float | None = None
    copy: Snapshot | Refusal | None = None
    #: A large file is copied while we wait for it to settle, and the copy dropped if it does not.
    may_copy_early: bool = True

    @property
    def arrival(self) -> Arrival:
        return Arrival(
            self.found.relative,
            self.found.origin,
            self.found.folder,
            who="watcher",
            signature=self.found.signature,
            companions=self.found.companion_signatures,
        )


def in_groups(files: Iterable[Pending]) -> Iterator[list[Pending]]:
    """Oldest first, to be recorded together. No file waits while much is copied for others."""
    group: list[Pending] = []
    size = 0
    for pending in sorted(files, key=lambda one: one.found.order):
        own = sum(one.status.st_size for one in (pending.found, *pending.found.companions))
        if group and (len(group) == MAX_JOBS or size + own >= GROUP_BYTES):
            yield group
            group, size = [], 0
        group.append(pending)
        size += own
    if group:
        yield group

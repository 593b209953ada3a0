"""A file that has been found and not yet taken."""

from dataclasses import dataclass

from forebay.blobs import Snapshot
from forebay.ledger.arrival import Arrival, Refusal
from forebay_watcher.scan import Found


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

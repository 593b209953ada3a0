"""What is known of a file as it comes, before it has a job."""

from dataclasses import dataclass, field

from forebay.folders import Folder
from forebay.ledger.changes import local_user
from forebay.ledger.seen import Sighting


@dataclass(frozen=True)
class Arrival:
    file: str
    #: Where it lies. Arrivals of one origin are versions of the same file.
    origin: str | None = None
    folder: Folder | None = None
    settings: dict[str, str] = field(default_factory=dict)
    dry_run: bool = False
    who: str = field(default_factory=local_user)
    #: Set by the watcher, which must take each state of a file only once.
    signature: str | None = None
    #: The signature of each companion, by its origin.
    companions: dict[str, str] = field(default_factory=dict)
    #: Goes before each origin where its signature is kept.
    seen_prefix: str = ""

    def sighting(self, job_id: str) -> Sighting:
        companions = {self.seen_prefix + key: one for key, one in self.companions.items()}
        return Sighting(job_id, f"{self.seen_prefix}{self.origin}", self.signature, companions)


@dataclass(frozen=True)
class Refusal:
    """Why no snapshot could be taken. It ends the job at once, where people will see it."""

    rule: str
    message: str
    size: int = 0


def too_large(size: int, limit: int) -> Refusal:
    message = f"The file has {size:,} bytes. The limit, max_file_bytes, is {limit:,}."
    return Refusal("limit", message, size)

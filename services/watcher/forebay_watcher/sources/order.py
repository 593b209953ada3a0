"""What the schedule asks of whatever fetches a source, and what it is told."""

from dataclasses import dataclass

from forebay.fetching.model import Source
from forebay.fetching.period import Period


@dataclass(frozen=True)
class Order:
    source: Source
    period: Period
    #: Make a job even of what has not changed.
    force: bool = False
    limit: int | None = None


@dataclass(frozen=True)
class Outcome:
    """With neither a job nor an error, there was nothing new."""

    job_id: str | None = None
    #: `fetch_source` hides any credentials in it.
    error: str | None = None
    #: A remote folder makes a job of each file, even if another of its files is an error.
    earlier_jobs: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()
    #: What made no job because it has one already, by its origin in `seen_files`.
    unchanged: tuple[str, ...] = ()

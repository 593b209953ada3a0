"""What travels on the bus. Events are small: they name a job, and the ledger holds the rest."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from forebay.jobs import Job


class Topic(StrEnum):
    FILES = "files"
    BATCHES = "batches"
    ACCEPTED = "accepted"
    ENDED = "ended"
    # Forebay only writes these two; they are for other programs to read.
    RESULTS = "results"
    REPORTS = "reports"


class Event(BaseModel):
    """`job` is set on `results` and `reports`."""

    version: Literal[1] = 1
    job_id: str
    job: Job | None = None

"""What travels on the bus. Events are small: they name a job, and the ledger holds the rest."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from forebay.jobs import Job


class Topic(StrEnum):
    FILES = "files"
    BATCHES = "batches"
    ACCEPTED = "accepted"
    ENDED = "ended"
    SOURCES = "sources"
    # Forebay only writes these two; they are for other programs to read.
    RESULTS = "results"
    REPORTS = "reports"


class Event(BaseModel):
    """`job` is set on `results` and `reports`, and `line` on `sources`."""

    version: Literal[1] = 1
    job_id: str = Field(pattern=r"^[\w -]{1,64}$")
    job: Job | None = None
    line: int | None = Field(None, ge=1, lt=2**31)

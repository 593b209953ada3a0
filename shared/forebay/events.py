"""What travels on the bus. Events are small: they name a job, and the ledger holds the rest."""

import secrets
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
    RESULTS = "results"
    REPORTS = "reports"


#: Forebay only writes these; they are for other programs to read.
OUTWARD_TOPICS = (Topic.RESULTS, Topic.REPORTS)


class PageInquiry(BaseModel, frozen=True):
    kind: Literal["page"] = "page"
    first_line: int = Field(ge=1, lt=2**31)


class FormatInquiry(BaseModel, frozen=True):
    kind: Literal["format"] = "format"
    #: None asks for a suggestion.
    yaml: str | None = None
    save_as: str | None = None
    #: The answer depends on the home's formats and settings, so none is used twice.
    nonce: str = Field(default_factory=lambda: secrets.token_hex(8))


Inquiry = PageInquiry | FormatInquiry


class Event(BaseModel):
    """`job` is set on `results` and `reports`, and `inquiry` on `sources`."""

    version: Literal[1] = 1
    job_id: str = Field(pattern=r"^[\w -]+$", max_length=64)
    job: Job | None = None
    inquiry: Inquiry | None = Field(default=None, discriminator="kind")

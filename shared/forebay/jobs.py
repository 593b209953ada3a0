"""A job, as users see it: one version of one file, and what became of it."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from forebay.fetching.secrets import concealed

Kind = Literal[
    "states",
    "contacts",
    "comments",
    "activations",
    "geometries",
    "readings",
    "grids",
    "triples",
    "rows",
]
KINDS: tuple[Kind, ...] = get_args(Kind)

MAX_FINDINGS = 1000
MAX_MESSAGE_LENGTH = 600


class Status(StrEnum):
    RECEIVED = "received"
    PARSING = "parsing"
    VALIDATING = "validating"
    WRITING = "writing"
    COMMITTED = "committed"
    CHECKED = "checked"
    DUPLICATE = "duplicate"
    REJECTED = "rejected"
    UNMATCHED = "unmatched"
    HELD = "held"
    FAILED = "failed"
    SUPERSEDED = "superseded"
    UNDONE = "undone"


ON_ITS_WAY = (Status.RECEIVED, Status.PARSING, Status.VALIDATING, Status.WRITING)
#: A stage goes by the status of the jobs that it works on.
STAGES = (Status.PARSING, Status.VALIDATING, Status.WRITING)
SUCCEEDED = (Status.COMMITTED, Status.DUPLICATE, Status.SUPERSEDED, Status.CHECKED)
NEEDS_ATTENTION = (Status.REJECTED, Status.UNMATCHED, Status.HELD, Status.FAILED)
#: A later version of the file that succeeds mends such a job, which then needs no attention.
AT_FAULT = (Status.FAILED, Status.REJECTED, Status.UNMATCHED)


def printable(text: str) -> str:
    """Escape what PostgreSQL refuses or a terminal obeys, so that bad input can be quoted."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _clipped(text: str) -> str:
    # The end is kept, since a message often closes with the remedy.
    half = MAX_MESSAGE_LENGTH // 2
    if len(text) > MAX_MESSAGE_LENGTH:
        text = f"{text[: half - 1]}…{text[-half:]}"
    return printable(text)


Message = Annotated[str, BeforeValidator(_clipped)]


class Finding(BaseModel):
    """An error or a warning. `line` counts from 1, and is null for the file as a whole."""

    line: int | None = None
    field: Message | None = None
    rule: str
    message: Message


class Question(BaseModel):
    """Something that the file does not say. The answer is the setting named by `key`."""

    key: str
    message: Message
    suggestion: str | None = None


class Remarks(BaseModel):
    """All that the stages have to say about a file."""

    errors: list[Finding] = Field(default_factory=list, description="The first 1,000, by line.")
    error_count: int = 0
    warnings: list[Finding] = Field(default_factory=list)
    questions: list[Question] = Field(default_factory=list)
    unmapped: list[Message] = Field(
        default_factory=list, description="The first 1,000 ids that the id map lacks."
    )


class Values(BaseModel):
    """What became of a file's readings."""

    new: int = 0
    unchanged: int = 0
    changed: int = 0
    kept: int = Field(default=0, description="Differed from a stored value, which stayed.")
    missing: int = 0
    flagged: int = 0


class KindPreview(BaseModel):
    rows: int
    first_time: datetime | None = None
    last_time: datetime | None = None
    names: list[str] = Field(description="The first platforms or series, or the graph.")
    sample: list[dict[str, Any]] = Field(description="The first rows, in the file's own units.")


class Preview(BaseModel):
    kinds: dict[Kind, KindPreview]
    tables: dict[str, int] = Field(default_factory=dict, description="The rows of each table.")
    new_platforms: list[str]
    supersedes: list[str] = Field(description="The jobs whose place it would take.")


class Member(BaseModel):
    id: str
    file: str
    status: Status


class PassedOver(BaseModel):
    file: str
    reason: str


class Archive(BaseModel):
    """What an archive holds, and what became of it."""

    members: list[Member] = Field(default_factory=list, description="The first 1,000 jobs.")
    statuses: dict[Status, int] = Field(default_factory=dict, description="Of all its jobs.")
    passed_over: list[PassedOver] = Field(
        default_factory=list, description="The first 1,000 members that are no job."
    )
    passed_over_count: int = 0


class StageTimes(BaseModel):
    name: Status = Field(description="`parsing`, `validating` or `writing`.")
    queued_at: datetime
    began_at: datetime | None = Field(default=None, description="Null while the job waits.")
    ended_at: datetime | None = None


class Attempt(Remarks):
    """A retry or undo of a committed job, whose rows stay as they are until it succeeds."""

    id: str = Field(description="The job that carries it out, and is gone once it has.")
    action: Literal["retry", "undo"]
    status: Status = Field(description="`received` until it has ended.")

    @property
    def is_pending(self) -> bool:
        return self.status in ON_ITS_WAY


class Job(Remarks):
    id: str
    file: str = Field(description="The path within its folder.")
    folder: str | None = Field(description="The watched folder that it belongs to.")
    feed: str | None = Field(default=None, description="Its setting `feed`, or else its folder.")
    sha256: str | None = Field(description="Null if the file could not be read.")
    size: int
    companions: list[str] = Field(default_factory=list, description="The files read with it.")
    parent_id: str | None = Field(default=None, description="The archive that it came from.")
    archive: Archive | None = Field(default=None, description="Set if the file is an archive.")
    status: Status
    progress: float | None = Field(description="The share of the file read, while it is parsed.")
    importers: list[str]
    counts: dict[Kind, int] = Field(description="The rows stored of each kind.")
    values: Values | None = Field(description="Null while any are hidden from the caller.")
    tables: dict[str, int]
    settings: Annotated[dict[str, str], AfterValidator(concealed)] = Field(
        description="Settings and answers given for this job alone."
    )
    privacy: str | None = Field(description="Set once it is committed.")
    validation_skipped: bool
    dry_run: bool
    preview: Preview | None = Field(description="What a dry run would have stored.")
    duplicate_of: str | None
    superseded_by: str | None = Field(description="The version that replaced or mended it.")
    attempt: Attempt | None = Field(default=None, description="Null once it has succeeded.")
    attempt_of: str | None = Field(default=None, description="The job that it retries or undoes.")
    can_undo: bool = False
    can_retry: bool = False
    received_by: str
    received_at: datetime
    stages: list[StageTimes] = Field(
        default_factory=list, description="Those that its last run has reached."
    )
    ended_at: datetime | None
    pruned_at: datetime | None = Field(default=None, description="When its kept file was removed.")

"""A job's row in the ledger."""

import hashlib
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, Json

from forebay.clearance import DEFAULT_PRIVACY
from forebay.companions import AWAITED
from forebay.errors import WrongStateError
from forebay.jobs import (
    AT_FAULT,
    KINDS,
    ON_ITS_WAY,
    STAGES,
    SUCCEEDED,
    Archive,
    Attempt,
    Job,
    Kind,
    Preview,
    Remarks,
    StageTimes,
    Status,
    Values,
    printable,
)
from forebay.manifest import Manifest
from forebay.store.database import as_time

StoredTime = Annotated[datetime, BeforeValidator(as_time)]

# PostgreSQL cannot index much longer text.
MAX_ORIGIN_LENGTH = 500
#: In a member's origin, between its archive's and the rest. No path on disk has it.
WITHIN = "//"


def as_origin(path: str) -> str:
    origin = printable(path)
    if len(origin) > MAX_ORIGIN_LENGTH:
        return f"{origin[:MAX_ORIGIN_LENGTH]}#{hashlib.sha256(origin.encode()).hexdigest()}"
    return origin


class Contents(BaseModel):
    """What the writer knows a committed file's rows by."""

    #: All that the rows depend on besides the file's bytes.
    inputs: dict[str, str]
    last_line: int
    digest: int
    #: Without the last line, which the writer of the file may not have finished.
    digest_before_last: int


class Companion(BaseModel):
    name: str
    snapshot: str
    sha256: str


class Entry(BaseModel):
    """The first migration says what each column is for."""

    rank: int
    id: str
    parent_id: str | None = None
    archive: Json[Archive] | None = None
    site: str
    origin: str | None
    folder: str | None
    file: str
    sha256: str | None
    size: int
    bytes_kept_by: str | None
    pruned_at: StoredTime | None = None
    companions: Json[list[Companion]] = Field(default_factory=list)
    folder_settings: Json[dict[str, str]]
    settings: Json[dict[str, str]]
    answers: Json[dict[str, str]]
    dry_run: bool
    received_by: str
    parsed_with: Json[dict[str, str]]
    privacy: str | None
    expected_privacy: str = DEFAULT_PRIVACY
    row_privacy: str | None = None
    preview: Json[Preview] | None
    status: Status
    progress: float | None
    token: str | None
    failures: int
    manifest: Json[Manifest] | None
    reported: bool
    received_at: StoredTime
    changed_at: StoredTime
    queued_at: StoredTime | None = None
    parsing_began: StoredTime | None = None
    parsing_ended: StoredTime | None = None
    validating_began: StoredTime | None = None
    validating_ended: StoredTime | None = None
    writing_began: StoredTime | None = None
    writing_ended: StoredTime | None = None
    importers: Json[list[str]]
    remarks: Json[Remarks]
    counts: Json[dict[Kind, int]]
    tally: Json[Values]
    tables: Json[dict[str, int]]
    duplicate_of: str | None
    superseded_by: str | None
    attempt_of: str | None = None
    undoes: bool = False
    rereads: bool = False
    for_undo: str | None = None
    attempt: Json[Attempt] | None = None
    contents: Json[Contents] | None
    chain: int | None

    @property
    def ended(self) -> bool:
        return self.status not in ON_ITS_WAY

    @property
    def is_mended(self) -> bool:
        return self.status in AT_FAULT and bool(self.superseded_by)

    @property
    def is_busy(self) -> bool:
        return not self.ended or bool(self.attempt and self.attempt.is_pending)

    @property
    def can_undo(self) -> bool:
        """To undo an attempt that has not succeeded is to give it up."""
        statuses = self.archive.statuses if self.archive else [self.status]
        return not self.is_busy and (Status.COMMITTED in statuses or bool(self.attempt_of))

    @property
    def can_retry(self) -> bool:
        is_gone = self.pruned_at or (self.dry_run and self.status in SUCCEEDED)
        return bool(self.sha256) and not (is_gone or self.is_busy or self.undoes)

    @property
    def awaited(self) -> str | None:
        """The name of the companion that it waits for."""
        return next((one.suggestion for one in self.remarks.questions if one.key == AWAITED), None)

    @property
    def answers_folder(self) -> str | None:
        """What answers for its folder are kept under. An upload may have none."""
        on_disk = self.origin and self.origin.partition(WITHIN)[0]
        return self.folder or (on_disk and on_disk.rpartition("/")[0] + "/")

    @property
    def stages(self) -> list[StageTimes]:
        if self.status == Status.RECEIVED:
            return [StageTimes(name=Status.PARSING, queued_at=self.changed_at)]
        stages: list[StageTimes] = []
        queued = self.queued_at
        for name in STAGES:
            began, ended = getattr(self, f"{name}_began"), getattr(self, f"{name}_ended")
            # An opened archive waits for its members, not for the writer.
            if queued and self.status == name and not self.token and not self.archive:
                return [*stages, StageTimes(name=name, queued_at=queued)]
            if queued and began:
                stages.append(
                    StageTimes(name=name, queued_at=queued, began_at=began, ended_at=ended)
                )
            queued = ended
        return stages

    def refuse_if_pruned(self) -> None:
        if self.pruned_at:
            raise WrongStateError(
                f"The file of job {self.id} is gone: it was pruned on {self.pruned_at:%Y-%m-%d}."
                " Drop or upload it again."
            )

    def as_job(self) -> Job:
        has_successor = self.status == Status.SUPERSEDED or self.is_mended
        return Job(
            **dict(self.remarks),
            id=self.id,
            file=self.file,
            folder=self.folder,
            feed=(self.parsed_with | self.folder_settings | self.settings).get("feed", self.folder),
            sha256=self.sha256,
            size=self.size,
            companions=[companion.name for companion in self.companions],
            parent_id=self.parent_id,
            archive=self.archive,
            status=self.status,
            progress=self.progress,
            importers=self.importers,
            counts={kind: self.counts.get(kind, 0) for kind in KINDS},
            values=self.tally,
            tables=self.tables,
            settings=self.settings | self.answers,
            privacy=self.privacy,
            validation_skipped=self.parsed_with.get("validation") == "none",
            dry_run=self.dry_run,
            preview=self.preview,
            received_by=self.received_by,
            duplicate_of=self.duplicate_of,
            superseded_by=self.superseded_by if has_successor else None,
            attempt=self.attempt,
            attempt_of=self.attempt_of,
            can_undo=self.can_undo,
            can_retry=self.can_retry,
            received_at=self.received_at,
            pruned_at=self.pruned_at,
            stages=self.stages,
            ended_at=self.changed_at if self.ended else None,
        )

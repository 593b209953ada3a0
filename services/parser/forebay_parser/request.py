"""What the parser asks of its worker processes, and what they answer."""

from pathlib import Path

from pydantic import BaseModel, Field

from forebay.archives.kinds import Limits
from forebay.catalogue.model import Catalogue, SentCatalogue
from forebay.jobs import Archive, Remarks
from forebay.ledger.members import NewMember
from forebay.manifest import Manifest


class FileRequest(BaseModel):
    name: str
    path: Path
    #: The snapshot of each companion, by its name.
    companions: dict[str, Path] = Field(default_factory=dict)
    plugins: list[Path]
    formats: Path
    settings: dict[str, str]
    catalogue: SentCatalogue = Field(default_factory=Catalogue)


class Request(FileRequest):
    job_id: str
    blobs: Path


class PageRequest(FileRequest):
    first_line: int


class LessonRequest(FileRequest):
    #: None asks for a suggestion.
    yaml: str | None
    save_as: str | None
    #: An empty folder.
    scratch: Path


class UnpackRequest(FileRequest):
    #: A folder to make and fill.
    staging: Path
    limits: Limits
    include: list[str]
    exclude: list[str]
    companion_rules: list[dict[str, list[str]]]


class Unpacked(BaseModel):
    is_archive: bool = True
    #: None if it is refused.
    archive: Archive | None = None
    members: list[NewMember] = Field(default_factory=list)
    remarks: Remarks = Field(default_factory=Remarks)


class Parsed(BaseModel):
    manifest: Manifest
    remarks: Remarks

"""What the parser asks of its worker processes, and what they answer."""

from pathlib import Path

from pydantic import BaseModel, Field

from forebay.catalogue.model import Catalogue, SentCatalogue
from forebay.jobs import Remarks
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


class Parsed(BaseModel):
    manifest: Manifest
    remarks: Remarks

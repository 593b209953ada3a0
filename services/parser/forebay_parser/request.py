"""What the parser asks of its worker processes, and what they answer."""

from pathlib import Path

from pydantic import BaseModel

from forebay.jobs import Remarks
from forebay.manifest import Manifest


class Request(BaseModel):
    job_id: str
    name: str
    path: Path
    blobs: Path
    plugins: list[Path]
    settings: dict[str, str]


class Parsed(BaseModel):
    manifest: Manifest
    remarks: Remarks

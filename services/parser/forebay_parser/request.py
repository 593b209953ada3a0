"""What the parser and its worker processes say to each other, as lines of JSON."""

from pathlib import Path

from pydantic import BaseModel

from forebay.jobs import Remarks
from forebay.manifest import Manifest


class Request(BaseModel):
    job_id: str
    name: str
    path: Path
    blobs: Path
    settings: dict[str, str]


class Parsed(BaseModel):
    manifest: Manifest
    remarks: Remarks


class Crash(BaseModel):
    message: str
    #: The installation is at fault, so trying again is of no use.
    setup: bool = False
    #: Set where the operating system refused, since a full disk is waited out.
    errno: int | None = None


class Reply(BaseModel):
    """Any number with `progress`, then one with `parsed` or `crash`."""

    progress: float | None = None
    parsed: Parsed | None = None
    crash: Crash | None = None

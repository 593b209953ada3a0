"""What the parser asks of the process that opens an archive, and what that answers."""

from pathlib import Path

from pydantic import BaseModel, Field

from forebay.archives.kinds import Limits
from forebay.jobs import Archive, Remarks
from forebay_parser.archives.member_jobs import NewMember
from forebay_parser.request import FileRequest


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

"""What a parser makes of a job's file with a suggested or edited format."""

import asyncio
from datetime import datetime

from pydantic import BaseModel, Field

from forebay.errors import WrongStateError
from forebay.events import FormatInquiry
from forebay.jobs import Finding, Message, Remarks
from forebay.ledger.entry import Entry
from forebay.processes.source_requests import SOURCE_SETTING
from forebay.runtime import Runtime
from forebay.source.inquiry import answer_name, ask_parser

#: A format that takes longer over the start of a file is stopped.
TRIAL_SECONDS = 20
WAIT_SECONDS = 3 * TRIAL_SECONDS


class PreviewRow(BaseModel):
    line: int | None = None
    time: datetime
    location: str | None = None
    variable: str | None = None
    value: float
    unit: str | None = None


class FormatPreview(Remarks):
    """`questions` are what the format leaves unsure. The rows assume their suggestions."""

    mistakes: list[Finding] = Field(default_factory=list, description="By line of the YAML.")
    rows: list[PreviewRow] = Field(default_factory=list, description="The first readings.")
    reading_count: int = 0
    is_partial: bool = Field(default=False, description="Only the start of the file was read.")
    is_recognised: bool = Field(
        default=False, description="Once saved, it would read such a file without being named."
    )
    conflict: Message | None = Field(default=None, description="What stands against saving it.")


class Lesson(BaseModel):
    name: str
    yaml: str = Field(description="Its comments say what to check.")
    problem: Message | None = Field(
        default=None, description="Why nothing could be suggested. `yaml` is then a template."
    )
    preview: FormatPreview


async def lesson_for(runtime: Runtime, entry: Entry, inquiry: FormatInquiry) -> Lesson:
    if entry.archive or {"domain", SOURCE_SETTING} & entry.parsed_with.keys():
        raise WrongStateError(f"Job {entry.id} is an archive, tables or a graph: it has no format.")
    answer = await ask_parser(runtime, entry, inquiry, WAIT_SECONDS)
    await asyncio.to_thread(runtime.blobs.remove_page, answer_name(entry, inquiry))
    return Lesson.model_validate_json(answer)

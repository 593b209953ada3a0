"""One page of the highlighted source, and how to get it from a parser."""

from pydantic import BaseModel, Field

from forebay.events import PageInquiry
from forebay.jobs import Finding, Job
from forebay.ledger.entry import Entry
from forebay.processes.source_requests import SOURCE_SETTING
from forebay.runtime import Runtime
from forebay.source.inquiry import ask_parser

PAGE_LINES = 200
MAX_LINE = 2**31 - 1 - PAGE_LINES


class SourceSpan(BaseModel):
    start: int = Field(description="In characters, from 0.")
    end: int
    importer: str
    field: str
    value: str = Field(description="Empty where the text could not be read.")


class SourceLine(BaseModel):
    number: int
    text: str
    is_cut: bool = Field(False, description="Whether the line goes on beyond `text`.")
    spans: list[SourceSpan] = Field(default_factory=list)
    errors: list[Finding] = Field(default_factory=list)


class SourcePage(BaseModel):
    first_line: int
    lines: list[SourceLine] = Field(default_factory=list)
    next_line: int | None = Field(None, description="Where the next page starts.")
    note: str | None = Field(None, description="Why the page has less than it might.")


def errors_on_lines(job: Job) -> list[Finding]:
    """A graph job's file only lists the raw files, whose lines its errors name."""
    return [] if SOURCE_SETTING in job.settings else [one for one in job.errors if one.line]


async def source_page(runtime: Runtime, entry: Entry, line: int, seconds: float) -> SourcePage:
    """The page that has `line`."""
    inquiry = PageInquiry(first_line=line - (line - 1) % PAGE_LINES)
    answer = await ask_parser(runtime, entry, inquiry, seconds)
    page = SourcePage.model_validate_json(answer)
    lines = {one.number: one for one in page.lines}
    # Those of validation are known only to the job.
    for error in errors_on_lines(entry.as_job()):
        if error.line in lines and error not in lines[error.line].errors:
            lines[error.line].errors.append(error)
    return page

"""The endpoints for teaching Forebay a format."""

import asyncio
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from forebay.errors import UsageError, WrongStateError
from forebay.events import FormatInquiry
from forebay.file_settings import MAX_NAME_LENGTH
from forebay.formats.folder import SavedFormat, format_files, place_for, save_format, saved_format
from forebay.formats.lessons import FormatPreview, Lesson, lesson_for
from forebay.formats.loading import MAX_CHARACTERS
from forebay.jobs import printable
from forebay.ledger.changes import record_change
from forebay.report import describe
from forebay_api.routing import Caller, Forebay, Unlimited, problems, readable_entry

Yaml = Annotated[str, Field(max_length=MAX_CHARACTERS)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]


class Draft(BaseModel):
    model_config = ConfigDict(extra="forbid")

    yaml: Yaml
    name: Name | None = Field(None, description="What it would be saved as.")


class NewFormat(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    yaml: Yaml
    job_id: str = Field(description="A job whose file it reads without an error.")
    replaces: str | None = Field(None, description="The `version` of the format to save over.")


class FormatNames(BaseModel):
    items: list[str]


router = APIRouter()


@router.get("/jobs/{job_id}/suggestion", responses=problems(404, 409))
async def suggestion(runtime: Forebay, caller: Caller, job_id: str) -> Lesson:
    """A format for the job's file, with its preview."""
    return await lesson_for(runtime, await readable_entry(runtime, caller, job_id), FormatInquiry())


@router.post("/jobs/{job_id}/preview", responses=problems(400, 404, 409))
async def preview(runtime: Forebay, caller: Caller, job_id: str, draft: Draft) -> FormatPreview:
    """What a format reads from the start of the job's file. Nothing is stored."""
    entry = await readable_entry(runtime, caller, job_id)
    inquiry = FormatInquiry(yaml=draft.yaml, save_as=draft.name)
    return (await lesson_for(runtime, entry, inquiry)).preview


@router.get("/formats", responses=problems(403))
async def formats(runtime: Forebay, caller: Unlimited) -> FormatNames:
    """The format files of the home."""
    files = await asyncio.to_thread(format_files, runtime.settings.formats)
    return FormatNames(items=list(map(printable, files)))


@router.get("/formats/{name:path}", responses=problems(400, 403, 404))
async def format_file(runtime: Forebay, caller: Unlimited, name: str) -> SavedFormat:
    return await asyncio.to_thread(saved_format, runtime.settings.formats, name)


@router.post("/formats", status_code=201, responses=problems(400, 403, 404, 409))
async def save(runtime: Forebay, caller: Unlimited, new: NewFormat) -> SavedFormat:
    """Save a format in the home, where it reads everyone's files from then on."""
    folder = runtime.settings.formats
    await asyncio.to_thread(place_for, folder, new.name, new.replaces)
    tried = await preview(runtime, caller, new.job_id, Draft(yaml=new.yaml, name=new.name))
    if tried.mistakes:
        raise UsageError(f"The format is not saved. {describe(tried.mistakes[0])}")
    if tried.errors:
        raise UsageError(
            f"The format is not saved: it rejects the file. {describe(tried.errors[0])}"
        )
    if tried.conflict:
        raise WrongStateError(tried.conflict)
    saved = await asyncio.to_thread(save_format, folder, new.name, new.yaml, new.replaces)
    async with runtime.db.transaction() as transaction:
        details = {"version": saved.version, "replaces": new.replaces}
        await record_change(transaction, caller.who, "save format", new.name, details, new.job_id)
    return saved

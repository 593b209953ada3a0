"""The endpoints for jobs."""

import asyncio
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, UploadFile
from fastapi.responses import HTMLResponse, PlainTextResponse, StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from forebay.clearance import Clearance
from forebay.companions import companion_rules
from forebay.errors import NotFoundError, UsageError, WrongStateError
from forebay.file_settings import check_file_settings
from forebay.folders import Folder
from forebay.jobs import Job
from forebay.ledger import resume
from forebay.ledger.arrival import Arrival
from forebay.ledger.companion_jobs import supply
from forebay.ledger.intake import receive
from forebay.ledger.queries import JobFilter, list_entries
from forebay.ledger.redaction import jobs_as_seen
from forebay.paging import Page
from forebay.report import report, summary
from forebay.runtime import Runtime
from forebay.source.html import source_html
from forebay.source.page import MAX_LINE, SourcePage, source_page
from forebay_api.originals import BYTES, original_of
from forebay_api.permission import allowed_for_answer, allowed_for_upload, check_allowed_for_folder
from forebay_api.routing import Caller, Forebay, problems, readable_entry, shown_job, visible_entry
from forebay_api.summary import Summary, summary_for
from forebay_api.uploads import by_name, snapshots

PAGE_SECONDS = 60

Values = dict[str, str | int | float]


class Answers(BaseModel):
    model_config = ConfigDict(extra="forbid")

    answers: Values = Field(description="By the key of each question.")
    for_folder: bool = Field(False, description="Also for the folder's other and later files.")


class Upload(BaseModel):
    """Any further field is a setting, such as `timezone`."""

    model_config = ConfigDict(extra="allow")

    file: list[UploadFile] = Field(description="One file, and any companions of it.")
    folder: str | None = Field(None, description="The watched folder whose settings apply.")
    settings: str = Field("{}", description="Settings as a JSON object.")


class ListedJob(Job):
    summary: str = Field(description="What came of it, in one line.")


router = APIRouter()


@router.get("/jobs")
async def jobs(
    runtime: Forebay, caller: Caller, wanted: Annotated[JobFilter, Query()]
) -> Page[ListedJob]:
    """Newest first."""
    page = await list_entries(runtime.db, wanted, caller)
    seen = await jobs_as_seen(runtime.db.read, page.items, caller)
    items = [ListedJob(**dict(job), summary=summary(job)) for job in seen]
    return Page[ListedJob](items=items, next=page.next)


@router.get("/jobs/summary")
async def jobs_summary(runtime: Forebay, caller: Caller) -> Summary:
    """The jobs of each status, the folders, and the limit on uploads."""
    return await summary_for(runtime, caller)


@router.get("/jobs/{job_id}", responses=problems(404))
async def job(runtime: Forebay, caller: Caller, job_id: str) -> Job:
    return await shown_job(runtime, caller, job_id)


@router.get("/jobs/{job_id}/report", response_class=PlainTextResponse, responses=problems(404))
async def job_report(runtime: Forebay, caller: Caller, job_id: str) -> str:
    """The job as readable text."""
    return report(await shown_job(runtime, caller, job_id))


@router.get(
    "/jobs/{job_id}/original",
    response_class=StreamingResponse,
    responses={200: {"content": {BYTES: {}}}, **problems(404, 409)},
)
async def job_original(
    runtime: Forebay, caller: Caller, job_id: str, companion: str | None = None
) -> StreamingResponse:
    """The bytes that were read: the file's, or those of the companion with this name."""
    return await original_of(runtime, await readable_entry(runtime, caller, job_id), companion)


@router.get(
    "/jobs/{job_id}/source",
    response_model=SourcePage,
    responses={200: {"content": {"text/html": {}}}, **problems(404, 409)},
)
async def job_source(
    runtime: Forebay,
    caller: Caller,
    job_id: str,
    line: Annotated[int, Query(ge=1, le=MAX_LINE)] = 1,
    format: Literal["html", "json"] = "html",
) -> HTMLResponse | SourcePage:
    """The page of the file that has `line`, with each used span explained and errors marked."""
    entry = await readable_entry(runtime, caller, job_id)
    page = await source_page(runtime, entry, line, PAGE_SECONDS)
    if format == "json":
        return page
    shown = await shown_job(runtime, caller, job_id)
    return HTMLResponse(await asyncio.to_thread(source_html, shown, page, line, linked=True))


@router.post("/jobs/{job_id}/answers", status_code=202, responses=problems(400, 404, 409))
async def answer(runtime: Forebay, caller: Caller, job_id: str, given: Answers) -> Job:
    """Answer a held job's questions, so that it goes on."""
    entry = await visible_entry(runtime, caller, job_id)
    answers = await allowed_for_answer(runtime, caller, given.answers, entry)
    if given.for_folder:
        await check_allowed_for_folder(runtime, caller, given.answers, entry)
        answers = dict(given.answers)
    await resume.answer(runtime, job_id, answers, for_folder=given.for_folder, who=caller.who)
    # An attempt is gone once it has succeeded.
    return await shown_job(runtime, caller, entry.attempt_of or entry.id)


@router.post("/files", status_code=202, responses=problems(400, 404, 413))
async def upload(
    runtime: Forebay,
    caller: Caller,
    form: Annotated[Upload, Form(media_type="multipart/form-data")],
) -> Job:
    """Ingest a file. An upload is never a version of another file."""
    files = by_name(form.file, runtime.settings.max_file_bytes)
    names = list(files)
    if len(names) > 1:
        rules = await asyncio.to_thread(companion_rules, runtime.settings.plugin_folders)
        names = list(rules.grouped(files, files))
    if len(names) > 1:
        raise UsageError("Send one file in each request, with only its companions.")
    try:
        settings = TypeAdapter(Values).validate_json(form.settings)
    except ValidationError:
        raise UsageError('settings must be a JSON object, such as {"timezone": "UTC"}.') from None
    folder = _folder(runtime, caller, form.folder) if form.folder else None
    given = await asyncio.to_thread(check_file_settings, settings | (form.model_extra or {}))
    arrival = Arrival(
        file=names[0],
        folder=folder,
        settings=await allowed_for_upload(runtime, caller, given, folder),
        who=caller.who,
    )
    async with snapshots(runtime.blobs, files) as taken:
        entry = await receive(runtime, arrival, replace(taken.pop(arrival.file), companions=taken))
    assert entry
    return entry.as_job()


@router.post("/jobs/{job_id}/companions", status_code=202, responses=problems(400, 404, 409, 413))
async def upload_companions(
    runtime: Forebay, caller: Caller, job_id: str, file: list[UploadFile]
) -> Job:
    """Send the file that a held job waits for, so that it goes on."""
    entry = await visible_entry(runtime, caller, job_id)
    if not entry.awaited or entry.site != runtime.blobs.site:
        raise WrongStateError(f"Job {entry.id} waits for no file in this home.")
    files = by_name(file, runtime.settings.max_file_bytes)
    rules = await asyncio.to_thread(companion_rules, runtime.settings.plugin_folders)
    wanted = rules.wanted_by(entry.file.rpartition("/")[2])
    if strangers := [name for name in files if name.lower() not in wanted]:
        raise UsageError(f"Job {entry.id} waits for {entry.awaited}, not for {strangers[0]!r}.")
    async with snapshots(runtime.blobs, files) as taken:
        await supply(runtime, entry, taken, caller.who)
    return await shown_job(runtime, caller, job_id)


def _folder(runtime: Runtime, caller: Clearance, name: str) -> Folder:
    if caller.level is not None and all(one.name != name for one in runtime.settings.folders):
        # Without the hint, which would list them all.
        raise NotFoundError(f"There is no folder {name!r}.")
    return runtime.settings.folder(name)

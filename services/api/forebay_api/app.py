"""The HTTP endpoints."""

import asyncio
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, Form, HTTPException, Query, Request, UploadFile
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from forebay.errors import NotFoundError, OutageError, UsageError, WrongStateError
from forebay.file_settings import check_file_settings
from forebay.jobs import Job
from forebay.ledger import resume
from forebay.ledger.intake import Arrival, receive, too_large
from forebay.ledger.queries import JobFilter, JobPage, find_entry, list_jobs
from forebay.report import report
from forebay.runtime import Runtime, is_outage
from forebay_api.guard import Guard
from forebay_api.page import jobs_page

MAX_FILE_NAME_LENGTH = 255

_CODES: dict[type[Exception], int] = {NotFoundError: 404, WrongStateError: 409}

Values = dict[str, str | int | float]


class Problem(BaseModel):
    detail: str


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Answers(BaseModel):
    model_config = ConfigDict(extra="forbid")

    answers: Values = Field(description="By the key of each question.")
    for_folder: bool = Field(False, description="Also for the folder's other and later files.")


class Retry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    settings: Values = Field(default_factory=dict)


class Upload(BaseModel):
    """Any further field is a setting, such as `timezone`."""

    model_config = ConfigDict(extra="allow")

    file: UploadFile
    folder: str | None = Field(None, description="The watched folder whose settings apply.")
    settings: str = Field("{}", description="Settings as a JSON object.")


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


Forebay = Annotated[Runtime, Depends(_runtime)]
Wanted = Annotated[JobFilter, Query()]


def _problems(*codes: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": Problem} for code in codes}


router = APIRouter(responses=_problems(503))


@router.get("/", response_class=HTMLResponse, include_in_schema=False)
async def page(runtime: Forebay, wanted: Wanted) -> str:
    return jobs_page(await list_jobs(runtime.db, wanted), runtime.settings)


@router.get("/healthz")
async def health(runtime: Forebay) -> Health:
    """200 while the database answers."""
    await runtime.db.now()
    return Health()


@router.get("/jobs")
async def jobs(runtime: Forebay, wanted: Wanted) -> JobPage:
    """Newest first."""
    return await list_jobs(runtime.db, wanted)


@router.get("/jobs/{job_id}", responses=_problems(404))
async def job(runtime: Forebay, job_id: str) -> Job:
    return (await find_entry(runtime.db, job_id)).as_job()


@router.get("/jobs/{job_id}/report", response_class=PlainTextResponse, responses=_problems(404))
async def job_report(runtime: Forebay, job_id: str) -> PlainTextResponse:
    """The job as readable text."""
    text = report(await job(runtime, job_id))
    return PlainTextResponse(text, headers={"X-Content-Type-Options": "nosniff"})


@router.post("/jobs/{job_id}/answers", status_code=202, responses=_problems(400, 404, 409))
async def answer(runtime: Forebay, job_id: str, given: Answers) -> Job:
    """Answer a held job's questions, so that it goes on."""
    await resume.answer(runtime, job_id, given.answers, for_folder=given.for_folder)
    return await job(runtime, job_id)


@router.post("/jobs/{job_id}/retry", status_code=202, responses=_problems(400, 404, 409))
async def retry(runtime: Forebay, job_id: str, given: Retry | None = None) -> Job:
    """Run the kept file of a job that stored nothing again."""
    await resume.retry(runtime, job_id, given.settings if given else {})
    return await job(runtime, job_id)


@router.post("/files", status_code=202, responses=_problems(400, 404, 413))
async def upload(
    runtime: Forebay, form: Annotated[Upload, Form(media_type="multipart/form-data")]
) -> Job:
    """Ingest a file. An upload is never a version of another file."""
    try:
        settings = TypeAdapter(Values).validate_json(form.settings)
    except ValidationError:
        raise UsageError('settings must be a JSON object, such as {"timezone": "UTC"}.') from None
    limit = runtime.settings.max_file_bytes
    if (size := form.file.size or 0) > limit:
        raise HTTPException(413, too_large(size, limit).message)
    arrival = Arrival(
        # Browsers on Windows have sent whole paths.
        file=PureWindowsPath(form.file.filename or "").name[-MAX_FILE_NAME_LENGTH:] or "upload",
        folder=runtime.settings.folder(form.folder) if form.folder else None,
        settings=check_file_settings(settings | (form.model_extra or {})),
    )
    snapshot = await asyncio.to_thread(runtime.blobs.snapshot, form.file.file)
    entry = await receive(runtime, arrival, snapshot)
    assert entry
    return entry.as_job()


async def _refuse(request: Request, problem: Exception) -> JSONResponse:
    if is_outage(problem):
        # The cause may name hosts and paths, and /healthz is open to all.
        detail = "The database or disk is unavailable. Try again shortly."
        return JSONResponse({"detail": detail}, 503, {"Retry-After": "5"})
    if not isinstance(problem, UsageError):
        raise problem
    return JSONResponse({"detail": str(problem)}, _CODES.get(type(problem), 400))


def create_app(runtime: Runtime) -> FastAPI:
    # The interactive pages are off because they load their scripts from other hosts.
    app = FastAPI(title="Forebay", version=version("forebay"), docs_url=None, redoc_url=None)
    app.state.runtime = runtime
    app.include_router(router)
    app.add_middleware(Guard, settings=runtime.settings)
    for kind in (UsageError, OutageError, OSError):
        app.add_exception_handler(kind, _refuse)
    return app

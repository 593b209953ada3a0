"""What the endpoints share."""

from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel

from forebay.clearance import Clearance
from forebay.errors import ForbiddenError, WrongStateError
from forebay.jobs import Job, Status
from forebay.ledger.entry import Entry
from forebay.ledger.queries import find_entry
from forebay.ledger.redaction import jobs_as_seen
from forebay.privacies import clearance_of
from forebay.runtime import Runtime


class Problem(BaseModel):
    detail: str


def problems(*codes: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": Problem} for code in codes}


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


Forebay = Annotated[Runtime, Depends(_runtime)]


async def _clearance(runtime: Forebay, request: Request) -> Clearance:
    return await clearance_of(runtime.db.read, request.state.token)


Caller = Annotated[Clearance, Depends(_clearance)]


async def _unlimited(caller: Caller) -> Clearance:
    if caller.level is not None:
        raise ForbiddenError("This bears on files of every privacy. It needs a token for all.")
    return caller


Unlimited = Annotated[Clearance, Depends(_unlimited)]


async def visible_entry(runtime: Runtime, caller: Clearance, job_id: str) -> Entry:
    """A job above the caller's level is as absent as one that does not exist."""
    return await find_entry(runtime.db, job_id, caller)


async def readable_entry(runtime: Runtime, caller: Clearance, job_id: str) -> Entry:
    """Until a file has been read, nobody knows how private its importers hold it to be."""
    entry = await visible_entry(runtime, caller, job_id)
    is_unread = not entry.ended or (entry.status == Status.FAILED and not entry.importers)
    if caller.level is not None and is_unread and entry.received_by != caller.who:
        raise WrongStateError(f"Job {entry.id} is {entry.status}, so its privacy is not yet known.")
    return entry


async def shown_job(runtime: Runtime, caller: Clearance, job_id: str) -> Job:
    entry = await visible_entry(runtime, caller, job_id)
    return (await jobs_as_seen(runtime.db.read, [entry], caller))[0]

"""What the endpoints share."""

from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel

from forebay.clearance import Clearance
from forebay.ledger.entry import Entry
from forebay.ledger.queries import find_entry
from forebay.runtime import Runtime

#: A token names nobody, so this is all that the record of changes can say.
WHO = "api"


class Problem(BaseModel):
    detail: str


def problems(*codes: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": Problem} for code in codes}


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


Forebay = Annotated[Runtime, Depends(_runtime)]


async def _clearance(request: Request) -> Clearance:
    clearance: Clearance = request.scope.get("clearance", Clearance())
    return clearance


Caller = Annotated[Clearance, Depends(_clearance)]


async def visible_entry(runtime: Runtime, caller: Clearance, job_id: str) -> Entry:
    """A job above the caller's level is as absent as one that does not exist."""
    return await find_entry(runtime.db, job_id, caller)

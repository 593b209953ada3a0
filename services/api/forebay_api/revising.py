"""The endpoints that retry and undo jobs."""

import asyncio
from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from forebay.clearance import Clearance
from forebay.errors import ForbiddenError, NotFoundError, WrongStateError
from forebay.file_settings import check_file_settings
from forebay.jobs import Job, Status
from forebay.ledger import revising
from forebay.ledger.entry import Entry
from forebay.ledger.queries import IS_MENDED, JobFilter
from forebay.ledger.resume import settings_for
from forebay.runtime import Runtime
from forebay_api.permission import check_allowed
from forebay_api.routing import Caller, Forebay, problems, shown_job, visible_entry

MAX_REFUSALS = 100

# Generously, all that an undo may end or bring back: members, versions and their copies.
_HIDDEN_KIN = f"""
WITH own AS (SELECT id FROM jobs WHERE id = $1 OR parent_id = $1 OR origin = $2 OR chain = $3)
SELECT 1 FROM jobs j
WHERE (status IN ('committed', 'superseded', 'duplicate') OR superseded_by IS NOT NULL)
AND NOT dry_run AND NOT {IS_MENDED}
AND (id IN (SELECT id FROM own) OR duplicate_of IN (SELECT id FROM own)
    OR superseded_by IN (SELECT id FROM own))
AND {{}} IS NOT TRUE LIMIT 1"""


class Retry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    settings: dict[str, str | int | float] = Field(default_factory=dict)


class RefusedJob(BaseModel):
    id: str
    reason: str


class Retried(BaseModel):
    started: int = 0
    refused_count: int = 0
    refused: list[RefusedJob] = Field(default_factory=list, description="The first 100.")


router = APIRouter()


@router.post("/jobs/retry", status_code=202, responses=problems(400))
async def retry_many(
    runtime: Forebay,
    caller: Caller,
    wanted: Annotated[JobFilter, Query()],
    given: Retry | None = None,
) -> Retried:
    """Retry all jobs that match. With no `status`, those that are committed or need attention."""
    settings = await asyncio.to_thread(check_file_settings, given.settings if given else {})
    retried = Retried()
    async for job_id in revising.matching(runtime.db, wanted, caller):
        try:
            await _retry(runtime, caller, job_id, settings)
            retried.started += 1
        except (WrongStateError, NotFoundError, ForbiddenError) as refusal:
            retried.refused_count += 1
            if len(retried.refused) < MAX_REFUSALS:
                retried.refused.append(RefusedJob(id=job_id, reason=str(refusal)))
    return retried


@router.post("/jobs/{job_id}/retry", status_code=202, responses=problems(400, 404, 409))
async def retry(runtime: Forebay, caller: Caller, job_id: str, given: Retry | None = None) -> Job:
    """Read the kept file again. A committed job keeps its rows until its `attempt` succeeds."""
    followed = await _retry(runtime, caller, job_id, given.settings if given else {})
    return await shown_job(runtime, caller, followed)


@router.post("/jobs/{job_id}/undo", status_code=202, responses=problems(404, 409))
async def undo(runtime: Forebay, caller: Caller, job_id: str) -> Job:
    """Take the job's rows out, and bring back what they replaced. See its `attempt` meanwhile."""
    entry = await _holder(runtime, caller, job_id)
    if entry.status == Status.DUPLICATE and caller.level is not None:
        # The ledger's refusal would name the job that has them.
        raise WrongStateError(f"Job {job_id} is a duplicate, so it has no rows to undo.")
    sql = _HIDDEN_KIN.format(caller.admits_job("j"))
    if caller.level is not None and await runtime.db.read(sql, entry.id, entry.origin, entry.chain):
        raise ForbiddenError("That could change jobs above this token's privacy.")
    followed = await revising.undo(runtime, entry.id, caller.who, caller)
    return await shown_job(runtime, caller, followed)


async def _retry(
    runtime: Runtime, caller: Clearance, job_id: str, settings: Mapping[str, object]
) -> str:
    entry = await _holder(runtime, caller, job_id)
    asked = dict(settings)
    if asked.keys() - {"privacy"}:
        # Another location or time zone could put its values in the place of hidden ones.
        present = await settings_for(runtime, entry)
        asked.setdefault("on_conflict", present.get("on_conflict", "replace"))
    await check_allowed(runtime, caller, asked, entry)
    return await revising.retry(runtime, entry.id, settings, caller.who)


async def _holder(runtime: Runtime, caller: Clearance, job_id: str) -> Entry:
    """The last version of a grown file may be more private than the one that is named."""
    await visible_entry(runtime, caller, job_id)
    return await visible_entry(runtime, caller, (await revising.holder_of(runtime.db, job_id)).id)

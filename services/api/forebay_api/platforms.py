"""The endpoints for platforms and the record of changes."""

from typing import Annotated

from fastapi import APIRouter, Query, UploadFile
from pydantic import BaseModel, Field

from forebay.ledger.changes import Change, ChangeFilter, list_changes
from forebay.paging import Page
from forebay.platforms import edits
from forebay.platforms.from_csv import load_platforms
from forebay.platforms.lookup import PlatformFilter, find_platform, list_platforms
from forebay.platforms.model import Platform, PlatformEdit
from forebay_api.routing import Caller, Forebay, Unlimited, problems

router = APIRouter()


class Merge(BaseModel):
    into: int = Field(description="The platform that remains.")


@router.get("/platforms")
async def platforms(
    runtime: Forebay, caller: Caller, wanted: Annotated[PlatformFilter, Query()]
) -> Page[Platform]:
    return await list_platforms(runtime.db.read, wanted, caller)


@router.post("/platforms", status_code=201, responses=problems(400, 409))
async def add_platform(runtime: Forebay, caller: Unlimited, edit: PlatformEdit) -> Platform:
    async with runtime.db.transaction() as transaction:
        return await edits.add_platform(transaction, edit, caller.who)


@router.post("/platforms/csv", responses=problems(400, 413))
async def load_csv(runtime: Forebay, caller: Unlimited, file: UploadFile) -> list[Platform]:
    """Add or update a platform for each row, or none if a row is wrong."""
    content = await file.read()
    async with runtime.db.transaction() as transaction:
        return await load_platforms(transaction, content, caller.who)


@router.get("/platforms/{platform_id}", responses=problems(404))
async def platform(runtime: Forebay, caller: Caller, platform_id: int) -> Platform:
    return await find_platform(runtime.db.read, platform_id, caller)


@router.patch("/platforms/{platform_id}", responses=problems(400, 404, 409))
async def edit_platform(
    runtime: Forebay, caller: Unlimited, platform_id: int, edit: PlatformEdit
) -> Platform:
    """Any edit, even an empty one, confirms the platform."""
    async with runtime.db.transaction() as transaction:
        return await edits.edit_platform(transaction, platform_id, edit, caller.who)


@router.post("/platforms/{platform_id}/merge", responses=problems(404, 409))
async def merge_platform(
    runtime: Forebay, caller: Unlimited, platform_id: int, merge: Merge
) -> Platform:
    async with runtime.db.transaction() as transaction:
        return await edits.merge_platforms(transaction, platform_id, merge.into, caller.who)


@router.get("/changes")
async def changes(
    runtime: Forebay, caller: Caller, wanted: Annotated[ChangeFilter, Query()]
) -> Page[Change]:
    """Imports, answers and edits, newest first."""
    return await list_changes(runtime.db, wanted, caller)

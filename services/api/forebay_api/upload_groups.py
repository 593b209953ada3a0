"""The endpoint that tells an uploader which files belong together."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field

from forebay.companions import companion_rules
from forebay_api.routing import Forebay

MAX_NAMES = 5000

router = APIRouter()


class Groups(BaseModel):
    groups: list[list[str]] = Field(description="Each is a file, then its companions.")


@router.post("/files/groups")
async def upload_groups(
    runtime: Forebay,
    names: Annotated[
        list[Annotated[str, Field(max_length=255)]], Body(embed=True, max_length=MAX_NAMES)
    ],
) -> Groups:
    """Sort file names into what to send in each `POST /files`."""
    rules = await asyncio.to_thread(companion_rules, runtime.settings.plugin_folders)
    grouped = await asyncio.to_thread(rules.grouped, set(names), set(names))
    return Groups(groups=[[name, *grouped[name]] for name in sorted(grouped)])

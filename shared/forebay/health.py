"""What a service says to a probe. Anyone may ask, so it names no host and no cause."""

import asyncio
from typing import Literal

from pydantic import BaseModel, Field

from forebay.errors import OutageError
from forebay.runtime import Runtime

ANSWER_SECONDS = 2

Probe = Literal["/livez", "/readyz", "/healthz"]


class Health(BaseModel):
    status: Literal["ok", "unavailable"] = "ok"
    waits_for: list[Literal["database", "broker", "blobs"]] = Field(default_factory=list)

    @property
    def code(self) -> int:
        return 200 if self.status == "ok" else 503


async def health(probe: Probe, runtime: Runtime | None) -> Health:
    """`runtime` is None until the database has been opened.

    To answer at all is to be alive: an outage is waited out, and a restart would not end it.
    """
    found = Health()
    if probe != "/livez" and not (runtime and await _database_answers(runtime)):
        found.waits_for.append("database")
    if probe == "/readyz" and runtime and not runtime.bus.is_available:
        found.waits_for.append("broker")
    if probe == "/readyz" and runtime and not await _blobs_answer(runtime):
        found.waits_for.append("blobs")
    if found.waits_for:
        found.status = "unavailable"
    return found


async def _database_answers(runtime: Runtime) -> bool:
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            await runtime.db.now()
    except (OutageError, TimeoutError):
        return False
    return True


async def _blobs_answer(runtime: Runtime) -> bool:
    try:
        return await asyncio.wait_for(runtime.blobs.answers(), ANSWER_SECONDS)
    except TimeoutError:
        return False

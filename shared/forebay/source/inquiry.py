"""Asking a parser about a job's file. The inquiry goes by the bus, the answer by the blob store."""

import asyncio
import hashlib
import time

from forebay.errors import NotFoundError, OutageError, WrongStateError
from forebay.events import Event, Inquiry, Topic
from forebay.ledger.claims import stored
from forebay.ledger.entry import Entry
from forebay.runtime import Runtime

POLL_SECONDS = 0.02
MAX_POLL_SECONDS = 0.5
REMINDER_SECONDS = 10


def answer_name(entry: Entry, inquiry: Inquiry) -> str:
    """A job that is parsed again with other settings gets new answers."""
    asked = f"{stored(entry.parsed_with)}{entry.changed_at}{inquiry.model_dump_json()}"
    return f"{entry.id}-{hashlib.sha256(asked.encode()).hexdigest()[:32]}"


async def ask_parser(runtime: Runtime, entry: Entry, inquiry: Inquiry, seconds: float) -> bytes:
    """The answer, as JSON. Importers may be plug-ins, so only a parser runs them."""
    if not entry.ended:
        raise WrongStateError(f"Job {entry.id} is still {entry.status}.")
    entry.refuse_if_pruned()
    if entry.sha256 is None or entry.site != runtime.blobs.site:
        raise NotFoundError(f"The file of job {entry.id} is not kept in this home.")
    name = answer_name(entry, inquiry)
    started, reminders = time.monotonic(), 0
    while (answer := await asyncio.to_thread(runtime.blobs.read_page, name)) is None:
        waited = time.monotonic() - started
        if waited > seconds:
            raise OutageError("No parser has answered yet.")
        if waited >= reminders * REMINDER_SECONDS:
            reminders += 1
            await runtime.bus.publish(Topic.SOURCES, Event(job_id=entry.id, inquiry=inquiry))
        await asyncio.sleep(min(max(POLL_SECONDS, waited / 10), MAX_POLL_SECONDS))
    return answer

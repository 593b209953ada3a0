"""Answers inquiries about kept files, into the blob store: source pages, and trials of formats."""

import asyncio
import contextlib
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from forebay.errors import NotFoundError, SetupError
from forebay.events import FormatInquiry, Inquiry, PageInquiry, Topic
from forebay.formats.lessons import TRIAL_SECONDS, FormatPreview, Lesson
from forebay.jobs import Finding
from forebay.ledger.entry import Entry
from forebay.ledger.queries import find_entry
from forebay.ledger.resume import settings_for
from forebay.logs import about
from forebay.processes.pool import Pool
from forebay.runtime import Runtime, log, through_outages
from forebay.source.inquiry import answer_name
from forebay.source.page import SourcePage
from forebay.worker import ImporterCrashError
from forebay_parser.kept_file import Kept, kept_file
from forebay_parser.request import LessonRequest, PageRequest

_NOT_KEPT = "The file is not kept."


async def serve_pages(runtime: Runtime, *, warm: bool) -> None:
    """With processes of its own, so that looking at a file does not wait for ingesting."""
    stall, memory = runtime.settings.stall_seconds, runtime.settings.max_worker_bytes
    async with (
        contextlib.aclosing(Pool("forebay_parser.highlight", stall, memory)) as highlighters,
        contextlib.aclosing(Pool("forebay_parser.teaching", 2 * TRIAL_SECONDS, memory)) as teachers,
        runtime.bus.subscribe(Topic.SOURCES) as requests,
        asyncio.TaskGroup() as working,
    ):
        if warm:
            await highlighters.warm_up()
        free_workers = asyncio.Semaphore(runtime.settings.workers)
        in_hand: set[tuple[str, Inquiry]] = set()

        async def answer(job_id: str, inquiry: Inquiry) -> None:
            pool = highlighters if isinstance(inquiry, PageInquiry) else teachers
            try:
                await through_outages(partial(_answer, runtime, pool, job_id, inquiry))
            except Exception as problem:
                if not isinstance(problem, NotFoundError):
                    log.error(
                        "An inquiry cannot be answered: %s",
                        problem,
                        extra=about("page_failed", job_id),
                    )
            finally:
                in_hand.discard((job_id, inquiry))
                free_workers.release()

        while True:
            event = await requests.receive()
            if event.inquiry and (wanted := (event.job_id, event.inquiry)) not in in_hand:
                await free_workers.acquire()
                in_hand.add(wanted)
                working.create_task(answer(*wanted))
            await requests.acknowledge()


async def _answer(runtime: Runtime, pool: Pool, job_id: str, inquiry: Inquiry) -> None:
    entry = await find_entry(runtime.db, job_id)
    name = answer_name(entry, inquiry)
    if await asyncio.to_thread(runtime.blobs.read_page, name):
        return
    answer: SourcePage | Lesson
    if isinstance(inquiry, PageInquiry):
        answer = await _page(runtime, pool, entry, inquiry.first_line)
    else:
        answer = await _lesson(runtime, pool, entry, inquiry)
    await asyncio.to_thread(runtime.blobs.write_page, name, answer.model_dump_json())


def _surroundings(runtime: Runtime, entry: Entry, kept: Kept) -> dict[str, Any]:
    return {
        "name": entry.file,
        "companions": kept.companions,
        "plugins": runtime.settings.plugin_folders,
        "formats": runtime.settings.formats,
        "catalogue": runtime.settings.catalogue,
    }


async def _page(runtime: Runtime, pool: Pool, entry: Entry, first_line: int) -> SourcePage:
    try:
        async with kept_file(runtime, entry) as kept:
            request = PageRequest(
                **_surroundings(runtime, entry, kept),
                path=kept.path,
                settings=entry.parsed_with,
                first_line=first_line,
            )
            try:
                return await pool.call("highlighted", request, SourcePage)
            except (ImporterCrashError, SetupError) as crash:
                page = await pool.call("plain", request, SourcePage)
                page.note = f"The text is not highlighted. {crash}"
                return page
    except FileNotFoundError:
        return SourcePage(first_line=first_line, note=_NOT_KEPT)


async def _lesson(runtime: Runtime, pool: Pool, entry: Entry, inquiry: FormatInquiry) -> Lesson:
    settings = await settings_for(runtime, entry)
    settings.pop("format", None)
    seconds = min(TRIAL_SECONDS, runtime.settings.stall_seconds)
    try:
        async with kept_file(runtime, entry) as kept:
            # Made here, since a worker that is killed cannot clear up.
            with tempfile.TemporaryDirectory() as scratch:
                request = LessonRequest(
                    **_surroundings(runtime, entry, kept),
                    path=kept.path.resolve(strict=True),
                    settings=settings,
                    yaml=inquiry.yaml,
                    save_as=inquiry.save_as,
                    scratch=Path(scratch),
                )
                async with asyncio.timeout(seconds):
                    return await pool.call("lesson", request, Lesson)
    except TimeoutError:
        problem = f"Reading was stopped after {seconds:g} seconds. An expression may be too slow."
    except (ImporterCrashError, SetupError) as crash:
        problem = str(crash)
    except FileNotFoundError:
        problem = _NOT_KEPT
    preview = FormatPreview(mistakes=[Finding(rule="format", message=problem)])
    return Lesson(name="", yaml=inquiry.yaml or "", problem=problem, preview=preview)

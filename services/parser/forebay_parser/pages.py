"""Serves requests for pages of the highlighted source, into the blob store."""

import asyncio
import contextlib
from functools import partial

from forebay.blobs import write_whole
from forebay.errors import NotFoundError, SetupError
from forebay.events import Topic
from forebay.ledger.queries import find_entry
from forebay.logs import about
from forebay.processes.pool import Pool
from forebay.runtime import Runtime, log, through_outages
from forebay.source.page import SourcePage, cached_page
from forebay.worker import ImporterCrashError
from forebay_parser.kept_file import kept_companions, kept_file
from forebay_parser.request import PageRequest


async def serve_pages(runtime: Runtime, *, warm: bool) -> None:
    """With processes of its own, so that looking at a file does not wait for ingesting."""
    pool = Pool("forebay_parser.highlight", runtime.settings.stall_seconds)
    async with (
        contextlib.aclosing(pool),
        runtime.bus.subscribe(Topic.SOURCES) as requests,
        asyncio.TaskGroup() as working,
    ):
        if warm:
            await pool.warm_up()
        free_workers = asyncio.Semaphore(runtime.settings.workers)
        in_hand: set[tuple[str, int]] = set()

        async def make(job_id: str, first_line: int) -> None:
            try:
                await through_outages(partial(_make_page, runtime, pool, job_id, first_line))
            except Exception as problem:
                if not isinstance(problem, NotFoundError):
                    told = about("page_failed", job_id)
                    log.error("A page of job %s cannot be made: %s", job_id, problem, extra=told)
            finally:
                in_hand.discard((job_id, first_line))
                free_workers.release()

        while True:
            event = await requests.receive()
            if (wanted := (event.job_id, event.line or 1)) not in in_hand:
                await free_workers.acquire()
                in_hand.add(wanted)
                working.create_task(make(*wanted))
            await requests.acknowledge()


async def _make_page(runtime: Runtime, pool: Pool, job_id: str, first_line: int) -> None:
    entry = await find_entry(runtime.db, job_id)
    path = cached_page(runtime.blobs, entry, first_line)
    if path.exists():
        return
    try:
        async with kept_file(runtime, entry) as kept:
            request = PageRequest(
                name=entry.file,
                path=kept,
                companions=kept_companions(runtime, entry),
                plugins=runtime.settings.plugin_folders,
                formats=runtime.settings.formats,
                catalogue=runtime.settings.catalogue,
                settings=entry.parsed_with,
                first_line=first_line,
            )
            try:
                page = await pool.call("highlighted", request, SourcePage)
            except (ImporterCrashError, SetupError) as crash:
                page = await pool.call("plain", request, SourcePage)
                page.note = f"The text is not highlighted. {crash}"
    except FileNotFoundError:
        page = SourcePage(first_line=first_line, note="The file is not kept.")
    await asyncio.to_thread(write_whole, path, page.model_dump_json())

"""Tells the world of each ended job, and clears up after it. Doing so twice does no harm."""

import asyncio
import contextlib
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from forebay.blobs import write_whole
from forebay.bus import Bus
from forebay.errors import NotFoundError
from forebay.events import Event, Topic
from forebay.jobs import NEEDS_ATTENTION, SUCCEEDED, Job, Status
from forebay.ledger.attempts import close_attempt
from forebay.ledger.entry import Entry
from forebay.ledger.queries import find_entry
from forebay.ledger.resume import resume_if_answered
from forebay.logs import about
from forebay.report import report, summary
from forebay.runtime import Runtime, log, through_outages

# Kafka's clients take 1 MiB by default. The whole lists are in the ledger and the report's file.
MAX_FINDINGS_IN_EVENT = 100
MAX_REPORT_NAME_LENGTH = 50


async def run_reporter(runtime: Runtime, outlet: Bus | None = None) -> None:
    """Results and reports are published to `outlet`, by default the runtime's own bus."""
    async with _webhook(runtime) as wake_webhook, runtime.bus.subscribe(Topic.ENDED) as events:
        while True:
            job_id = (await events.receive()).job_id
            try:
                if await through_outages(partial(_report, runtime, outlet or runtime.bus, job_id)):
                    wake_webhook()
            except NotFoundError:
                message = "An event names the job %r, which this database lacks."
                log.debug(message, job_id, extra=about("event_skipped", job_id))
            except OSError as problem:
                message = "The report of job %s cannot be written: %s"
                log.error(message, job_id, problem, extra=about("report_failed", job_id))
            await events.acknowledge()


def _webhook(runtime: Runtime) -> contextlib.AbstractAsyncContextManager[Callable[[], None]]:
    if not runtime.settings.webhook:
        return contextlib.nullcontext(lambda: None)
    from forebay_writer.webhook import notifying

    return notifying(runtime)


def report_path(reports: Path, job: Job) -> Path:
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(job.file).name)[:MAX_REPORT_NAME_LENGTH]
    return reports / f"{name.lstrip('.')}.{job.id}.txt"


async def _report(runtime: Runtime, outlet: Bus, job_id: str) -> bool:
    """Whether there is something for the webhook."""
    entry = await find_entry(runtime.db, job_id)
    if entry.reported or not entry.ended:
        return False
    if entry.status == Status.HELD and await resume_if_answered(runtime, entry):
        return False
    job = entry.as_job()
    await asyncio.to_thread(_tidy, runtime, entry, job)
    if entry.attempt_of and await close_attempt(runtime, entry):
        return False
    lists = ("errors", "warnings", "questions", "unmapped")
    short = {name: getattr(job, name)[:MAX_FINDINGS_IN_EVENT] for name in lists}
    event = Event(job_id=job.id, job=job.model_copy(update=short))
    await outlet.publish(Topic.RESULTS, event)
    if job.status in NEEDS_ATTENTION:
        await outlet.publish(Topic.REPORTS, event)
    notifies = bool(runtime.settings.webhook) and job.status in NEEDS_ATTENTION and not job.dry_run
    if await runtime.db.execute(
        "UPDATE jobs SET reported = TRUE, manifest = NULL, notify_attempts = 0,"
        " notify_at = CASE WHEN $3 THEN changed_at END"
        " WHERE id = $1 AND changed_at = $2 AND NOT reported RETURNING id",
        entry.id,
        entry.changed_at,
        notifies,
    ):
        told = about("job_ended", job.id, file=job.file, status=job.status)
        log.info("%-10s %s  %s  %s", job.status, job.id, job.file, summary(job), extra=told)
    return notifies


def _tidy(runtime: Runtime, entry: Entry, job: Job) -> None:
    path = report_path(runtime.settings.reports, job)
    if job.status in NEEDS_ATTENTION:
        path.parent.mkdir(exist_ok=True)
        write_whole(path, report(job))
    else:
        path.unlink(missing_ok=True)
        # Not for the others: they may be going round again already. The sweep clears up for them.
        runtime.blobs.remove_batches(job.id)
    if entry.dry_run and job.status in SUCCEEDED:
        runtime.blobs.remove_file(job.id)
        for companion in entry.companions:
            runtime.blobs.remove_file(companion.snapshot)

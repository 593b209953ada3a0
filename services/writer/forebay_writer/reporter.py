"""Tells the world of each ended job, and clears up after it. Doing so twice does no harm."""

import asyncio
import contextlib
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from forebay.bus import Bus
from forebay.drafts import write_whole
from forebay.events import Event, Topic
from forebay.groups import MAX_JOBS
from forebay.jobs import NEEDS_ATTENTION, SUCCEEDED, Job, Status
from forebay.ledger.attempts import close_attempt
from forebay.ledger.entry import Entry
from forebay.ledger.resume import resume_if_answered
from forebay.logs import about
from forebay.private_folders import make_private
from forebay.report import report, summary
from forebay.runtime import Runtime, is_outage, log, through_outages
from forebay_writer.mending import MAY_MEND, newly_mended, record_mended

# Kafka's clients take 1 MiB by default. The whole lists are in the ledger and the report's file.
MAX_FINDINGS_IN_EVENT = 100
MAX_REPORT_NAME_LENGTH = 50
#: Differs once a job has changed, and then what was told of it is out of date.
_STATE = "(id || CAST(changed_at AS TEXT))"


async def run_reporter(runtime: Runtime, outlet: Bus | None = None) -> None:
    """Results and reports are published to `outlet`, by default the runtime's own bus."""
    async with _webhook(runtime) as wake_webhook, runtime.bus.subscribe(Topic.ENDED) as events:
        while True:
            job_ids = [event.job_id for event in await events.receive_up_to(MAX_JOBS)]
            if await through_outages(partial(_report, runtime, outlet or runtime.bus, job_ids)):
                wake_webhook()
            await events.acknowledge()


def _webhook(runtime: Runtime) -> contextlib.AbstractAsyncContextManager[Callable[[], None]]:
    if not runtime.settings.webhook:
        return contextlib.nullcontext(lambda: None)
    from forebay_writer.webhook import notifying

    return notifying(runtime)


def report_path(reports: Path, job: Job) -> Path:
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(job.file).name)[:MAX_REPORT_NAME_LENGTH]
    return reports / f"{name.lstrip('.')}.{job.id}.txt"


async def _report(runtime: Runtime, outlet: Bus, job_ids: list[str]) -> bool:
    """Whether there is something for the webhook."""
    sql = (
        f"SELECT *, {_STATE} AS state, {MAY_MEND} AS may_mend FROM jobs j"
        " WHERE id = ANY($1) ORDER BY rank"
    )
    rows = {row["id"]: row for row in await runtime.db.read(sql, job_ids)}
    for job_id in set(job_ids) - rows.keys():
        message = "An event names the job %r, which this database lacks."
        log.debug(message, job_id, extra=about("event_skipped", job_id))
    ended = [
        entry
        for entry in (Entry(**row) for row in rows.values() if not row["reported"])
        if entry.ended
        if not (entry.status == Status.HELD and await resume_if_answered(runtime, entry))
    ]
    mended = await _mend(runtime, [entry for entry in ended if rows[entry.id]["may_mend"]])
    for entry in ended:
        entry.superseded_by = mended.get(entry.id, entry.superseded_by)
    jobs = [
        job
        for entry, job in await asyncio.to_thread(_tidied, runtime, ended)
        if not (entry.attempt_of and await close_attempt(runtime, entry))
    ]
    if not jobs:
        return False
    await asyncio.gather(*(_publish(outlet, job) for job in jobs))
    notified = [job.id for job in jobs if job.status in NEEDS_ATTENTION and not job.dry_run]
    notified = notified if runtime.settings.webhook else []
    marked = await runtime.db.execute(
        "UPDATE jobs SET reported = TRUE, manifest = NULL, notify_attempts = 0,"
        " notify_at = CASE WHEN id = ANY($3) THEN changed_at END"
        f" WHERE id = ANY($1) AND {_STATE} = ANY($2) AND NOT reported RETURNING id",
        *([job.id for job in jobs], [rows[job.id]["state"] for job in jobs], notified),
    )
    reported = {row["id"] for row in marked}
    for job in (job for job in jobs if job.id in reported):
        told = about("job_ended", job.id, file=job.file, status=job.status)
        log.info("%-10s %s  %s  %s", job.status, job.id, job.file, summary(job), extra=told)
    return bool(notified)


async def _mend(runtime: Runtime, ended: list[Entry]) -> dict[str, str | None]:
    """Returns each changed job's new `superseded_by`. None of them is published again."""
    mended: dict[str, str | None] = {}
    for entry in ended:
        if versions := await newly_mended(runtime.db, entry):
            # The reports come first, since after a crash only what is unrecorded is found again.
            await asyncio.to_thread(_tidied, runtime, versions)
            await record_mended(runtime.db, versions)
            mended |= {one.id: one.superseded_by for one in versions}
    return mended


async def _publish(outlet: Bus, job: Job) -> None:
    lists = ("errors", "warnings", "questions", "unmapped")
    short = {name: getattr(job, name)[:MAX_FINDINGS_IN_EVENT] for name in lists}
    event = Event(job_id=job.id, job=job.model_copy(update=short))
    await outlet.publish(Topic.RESULTS, event)
    if job.status in NEEDS_ATTENTION:
        await outlet.publish(Topic.REPORTS, event)


def _tidied(runtime: Runtime, entries: list[Entry]) -> list[tuple[Entry, Job]]:
    """Without those whose report cannot be written. The sweep announces them again."""
    tidied = []
    for entry in entries:
        try:
            _tidy(runtime, entry, job := entry.as_job())
            tidied.append((entry, job))
        except OSError as problem:
            if is_outage(problem):
                raise
            message = "The report of job %s cannot be written: %s"
            log.error(message, entry.id, problem, extra=about("report_failed", entry.id))
    return tidied


def _tidy(runtime: Runtime, entry: Entry, job: Job) -> None:
    path = report_path(runtime.settings.reports, job)
    if entry.is_mended or (entry.pruned_at and job.status in NEEDS_ATTENTION):
        path.unlink(missing_ok=True)
    elif job.status in NEEDS_ATTENTION:
        make_private(path.parent)
        write_whole(path, report(job))
    else:
        path.unlink(missing_ok=True)
        # Not for the others: they may be going round again already. The sweep clears up for them.
        runtime.blobs.remove_batches(job.id)
    if entry.dry_run and job.status in SUCCEEDED:
        runtime.blobs.remove_file(job.id)
        for companion in entry.companions:
            runtime.blobs.remove_file(companion.snapshot)

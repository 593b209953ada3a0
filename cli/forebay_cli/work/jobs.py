"""`jobs`, `show` and `answers`."""

import math
from typing import Any

import click

from forebay.bus.memory import MemoryBus
from forebay.errors import NotFoundError
from forebay.ledger.changes import local_user, record_change
from forebay.ledger.queries import JobFilter, find_entry, list_jobs
from forebay.paging import MAX_PAGE_SIZE
from forebay.report import report
from forebay.settings import Settings
from forebay.settings_file import validated
from forebay.source.html import source_html
from forebay.source.page import source_page
from forebay_cli import assembly
from forebay_cli.terminal.output import print_job


async def print_jobs(settings: Settings, given: dict[str, Any], limit: int, as_json: bool) -> None:
    wanted, left = validated(JobFilter, given, "Filter"), limit
    async with assembly.open_database(settings) as db:
        while left:
            wanted.limit = min(left, MAX_PAGE_SIZE)
            page = await list_jobs(db, wanted)
            for job in page.items:
                print_job(job, as_json=as_json)
            left -= len(page.items)
            wanted.cursor = page.next
            if not page.next:
                break
    if wanted.cursor:
        click.echo("There are older jobs. Raise --limit to see them.", err=True)
    elif left == limit:
        click.echo("No jobs.", err=True)


async def print_report(settings: Settings, job_id: str, as_json: bool) -> None:
    async with assembly.open_database(settings) as db:
        job = (await find_entry(db, job_id)).as_job()
    click.echo(job.model_dump_json() if as_json else report(job).rstrip())


async def print_source(settings: Settings, job_id: str, line: int) -> None:
    async with MemoryBus() as bus, assembly.open_runtime(settings, bus) as runtime:
        entry = await find_entry(runtime.db, job_id)
        async with assembly.running(assembly.pages(runtime, warm=False)):
            page = await source_page(runtime, entry, line, seconds=math.inf)
    click.echo(source_html(entry.as_job(), page, line, linked=False).encode(), nl=False)


async def print_answers(settings: Settings, forget: tuple[str, str] | None) -> None:
    site = (await assembly.open_blobs(settings)).site
    async with assembly.open_database(settings) as db:
        if forget:
            async with db.transaction() as transaction:
                sql = "DELETE FROM folder_answers WHERE site = $1 AND folder = $2 AND key = $3"
                if not await transaction.execute(f"{sql} RETURNING key", site, *forget):
                    raise NotFoundError(f"No answer to {forget[1]!r} is kept for {forget[0]!r}.")
                details = {"key": forget[1]}
                await record_change(transaction, local_user(), "forget answer", forget[0], details)
        sql = "SELECT folder, key, value FROM folder_answers WHERE site = $1 ORDER BY folder, key"
        for row in await db.read(sql, site):
            click.echo(f"{row['folder']}  {row['key']}={row['value']}")

"""`jobs` and `show`."""

from typing import Any

import click

from forebay.ledger.queries import MAX_PAGE_SIZE, JobFilter, find_entry, list_jobs
from forebay.report import report
from forebay.settings import Settings, validated
from forebay_cli.assembly import open_database
from forebay_cli.output import print_job


async def print_jobs(settings: Settings, given: dict[str, Any], limit: int, as_json: bool) -> None:
    wanted, left = validated(JobFilter, given, "Filter"), limit
    async with open_database(settings) as db:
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
    async with open_database(settings) as db:
        job = (await find_entry(db, job_id)).as_job()
    click.echo(job.model_dump_json() if as_json else report(job).rstrip())

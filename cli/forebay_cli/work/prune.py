"""`prune`."""

import click

from forebay.bus.memory import MemoryBus
from forebay.ledger.changes import local_user
from forebay.pruning import Pruning, prune
from forebay.settings import Settings
from forebay.settings_file import validated
from forebay_cli import assembly


async def prune_home(settings: Settings, older_than: str, dry_run: bool) -> None:
    wanted = validated(Pruning, {"older_than": older_than, "dry_run": dry_run}, "Options")
    async with MemoryBus() as bus, assembly.open_runtime(settings, bus) as runtime:
        pruned = await prune(runtime, wanted, local_user())
    for job in pruned.jobs:
        click.echo(f"{job.status:<10} {job.id}  {job.file}")
    if unlisted := pruned.job_count - len(pruned.jobs):
        click.echo(f"and {unlisted:,} more")
    done = "Would prune" if dry_run else "Pruned"
    jobs = "job" if pruned.job_count == 1 else "jobs"
    click.echo(f"{done} {pruned.job_count:,} {jobs}: {pruned.bytes:,} bytes.")

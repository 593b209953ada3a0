"""`suggest`: prints a format file, with a preview in comments so that the output stays valid."""

import asyncio
import tempfile
from pathlib import Path

import click

from forebay.bus.memory import MemoryBus
from forebay.errors import FileError, SetupError, UsageError
from forebay.file_settings import check_file_settings
from forebay.formats.folder import place_for, save_format
from forebay.jobs import Job, Status, printable
from forebay.ledger.arrival import Arrival
from forebay.ledger.intake import receive
from forebay.ledger.queries import find_entry
from forebay.report import describe, previewed
from forebay.runtime import Runtime
from forebay.sdk import InputFile
from forebay.settings import Settings
from forebay_cli import assembly
from forebay_cli.terminal.following import POLL_SECONDS
from forebay_cli.terminal.output import MAX_DETAILS
from forebay_parser.matching import format_names
from forebay_parser.suggesting import suggest_format


async def suggest_from(
    settings: Settings, sample: Path, name: str | None, given: dict[str, str]
) -> int:
    """Returns 1 if the sample has no table, or the format would reject it."""
    given = check_file_settings(given)
    target = _target(settings, name) if name is not None else None
    if sample.stat().st_size > settings.max_file_bytes:
        raise UsageError(f"{sample} is over {settings.max_file_bytes:,} bytes (max_file_bytes).")
    try:
        suggestion = suggest_format(InputFile(sample, sample.name, given), name)
    except (FileError, SetupError) as fault:
        place = f", line {fault.line}" if isinstance(fault, FileError) and fault.line else ""
        click.echo(printable(f"{sample}{place}: {fault}"), err=True)
        return 1
    if target and suggestion.known_as:
        raise UsageError(
            f"Forebay already reads this file as {suggestion.known_as}, and would store it twice "
            "with a format in formats/. Write the format to a file, and give that with --format."
        )
    click.echo(yaml := suggestion.yaml)
    job, assumed = await _dry_run(settings, sample, given | check_file_settings({"format": yaml}))
    for line in _preview(job, assumed):
        click.echo(f"# {printable(line)}")
    if target:
        save_format(settings.formats, target.stem, yaml)
        click.echo(f"Saved as {target}", err=True)
    return int(job.status != Status.CHECKED)


def _target(settings: Settings, name: str) -> Path:
    if name.lower() in map(str.lower, format_names()):
        raise UsageError(f"{name} is one of Forebay's own formats. Give --save another name.")
    return place_for(settings.formats, name)


async def _dry_run(
    settings: Settings, sample: Path, given: dict[str, str]
) -> tuple[Job, dict[str, str]]:
    """The job, and the likely answers that it took to get past its questions.

    It runs in a home of its own, so that no held job is left among the user's.
    """
    with tempfile.TemporaryDirectory() as home:
        own = {"home": Path(home), "db": str(Path(home, "preview.db")), "kafka": None}
        own["blobs"] = Path(home, "blobs")
        scratch = settings.model_copy(update=own | {"connection": None, "plugins": None})
        async with (
            MemoryBus() as bus,
            assembly.open_runtime(scratch, bus) as runtime,
            assembly.running(*assembly.pipeline(runtime)),
        ):
            assumed: dict[str, str] = {}
            while True:
                job = await _checked(runtime, sample, given | assumed)
                likely = {each.key: each.suggestion for each in job.questions if each.suggestion}
                if not likely.keys() - assumed.keys():
                    return job, assumed
                assumed |= check_file_settings(likely)


async def _checked(runtime: Runtime, sample: Path, given: dict[str, str]) -> Job:
    with sample.open("rb") as source:
        snapshot = runtime.blobs.snapshot(source)
    entry = await receive(runtime, Arrival(sample.name, settings=given, dry_run=True), snapshot)
    assert entry
    while not (entry.ended or entry.status == Status.HELD):
        await asyncio.sleep(POLL_SECONDS)
        entry = await find_entry(runtime.db, entry.id)
    return entry.as_job()


def _preview(job: Job, assumed: dict[str, str]) -> list[str]:
    lines = ["Preview. Nothing was stored."]
    if assumed:
        pairs = ", ".join(f"{key}={value}" for key, value in assumed.items())
        lines.append(f"Forebay will ask for {', '.join(assumed)}. The preview assumes {pairs}.")
    if job.errors:
        lines.append(f"The sample would be {job.status}. Errors: {job.error_count:,}")
    lines += previewed(job.preview) if job.preview else []
    lines += [describe(error) for error in job.errors[:MAX_DETAILS]]
    lines += [f"{question.key}: {question.message}" for question in job.questions]
    return lines + [f"warning: {describe(warning)}" for warning in job.warnings[:MAX_DETAILS]]

"""How commands print jobs. Standard output has the results, and standard error all else."""

import shutil
import sys
import time
from collections import Counter

import click

from forebay.archives.wording import passed_over_lines
from forebay.jobs import Job, Status
from forebay.report import answer_command, awaited, describe, previewed, summary

MAX_DETAILS = 10
QUIET_SECONDS = 1
LOG_SECONDS = 5

_COLOURS = {
    Status.COMMITTED: "green",
    Status.CHECKED: "green",
    Status.HELD: "yellow",
    Status.UNMATCHED: "yellow",
    Status.REJECTED: "red",
    Status.FAILED: "red",
}


def print_job(job: Job, *, as_json: bool, details: bool = False) -> None:
    if as_json:
        click.echo(job.model_dump_json())
        return
    start = f"{click.style(f'{job.status:<10}', fg=_COLOURS.get(job.status))} {job.id}"
    if not details:
        click.echo(f"{job.received_at:%Y-%m-%d %H:%M:%S}  {start}  {job.file}  {summary(job)}")
        return
    said = "" if job.errors and not job.archive else summary(job)
    click.echo(f"{start}  {job.file}  {said}".rstrip())
    told = job.attempt or job
    lines = [describe(error) for error in told.errors]
    lines += [f"{question.key}: {question.message}" for question in told.questions]
    label = "" if job.status == Status.UNDONE else "warning: "
    lines += [f"{label}{describe(warning)}" for warning in told.warnings]
    unlisted = told.error_count - len(told.errors)
    if job.archive:
        lines += passed_over_lines(job.archive)
        unlisted += job.archive.passed_over_count - len(job.archive.passed_over)
    unlisted += len(lines[MAX_DETAILS:])
    lines = lines[:MAX_DETAILS]
    if unlisted:
        lines.append(f"and {unlisted:,} more: forebay show {job.id}")
    if job.preview:
        lines += previewed(job.preview)
    if job.status == Status.DUPLICATE and job.duplicate_of:
        lines.append(f"To read it again, as after a fix: forebay retry {job.duplicate_of}")
    job = job.model_copy(update={"questions": told.questions})
    if job.questions and not awaited(job):
        lines.append(f"Check the values, then answer: {answer_command(job)}")
    for line in lines:
        click.echo(f"    {line}")


def print_totals(totals: Counter[Status]) -> None:
    if not totals:
        click.echo("No new files.")
    elif totals.total() > 1:
        counts = ", ".join(f"{count:,} {status}" for status, count in totals.most_common())
        click.echo(f"{totals.total():,} files: {counts}")


class ProgressLine:
    """Rewritten in place on a terminal, an occasional line elsewhere, and silent on short work."""

    def __init__(self) -> None:
        self._started = self._logged = time.monotonic()
        self._shown = ""

    def show(self, text: str) -> None:
        now = time.monotonic()
        text = f"{now - self._started:.0f} s {text.rstrip()}"
        if not sys.stderr.isatty():
            if now - self._logged > LOG_SECONDS:
                self._logged = now
                click.echo(text, err=True)
        elif now - self._started > QUIET_SECONDS and text != self._shown:
            self._shown = text
            width = shutil.get_terminal_size().columns - 1
            click.echo(f"\r\x1b[K{text[:width]}", nl=False, err=True)

    def clear(self) -> None:
        if self._shown:
            self._shown = ""
            click.echo("\r\x1b[K", nl=False, err=True)

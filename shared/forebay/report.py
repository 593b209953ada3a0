"""A job in words: one line for a list, and a full report."""

import json
import shlex

from forebay.archives.wording import archive_lines, archive_summary
from forebay.companions import AWAITED
from forebay.formats.setting import is_definition
from forebay.jobs import (
    AT_FAULT,
    NEEDS_ATTENTION,
    Finding,
    Job,
    Preview,
    Question,
    Status,
    printable,
)


def summary(job: Job) -> str:
    """What came of the job, without its name and status."""
    outcome = _outcome(job)
    if mender := _mender(job):
        return f"mended by {mender}: {outcome}"
    if job.attempt_of and job.status in NEEDS_ATTENTION:
        return f"job {job.attempt_of} stays as it was: {outcome}"
    if not (attempt := job.attempt):
        return outcome
    stands = f"{attempt.status}, so these rows stay: see job {attempt.id}"
    return f"{outcome}; its {attempt.action} is {'on its way' if attempt.is_pending else stands}"


def _mender(job: Job) -> str | None:
    return job.superseded_by if job.status in AT_FAULT else None


def _outcome(job: Job) -> str:
    if job.archive and job.ended_at:
        return archive_summary(job.archive)
    if job.status == Status.UNDONE:
        return "its rows were taken out"
    if job.errors:
        more = f" (and {job.error_count - 1:,} more)" if job.error_count > 1 else ""
        return describe(job.errors[0]) + more
    if waiting := awaited(job):
        return f"waits for {printable(waiting.suggestion or '')}"
    if job.questions:
        return f"needs {', '.join(question.key for question in job.questions)}"
    if job.duplicate_of:
        return f"the same as job {job.duplicate_of}"
    if job.superseded_by:
        return f"replaced by job {job.superseded_by}"
    if job.ended_at is None:
        return f"{job.progress:.0%}" if job.progress is not None else ""
    counts = ", ".join(_of_kind(count, kind) for kind, count in job.counts.items() if count)
    counts = _in_tables(job.tables) or counts
    warnings = f"; {_count(len(job.warnings), 'warning')}" if job.warnings else ""
    if job.preview:
        counts = ", ".join(_of_kind(one.rows, kind) for kind, one in job.preview.kinds.items())
        return f"would store {_in_tables(job.preview.tables) or counts or 'no rows'}{warnings}"
    return (counts or "no rows") + warnings


def report(job: Job) -> str:
    is_void = (job.errors or job.questions) and not job.archive
    mender = _mender(job)
    void = "nothing was stored" + (f"; mended by {mender}" if mender else "")
    facts = {
        "Job": job.id,
        "Folder": job.folder,
        "Archive": job.parent_id,
        "Received": f"{job.received_at:%Y-%m-%d %H:%M:%S} UTC, by {job.received_by}",
        "Size": f"{job.size:,} bytes",
        "SHA-256": job.sha256,
        "Pruned": job.pruned_at and f"{job.pruned_at:%Y-%m-%d}, so the file is gone",
        "Companions": ", ".join(job.companions),
        "Importers": ", ".join(job.importers),
        "Settings": ", ".join(_setting(*each) for each in job.settings.items()),
        "Privacy": job.privacy,
        "Validation": "skipped" * job.validation_skipped,
        "Result": void if is_void else summary(job),
        "Values": ", ".join(f"{count:,} {what}" for what, count in job.values or () if count),
    }
    lines = [f"{job.file}: {job.status}", ""]
    lines += [f"  {label:<10} {fact}" for label, fact in facts.items() if fact]
    if job.preview and (preview := previewed(job.preview)):
        lines += ["", *preview]
    if len(tables := job.preview.tables if job.preview else job.tables) > 1:
        lines += ["", "Tables:", *(f"  {_in_tables({name: tables[name]})}" for name in tables)]
    if job.archive:
        lines += archive_lines(job.archive)
    if job.errors:
        shown = f", of which the first {len(job.errors):,}" * (job.error_count > len(job.errors))
        lines += ["", f"{_count(job.error_count, 'error')}{shown}:"]
        lines += [f"  {describe(error)}" for error in job.errors]
    if waiting := awaited(job):
        lines += ["", waiting.message]
    elif job.questions:
        lines += ["", f"{_count(len(job.questions), 'question')}:"]
        lines += [f"  {question.key}: {question.message}" for question in job.questions]
        lines += ["", "Check the values, then answer:", f"  {answer_command(job)}"]
        lines += ["Add --folder to answer for all files of its folder, now and later."]
    if job.warnings:
        lines += ["", f"{_count(len(job.warnings), 'warning')}:"]
        lines += [f"  {describe(warning)}" for warning in job.warnings]
    if job.unmapped:
        lines += ["", "Not in the id map, so not stored:", *(f"  {one}" for one in job.unmapped)]
    return "\n".join(lines) + "\n"


def previewed(preview: Preview) -> list[str]:
    lines = []
    for kind, one in preview.kinds.items():
        span = ""
        if one.first_time and one.last_time:
            span = f", {one.first_time:%Y-%m-%d %H:%M:%S} to {one.last_time:%Y-%m-%d %H:%M:%S} UTC"
        lines.append(f"{one.rows:,} {kind} of {', '.join(one.names)}{span}:")
        for row in one.sample:
            cells = {
                key: f"{cell:.8g}" if isinstance(cell, float) else cell for key, cell in row.items()
            }
            lines.append(
                "  " + " ".join(f"{k}={cell}" for k, cell in cells.items() if cell is not None)
            )
    if preview.new_platforms:
        lines.append(f"New platforms: {', '.join(preview.new_platforms)}")
    if preview.supersedes:
        lines.append(f"It would take the place of job {', '.join(preview.supersedes)}.")
    return list(map(printable, lines))


def answer_command(job: Job) -> str:
    def pair(question: Question) -> str:
        return f"{question.key}={question.suggestion or '...'}"

    return shlex.join(["forebay", "answer", job.id, *map(pair, job.questions)])


def describe(finding: Finding) -> str:
    place = [f"line {finding.line}"] if finding.line else []
    place += [finding.field] if finding.field else []
    return f"{', '.join(place)}: {finding.message}" if place else finding.message


def awaited(job: Job) -> Question | None:
    """The question that stands for a companion still to come. It takes no answer."""
    return next((question for question in job.questions if question.key == AWAITED), None)


def _setting(key: str, value: str) -> str:
    if key == "format" and is_definition(value):
        value = printable(json.loads(value).get("name", "(a definition)"))
    return "edits from the registry" if key == "edits" else f"{key}={value}"


def _in_tables(tables: dict[str, int]) -> str:
    where = next(iter(tables)) if len(tables) == 1 else _count(len(tables), "table")
    return f"{_count(sum(tables.values()), 'row')} in {where}" if tables else ""


def _of_kind(number: int, kind: str) -> str:
    return f"{number:,} {kind.replace('ies', 'y').removesuffix('s') if number == 1 else kind}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

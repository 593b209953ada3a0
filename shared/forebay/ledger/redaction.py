"""Takes out of jobs what they say of jobs, platforms and values that the caller may not see."""

import re

from forebay.clearance import Clearance
from forebay.file_settings import PLATFORM_PREFIX
from forebay.jobs import Finding, Job, Question, Remarks
from forebay.ledger.entry import Entry
from forebay.platforms.lookup import platform_condition
from forebay.privacies import hides_values
from forebay.store.database import Read

_LINKS = ("parent_id", "duplicate_of", "superseded_by", "attempt_of")
_UNSAID = "Which platform is it? To see the choices needs a token with a higher privacy."
_KEPT = Finding(rule="kept", message="Any stored values that differ stay, as on_conflict is keep.")


async def jobs_as_seen(read: Read, entries: list[Entry], caller: Clearance) -> list[Job]:
    jobs = [entry.as_job() for entry in entries]
    if caller.level is None:
        return jobs
    linked = [other for job in jobs for link in _LINKS if (other := getattr(job, link))]
    sql = f"SELECT id FROM jobs j WHERE id = ANY($1) AND {caller.admits_job('j')}"
    seen = {row["id"] for row in await read(sql, linked)}
    asking: list[Remarks] = [*jobs, *(job.attempt for job in jobs if job.attempt)]
    offered = [
        number for remarks in asking for one in remarks.questions for number in _offered(one)
    ]
    sql = f"SELECT id FROM platforms WHERE id = ANY($1) AND {platform_condition(caller)}"
    known = {row["id"] for row in await read(sql, offered)}
    for job in jobs:
        for link in _LINKS:
            if getattr(job, link) not in seen:
                setattr(job, link, None)
    for remarks in asking:
        remarks.questions = [
            one if _offered(one) <= known else Question(key=one.key, message=_UNSAID)
            for one in remarks.questions
        ]
    if await hides_values(read, caller):
        for job in jobs:
            _withhold_comparisons(job)
    return jobs


def _withhold_comparisons(job: Job) -> None:
    """How a file compares with stored values would let a sender try out what they are."""
    if any(count for _, count in job.values or ()):
        job.warnings = [one for one in job.warnings if one.rule not in ("changed", "kept")]
        job.warnings += [_KEPT] * (job.settings.get("on_conflict") == "keep")
    job.values = None


def _offered(question: Question) -> set[int]:
    if not question.key.startswith(PLATFORM_PREFIX):
        return set()
    return set(map(int, re.findall(r"#([0-9]{1,9})", question.message)))

"""Sending an ended job round again, with answers or after its cause was mended."""

import asyncio
from collections.abc import Mapping

from forebay.errors import UsageError, WrongStateError
from forebay.file_settings import check_file_settings
from forebay.folders import Folder
from forebay.jobs import ON_ITS_WAY, Status
from forebay.ledger.attempts import show_attempt
from forebay.ledger.changes import local_user, record_change
from forebay.ledger.claims import stored
from forebay.ledger.entry import Companion, Entry
from forebay.ledger.held import held_in
from forebay.ledger.parents import reopen
from forebay.ledger.queries import find_entry
from forebay.runtime import Runtime
from forebay.store.database import Transaction


async def answer(
    runtime: Runtime, job_id: str, answers: Mapping[str, object], *, for_folder: bool, who: str = ""
) -> list[str]:
    """Returns the jobs that go on: this one and, `for_folder`, all that waited for the same."""
    entry = await find_entry(runtime.db, job_id)
    if entry.attempt and entry.attempt.status == Status.HELD:
        entry = await find_entry(runtime.db, entry.attempt.id)
    if entry.awaited:
        raise WrongStateError(f"Job {job_id} needs no answer. {entry.remarks.questions[0].message}")
    checked = await asyncio.to_thread(check_file_settings, answers)
    if entry.status != Status.HELD:
        refusal = f"Job {job_id} is {entry.status}, so it has no question to answer."
        if entry.status not in ON_ITS_WAY:
            refusal += (
                f" To read it again with a setting, use 'forebay retry {job_id} --set KEY=VALUE'."
                " For all files of a watched folder, add the setting to its [[folders]] entry in"
                " forebay.toml."
            )
        raise WrongStateError(refusal)
    if not checked:
        raise UsageError("Give at least one answer.")
    if not for_folder:
        await resume_or_refuse(runtime, entry, {}, checked, who)
        return [entry.attempt_of or entry.id]
    if unasked := checked.keys() - {question.key for question in entry.remarks.questions}:
        raise UsageError(f"Job {job_id} did not ask for {min(unasked)!r}, so it is not remembered.")
    folder = entry.answers_folder
    if folder is None:
        raise UsageError(f"Job {job_id} is from no folder. Answer for the job alone.")
    async with runtime.db.transaction() as transaction:
        await transaction.execute_many(
            "INSERT INTO folder_answers VALUES ($1, $2, $3, $4)"
            " ON CONFLICT (site, folder, key) DO UPDATE SET value = excluded.value",
            [(entry.site, folder, key, value) for key, value in checked.items()],
        )
        await record_change(transaction, who or local_user(), "answer for folder", folder, checked)
    resumed = []
    for held in await held_in(runtime, folder):
        asked = {question.key for question in held.remarks.questions}
        wanted = {key: checked[key] for key in asked & checked.keys()}
        if wanted and await _resume(runtime, held, {}, wanted, who):
            resumed.append(held.attempt_of or held.id)
    return resumed


async def resume_answered(runtime: Runtime, folder: Folder) -> list[str]:
    """Let held jobs go on whose folder has since been given a setting that they asked for."""
    present, resumed = folder.settings, []
    for held in await held_in(runtime, folder.name):
        is_answered = _has_new_answer(held, held.folder_settings, present)
        if is_answered and await _resume(runtime, held, {}, {}, "watcher"):
            resumed.append(held.attempt_of or held.id)
    return resumed


async def resume_if_answered(runtime: Runtime, held: Entry) -> bool:
    """Its folder may have been given the answer while the job was on its way."""
    is_answered = _has_new_answer(held, held.parsed_with, await settings_for(runtime, held))
    return is_answered and await _resume(runtime, held, {}, {}, held.received_by)


async def settings_for(runtime: Runtime, entry: Entry) -> dict[str, str]:
    """From weakest to strongest: the folder's answers and settings, then the job's."""
    rows = await runtime.db.read(
        "SELECT key, value FROM folder_answers WHERE site = $1 AND folder = $2",
        entry.site,
        entry.answers_folder,
    )
    remembered: dict[str, str] = {row["key"]: row["value"] for row in rows}
    return remembered | entry.folder_settings | entry.settings | entry.answers


def _has_new_answer(held: Entry, before: Mapping[str, str], present: Mapping[str, str]) -> bool:
    keys = (question.key for question in held.remarks.questions)
    return any(present.get(key) not in (None, before.get(key)) for key in keys)


def check_kept(runtime: Runtime, entry: Entry) -> None:
    if entry.sha256 is None:
        raise WrongStateError(f"The file of job {entry.id} was never read. Drop it again.")
    if entry.site != runtime.blobs.site:
        raise WrongStateError(f"The file of job {entry.id} is kept in another home. Use --home.")


async def resume_or_refuse(
    runtime: Runtime, entry: Entry, settings: dict[str, str], answers: dict[str, str], who: str
) -> None:
    check_kept(runtime, entry)
    if not await _resume(runtime, entry, settings, answers, who):
        raise WrongStateError(f"Job {entry.id} has just been changed by someone else.")


async def _resume(
    runtime: Runtime, entry: Entry, settings: dict[str, str], answers: dict[str, str], who: str
) -> bool:
    async with runtime.db.transaction() as transaction:
        resumed = await restart(runtime, transaction, entry, settings, answers, who)
    if resumed:
        await runtime.announce(entry.id, Status.RECEIVED)
    return resumed


async def restart(
    runtime: Runtime,
    transaction: Transaction,
    entry: Entry,
    settings: dict[str, str],
    answers: dict[str, str],
    who: str,
    companions: list[Companion] | None = None,
) -> bool:
    """False if the job has changed meanwhile. Announce it once the transaction has committed."""
    columns = await todays_settings(runtime, entry, settings, answers)
    if not await send_round(
        transaction, entry, companions=companions or entry.companions, **columns
    ):
        return False
    if entry.parent_id:
        await reopen(transaction, entry.parent_id)
    if entry.attempt_of:
        await show_attempt(transaction, entry, pending=True)
    action = "companion" if companions else "answer" if answers else "retry"
    job_id, who = entry.attempt_of or entry.id, who or local_user()
    await record_change(transaction, who, action, entry.file, settings | answers, job_id)
    return True


async def todays_settings(
    runtime: Runtime, entry: Entry, settings: dict[str, str], answers: dict[str, str]
) -> dict[str, dict[str, str]]:
    """The ledger's columns for a job that goes round again."""
    folder = next((one for one in runtime.settings.job_folders if one.name == entry.folder), None)
    earlier_answers = {key: entry.answers[key] for key in entry.answers.keys() - settings.keys()}
    settings_now = entry.settings | settings
    if folder and folder.registry:
        settings_now.pop("edits", None)
        settings_now |= await asyncio.to_thread(folder.registry_settings, entry.file) | settings
    if not answers:
        # Only the command that asked for it may replace a table, not a retry long after.
        settings_now.pop("reset", None)
    if entry.attempt_of or entry.status in (Status.COMMITTED, Status.UNDONE):
        # As answers, corrections pass on to the grown file, which would otherwise revert them.
        earlier_answers |= {key: settings[key] for key in settings.keys() - {"reset", "edits"}}
    return {
        "folder_settings": folder.settings if folder else entry.folder_settings,
        "settings": settings_now,
        "answers": earlier_answers | answers,
    }


async def send_round(transaction: Transaction, entry: Entry, **columns: object) -> bool:
    """With `columns` set. False if the job has changed meanwhile, or its file was pruned."""
    changes = "".join(f", {name} = ${number}" for number, name in enumerate(columns, start=3))
    return bool(
        await transaction.execute(
            "UPDATE jobs SET status = 'received', reported = FALSE, changed_at = clock_timestamp(),"
            " failures = 0, interruptions = 0, remarks = '{}', manifest = NULL,"
            f" duplicate_of = NULL, superseded_by = NULL{changes}"
            " WHERE id = $1 AND changed_at = $2 AND pruned_at IS NULL RETURNING id",
            *(entry.id, entry.changed_at, *map(stored, columns.values())),
        )
    )

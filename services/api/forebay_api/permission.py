"""Which settings and answers a token with a privacy limit may give."""

from collections.abc import Mapping

from forebay.clearance import DEFAULT_PRIVACY, Clearance
from forebay.errors import ForbiddenError, UsageError
from forebay.folders import Folder
from forebay.jobs import Status
from forebay.ledger.entry import Entry
from forebay.ledger.held import held_in
from forebay.ledger.resume import settings_for
from forebay.privacies import HIDDEN_TABLES, TARGET, Privacies, hides_tables, hides_values
from forebay.runtime import Runtime


async def check_allowed(
    runtime: Runtime, caller: Clearance, given: Mapping[str, object], entry: Entry
) -> None:
    """For an answer or a retry of a job that the caller sees."""
    if caller.level is None:
        return
    present = await settings_for(runtime, entry)
    await _check_privacy(runtime, caller, given, present.get("privacy"))
    if entry.status != Status.COMMITTED or _moves_load(given):
        await _spare_hidden_tables(runtime, caller, {**present, **given}, entry.folder_settings)
    if "on_conflict" in given:
        await _spare_hidden_values(runtime, caller, given)


async def allowed_for_upload(
    runtime: Runtime, caller: Clearance, given: dict[str, str], folder: Folder | None
) -> dict[str, str]:
    """The settings that the upload goes on with."""
    if caller.level is None:
        return given
    of_folder = folder.settings if folder else {}
    await _check_privacy(runtime, caller, given, of_folder.get("privacy"))
    await _spare_hidden_tables(runtime, caller, of_folder | given, of_folder)
    return given | await _spare_hidden_values(runtime, caller, given)


async def allowed_for_answer(
    runtime: Runtime, caller: Clearance, given: Mapping[str, object], entry: Entry
) -> dict[str, object]:
    """Another location or time zone could put the job's values in the place of hidden ones."""
    await check_allowed(runtime, caller, given, entry)
    if caller.level is None or not given:
        return dict(given)
    return {**given, **await _spare_hidden_values(runtime, caller, given)}


async def check_allowed_for_folder(
    runtime: Runtime, caller: Clearance, given: Mapping[str, object], entry: Entry
) -> None:
    """Such an answer reaches the folder's other files, and all its later ones."""
    if caller.level is None:
        return
    privacies = await Privacies.of(runtime.db.read)
    of_folder = entry.folder_settings.get("privacy", DEFAULT_PRIVACY)
    reached = [one.id for one in await held_in(runtime, entry.answers_folder)]
    sql = f"SELECT 1 FROM jobs j WHERE id = ANY($1) AND NOT {caller.admits_job('j')} LIMIT 1"
    if (
        "privacy" in given
        or _moves_load(given)
        or not privacies.admit(caller, of_folder)
        or await runtime.db.read(sql, reached)
    ):
        raise ForbiddenError(
            "That could reach files above this token's privacy. Answer for the job alone."
        )
    on_conflict = entry.folder_settings.get("on_conflict", "replace")
    await _spare_hidden_values(runtime, caller, {"on_conflict": on_conflict, **given})


def _moves_load(given: Mapping[str, object]) -> bool:
    """`table.NAME` does so as much as `table`."""
    return any(key.partition(".")[0] in TARGET for key in given)


async def _check_privacy(
    runtime: Runtime, caller: Clearance, given: Mapping[str, object], present: str | None
) -> None:
    """Whoever sent a file may say how private it is, unless that was said above their level."""
    if "privacy" not in given or present is None:
        return
    privacies = await Privacies.of(runtime.db.read)
    is_lower = privacies.level(str(given["privacy"]).strip()) < privacies.level(present)
    if is_lower and privacies.knows(present) and not privacies.admit(caller, present):
        raise ForbiddenError(f"The file's privacy is {present}, which this token cannot lower.")


async def _spare_hidden_tables(
    runtime: Runtime,
    caller: Clearance,
    settings: Mapping[str, object],
    of_folder: Mapping[str, str],
) -> None:
    """Which tables a file fills is not known until it is read, so all of its domain count."""
    try:
        if await hides_tables(runtime.db.read, caller, settings, of_folder):
            raise ForbiddenError(HIDDEN_TABLES)
    except ValueError as fault:
        raise UsageError(f"Bad value for domain: {fault}.") from None


async def _spare_hidden_values(
    runtime: Runtime, caller: Clearance, given: Mapping[str, object]
) -> dict[str, str]:
    """Any hidden series counts, or the answer would tell which there are."""
    if not await hides_values(runtime.db.read, caller, or_soon=True):
        return {}
    if str(given.get("on_conflict", "keep")).strip().lower() != "keep":
        raise ForbiddenError(
            "That could replace values above this token's privacy. Use on_conflict=keep."
        )
    return {"on_conflict": "keep"}

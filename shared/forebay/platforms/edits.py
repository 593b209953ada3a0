"""Adding, editing and merging platforms. Each edit is recorded as a change."""

from collections.abc import Iterable, Mapping

from forebay.errors import UsageError, WrongStateError
from forebay.file_settings import did_you_mean
from forebay.ledger.changes import record_change
from forebay.names import folded
from forebay.platforms import DETAILS
from forebay.platforms.lookup import find_platform, platforms_where, privacy_names
from forebay.platforms.model import Platform, PlatformEdit
from forebay.store.database import Row, Transaction

_COLUMNS = dict.fromkeys(("identity", "name", "folded", "confirmed", *DETAILS), "TEXT")
_COLUMNS["confirmed"] = "BOOLEAN"


def identity(name: str | None, nationality: str | None, identifier: str | None) -> str:
    """What no two platforms share."""
    return "\n".join(map(folded, (name, nationality, identifier)))


async def insert_platforms(
    transaction: Transaction, platforms: Iterable[Mapping[str, str | None]], *, confirmed: bool
) -> list[Row]:
    """Returns the id, identity and name of each. One whose identity is taken is passed over."""
    rows = [
        (
            identity(one["name"], one.get("nationality"), one.get("identifier")),
            *(one["name"], folded(one["name"]), confirmed),
            *(one.get(detail) or "" for detail in DETAILS),
        )
        for one in platforms
    ]
    # Always in one order, so that two writers cannot each wait for the other.
    return await transaction.insert_new("platforms", _COLUMNS, sorted(rows), "id, identity, name")


async def add_synonyms(transaction: Transaction, platform_id: int, names: Iterable[str]) -> None:
    await transaction.execute_many(
        "INSERT INTO synonyms VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        [(folded(name), platform_id, name) for name in sorted(names)],
    )


async def with_identity(transaction: Transaction, edit: PlatformEdit | Platform) -> Platform | None:
    key = identity(edit.name, edit.nationality, edit.identifier)
    return next(iter(await platforms_where(transaction.execute, "identity = $1", key)), None)


async def add_platform(transaction: Transaction, edit: PlatformEdit, who: str) -> Platform:
    if edit.name is None:
        raise UsageError("A platform needs a name.")
    await transaction.lock("platforms")
    if taken := await with_identity(transaction, edit):
        raise WrongStateError(f"That is {taken.label} already.")
    details = await _checked(transaction, edit)
    await insert_platforms(transaction, [details], confirmed=True)
    added = await with_identity(transaction, edit)
    assert added
    await add_synonyms(transaction, added.id, edit.synonyms or [])
    added = await find_platform(transaction.execute, added.id)
    given = edit.model_dump(exclude_none=True)
    await record_change(transaction, who, "add platform", added.label, given)
    return added


async def edit_platform(
    transaction: Transaction, platform_id: int, edit: PlatformEdit, who: str
) -> Platform:
    """Any edit confirms the platform. Its old name becomes a synonym, so files still find it."""
    await transaction.lock("platforms")
    old = await find_platform(transaction.execute, platform_id)
    new = old.model_copy(update={**await _checked(transaction, edit), "confirmed": True})
    names = [*(old.synonyms if edit.synonyms is None else edit.synonyms), old.name]
    new.synonyms = [name for name in names if folded(name) != folded(new.name)]
    return await save_platform(transaction, old, new, who)


async def save_platform(
    transaction: Transaction, old: Platform, new: Platform, who: str
) -> Platform:
    if (taken := await with_identity(transaction, new)) and taken.id != old.id:
        raise WrongStateError(f"That would make it {taken.label}. Merge the two instead.")
    changes = ", ".join(f"{detail} = ${number}" for number, detail in enumerate(DETAILS, start=6))
    await transaction.execute(
        "UPDATE platforms SET identity = $2, name = $3, folded = $4, confirmed = $5,"
        f" {changes} WHERE id = $1",
        *(old.id, identity(new.name, new.nationality, new.identifier)),
        *(new.name, folded(new.name), new.confirmed),
        *(getattr(new, detail) or "" for detail in DETAILS),
    )
    await transaction.execute("DELETE FROM synonyms WHERE platform_id = $1", old.id)
    await add_synonyms(transaction, old.id, new.synonyms)
    saved = await find_platform(transaction.execute, old.id)
    before, after = (one.model_dump(exclude={"sensors"}) for one in (old, saved))
    if changed := {key: [before[key], after[key]] for key in after if before[key] != after[key]}:
        await record_change(transaction, who, "edit platform", saved.label, changed)
    return saved


async def merge_platforms(
    transaction: Transaction, platform_id: int, into_id: int, who: str
) -> Platform:
    """The first becomes part of the second, which gains its rows, names and missing details.

    No measurement is rewritten: the first stays in the table, pointing at the second.
    """
    await transaction.lock("platforms")
    gone, kept = [await find_platform(transaction.execute, one) for one in (platform_id, into_id)]
    if gone.id == kept.id:
        raise WrongStateError(f"Both are {kept.label} already.")
    await transaction.execute(
        "UPDATE platforms SET merged_into = $2, identity = NULL WHERE id = $1 OR merged_into = $1",
        gone.id,
        kept.id,
    )
    await transaction.execute("DELETE FROM synonyms WHERE platform_id = $1", gone.id)
    await record_change(transaction, who, "merge platform", gone.label, {"into": kept.label})
    details = {detail: getattr(kept, detail) or getattr(gone, detail) for detail in DETAILS}
    names = [*kept.synonyms, *gone.synonyms, gone.name]
    synonyms = [name for name in names if folded(name) != folded(kept.name)]
    merged = kept.model_copy(update={**details, "synonyms": synonyms, "confirmed": True})
    return await save_platform(transaction, kept, merged, who)


async def _checked(transaction: Transaction, edit: PlatformEdit) -> dict[str, str]:
    details: dict[str, str] = edit.model_dump(exclude_none=True, exclude={"synonyms"})
    if edit.privacy:
        known = await privacy_names(transaction.execute)
        if folded(edit.privacy) not in known:
            hint = did_you_mean(edit.privacy, list(known.values()))
            raise UsageError(f"There is no privacy {edit.privacy!r}. {hint}")
        details["privacy"] = known[folded(edit.privacy)]
    return details

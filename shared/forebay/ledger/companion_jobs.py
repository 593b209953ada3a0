"""What the ledger does when a file and its companion come at different times."""

from collections.abc import Collection, Mapping

from forebay.blobs import Snapshot
from forebay.errors import WrongStateError
from forebay.jobs import Status, printable
from forebay.ledger.entry import Companion, Entry
from forebay.ledger.orphans import keep, remove_spare, take_over
from forebay.ledger.resume import restart
from forebay.runtime import Runtime
from forebay.store.database import Transaction

_READ_NOTHING = (Status.RECEIVED, Status.PARSING, Status.UNMATCHED, Status.FAILED)


def listed(snapshots: Mapping[str, Snapshot]) -> list[Companion]:
    return [
        Companion(name=printable(name), snapshot=one.name, sha256=one.sha256)
        for name, one in snapshots.items()
    ]


async def supply(runtime: Runtime, held: Entry, come: Mapping[str, Snapshot], who: str) -> None:
    """Give a waiting job companions, so that it goes on."""
    for snapshot in come.values():
        await keep(runtime, snapshot)
    async with runtime.db.transaction() as transaction:
        spare = await go_on_with(runtime, transaction, held, come, {}, who)
    await remove_spare(runtime, [one.name for one in come.values()] if spare is None else spare)
    if spare is None:
        raise WrongStateError(f"Job {held.id} has just been changed by someone else.")
    await runtime.announce(held.id, Status.RECEIVED)


async def go_on_with(
    runtime: Runtime,
    transaction: Transaction,
    held: Entry,
    come: Mapping[str, Snapshot],
    settings: dict[str, str],
    who: str,
) -> list[str] | None:
    """The snapshots that the job no longer needs, or None if it has changed meanwhile."""
    new = listed(come)
    names = {one.name.lower() for one in new}
    staying = [one for one in held.companions if one.name.lower() not in names]
    if not await restart(runtime, transaction, held, settings, {}, who, staying + new):
        return None
    await take_over(transaction, [one.snapshot for one in new])
    return [one.snapshot for one in held.companions if one not in staying]


async def absorb_lone(
    transaction: Transaction, entry: Entry, origins: Collection[str]
) -> list[str]:
    """Supersede the jobs that its companions got by coming first, and return their ids."""
    if not origins or entry.dry_run:
        return []
    rows = await transaction.execute(
        "UPDATE jobs SET status = 'superseded', superseded_by = $1, remarks = '{}', owner = NULL,"
        " token = NULL, progress = NULL, reported = FALSE, changed_at = clock_timestamp()"
        " WHERE origin = ANY($2) AND site = $3 AND status = ANY($4) AND companions = '[]'"
        " AND NOT dry_run RETURNING id",
        entry.id,
        list(origins),
        entry.site,
        _READ_NOTHING,
    )
    return [row["id"] for row in rows]

"""Replaced rows are not kept, so an undo first has each job that is to come back read again.

That is done by attempts, which wait at the writer until the undo commits them.
"""

from forebay.errors import SetupError
from forebay.jobs import NEEDS_ATTENTION, Status
from forebay.ledger.entry import Entry
from forebay.ledger.revising import new_rereading
from forebay.store.database import Database, Transaction
from forebay_writer.undo_plan import described


async def attempts_on(
    transaction: Transaction, undo: Entry, coming: list[Entry], changed: dict[str, Status]
) -> dict[str, Entry]:
    """By the ids of their jobs, oldest first. Any that it has to start are added to `changed`."""
    sql = "SELECT * FROM jobs WHERE for_undo = $1 AND status <> 'superseded'"
    started = {row["attempt_of"]: Entry(**row) for row in await transaction.execute(sql, undo.id)}
    coming = sorted(coming, key=lambda old: old.rank)
    for old in coming:
        if (attempt := started.get(old.id)) is None:
            made = await new_rereading(transaction, old, undo.received_by, undo.id)
            changed |= {one.id: one.status for one in made}
            started[old.id] = made[-1]
        # A committed job that cannot fill its gaps loses nothing.
        elif attempt.status in NEEDS_ATTENTION and old.status != Status.COMMITTED:
            raise SetupError(_cannot_come_back(old, attempt))
    return {old.id: started[old.id] for old in coming}


async def seized(db: Database | Transaction, attempt: Entry, undo: Entry) -> Entry:
    """The attempt under the undo's claim. A worker that has it is only about to make it wait."""
    sql = "UPDATE jobs SET token = $2 WHERE id = $1 AND status = 'writing'"
    await db.execute(sql, attempt.id, undo.token)
    return attempt.model_copy(update={"token": undo.token})


def _cannot_come_back(old: Entry, attempt: Entry) -> str:
    why = (attempt.remarks.errors or attempt.remarks.questions)[0].message.rstrip(".?")
    return (
        f"Nothing was undone. {described(old)}, job {old.id}, is {attempt.status} when read again:"
        f" {why}. Mend that and undo again or, to do without it, first undo job {attempt.id}."
    )

"""Has a table's other files read again when one of its columns becomes text.

Their cells were stored as values, which lost `NA`, the last 0 of `1.50` and the spelling of dates.
Read again, they are as written, and so the table does not depend on the order of its files.
"""

import json

from forebay.findings import Findings
from forebay.jobs import ON_ITS_WAY, Status
from forebay.ledger.attempts import locked_entry
from forebay.ledger.entry import Entry
from forebay.ledger.revising import new_rereading
from forebay.store.database import Transaction
from forebay.tables.edits import Edits
from forebay.tables.made import MadeTable
from forebay.tables.names import source_of
from forebay.tables.stored import READ_AGAIN
from forebay_writer.tables.targets import Target


def _became_text(before: MadeTable | None, after: MadeTable) -> set[str]:
    """The unedited names of such columns."""
    as_written = ("empty", "markers", "text", "json", "binary")
    typed = {
        one.unedited_name
        for one in (before.columns if before else ())
        if one.type not in as_written
    }
    return typed & {one.unedited_name for one in after.columns if one.type == "text"}


async def _is_due(transaction: Transaction, job: Entry) -> bool:
    """Whether an attempt has yet to commit. The job shows it as pending until it is reported."""
    sql = "SELECT 1 FROM jobs WHERE id = $1 AND status = ANY($2)"
    return bool(job.attempt and await transaction.execute(sql, job.attempt.id, ON_ITS_WAY))


async def read_others_again(
    transaction: Transaction, entry: Entry, target: Target, findings: Findings
) -> dict[str, Status]:
    """Returns the jobs to announce after the commit."""
    if not (names := _became_text(target.before, target.table)):
        return {}
    changed: dict[str, Status] = {}
    count = 0
    for row in await transaction.execute(
        "SELECT jobs.*, column_names FROM table_loads JOIN jobs ON rank = job"
        " WHERE table_id = $1 AND job <> $2 AND row_count > 0 ORDER BY job",
        *(target.table.id, entry.rank),
    ):
        job = Entry(**row)
        # One that is on its way again will find the column as it is now.
        if names.isdisjoint(json.loads(row["column_names"])) or await _is_due(transaction, job):
            continue
        source = source_of(job.file, table=job.parsed_with.get("table"))
        # It would fill a table that --drop, --reset or --sloppy has kept it out of.
        lacks_a_table = len(job.tables) < len(json.loads(row["loaded"]))
        # It would undo the newer registry's edits.
        has_other_edits = Edits.of_job(job.parsed_with).of_source(source) != target.edits
        if job.site != entry.site or lacks_a_table or has_other_edits:
            message = f"{job.file} keeps the values that it was stored with. Load it again."
            findings.warn(message, rule="widened")
        elif not await _is_due(transaction, job := await locked_entry(transaction, job.id)):
            attempts = await new_rereading(transaction, job, job.received_by)
            changed |= {one.id: one.status for one in attempts}
            count += 1
    if count:
        message = f"Earlier files are read again, so that their text is as written: {count:,}."
        findings.warn(message, rule=READ_AGAIN)
    return changed

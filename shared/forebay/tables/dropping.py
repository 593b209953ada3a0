"""Taking rows and tables out again, and bringing their jobs up to date."""

from forebay.errors import UsageError
from forebay.jobs import Status
from forebay.ledger.changes import local_user, record_change
from forebay.ledger.claims import stored
from forebay.runtime import Runtime
from forebay.store.database import Transaction
from forebay.store.user_tables import RefusedError
from forebay.tables.made import JOB, LINE, MadeTable, erase_table, find_tables, lock_table
from forebay.tables.names import domain_name, table_name


async def rows_of(transaction: Transaction, job: int) -> str:
    """The condition for a job's rows, which include those of the versions that it grew from."""
    sql = "SELECT rank FROM jobs WHERE chain = (SELECT chain FROM jobs WHERE rank = $1)"
    ranks = {job, *(row["rank"] for row in await transaction.execute(sql, job))}
    return f"{JOB} IN ({', '.join(map(str, ranks))})"


async def withdraw(
    transaction: Transaction, table: MadeTable, job: int, from_line: int = 0
) -> None:
    """Take one job's rows out of one table, which the caller has locked."""
    store = transaction.user_tables()
    if await store.is_there(table):
        rows = f"{await rows_of(transaction, job)} AND {LINE} >= {from_line}"
        await store.run(f"DELETE FROM {table.sql_name} WHERE {rows}")
    await forget_load(transaction, table, job)


async def forget_load(transaction: Transaction, table: MadeTable, job: int) -> None:
    for record in ("table_loads", "set_aside_rows"):
        sql = f"DELETE FROM {record} WHERE job = $1 AND table_id = $2"
        await transaction.execute(sql, job, table.id)


async def jobs_in(transaction: Transaction, table: MadeTable) -> list[int]:
    sql = "SELECT job FROM table_loads WHERE table_id = $1 ORDER BY job"
    return [row["job"] for row in await transaction.execute(sql, table.id)]


async def forget_loads(
    transaction: Transaction, table: MadeTable, reset_by: str | None = None
) -> list[str]:
    """For a table whose rows are gone. Returns the jobs that this leaves `undone`.

    Each job that had rows there gets them back if the job `reset_by` is undone.
    """
    undone = []
    for job in await jobs_in(transaction, table):
        await forget_load(transaction, table, job)
        if not await recount(transaction, job):
            undone += await end_job(transaction, job, Status.UNDONE)
        sql = "UPDATE jobs SET superseded_by = $2 WHERE rank = $1"
        await transaction.execute(sql, job, reset_by)
    return undone


async def recount(transaction: Transaction, job: int) -> dict[str, int]:
    """Set a job's `tables` and `counts` from what it has stored now."""
    rows = await transaction.execute(
        "SELECT sql_name, row_count FROM table_loads JOIN made_tables ON id = table_id"
        " WHERE job = $1",
        job,
    )
    tables = {row["sql_name"]: row["row_count"] for row in rows}
    await transaction.execute(
        "UPDATE jobs SET tables = $2, counts = $3 WHERE rank = $1",
        *(job, stored(tables), stored({"rows": sum(tables.values())})),
    )
    return tables


async def end_job(
    transaction: Transaction, job: int, status: Status, successor: str | None = None
) -> list[str]:
    """Returns its id, to be announced after the commit, unless it had ended so before."""
    rows = await transaction.execute(
        "UPDATE jobs SET status = $2, superseded_by = $3, reported = FALSE,"
        " changed_at = clock_timestamp() WHERE rank = $1 AND status = 'committed' RETURNING id",
        *(job, status, successor),
    )
    return [row["id"] for row in rows]


async def drop_domain(runtime: Runtime, domain: str, table: str | None = None) -> list[str]:
    """Drop the tables that Forebay made in a domain, or the one named. Returns their SQL names."""
    db, domain = runtime.db, domain_name(domain)
    tables = await find_tables(db.read, "domain = $1", domain)
    if table:
        tables = [one for one in tables if table_name(table) in (one.name, one.unedited_name)]
    async with db.transaction() as transaction:
        store = transaction.user_tables()
        for one in tables:
            if await store.is_there(one) and (views := await store.views_on(one)):
                raise UsageError(
                    f"Nothing was dropped, since views use {one.sql_name}: {', '.join(views)}."
                    " Drop them first."
                )
    # One at a time, as PostgreSQL can lock only so many tables and indexes at once.
    dropped = [name for one in tables for name in await _drop(runtime, one)]
    if not table:
        async with db.transaction() as transaction:
            await transaction.user_tables().drop_domain_if_empty(domain)
    return dropped


async def _drop(runtime: Runtime, listed: MadeTable) -> list[str]:
    dropped, undone = [], []
    async with runtime.db.transaction() as transaction:
        store = transaction.user_tables()
        await lock_table(transaction, listed.domain, listed.source)
        for table in await find_tables(transaction.execute, "id = $1", listed.id):
            if await store.is_there(table):
                try:
                    await store.drop(table)
                except RefusedError as refusal:
                    raise UsageError(f"{table.sql_name} cannot be dropped: {refusal}") from None
                dropped.append(table.sql_name)
            undone = await forget_loads(transaction, table)
            await erase_table(transaction, table)
            await record_change(transaction, local_user(), "drop", table.sql_name, {})
    for job_id in undone:
        await runtime.announce(job_id, Status.UNDONE)
    return dropped

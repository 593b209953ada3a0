"""Brings a stored table to the names and types that it is to have, and says what that changed."""

import asyncio

from forebay.errors import FileError
from forebay.findings import Findings
from forebay.store.user_tables import UserTables
from forebay.tables.made import MadeTable
from forebay_writer.tables.rows import Rows


async def rename(store: UserTables, before: MadeTable, after: MadeTable) -> None:
    """Renames the table and its columns, in the database and in `before`."""
    if before.name != after.name:
        await store.rename(before, after.name)
        before.name, before.sql_name = after.name, after.sql_name
    there = await store.declared(before)
    names = {column.unedited_name: column.name for column in after.columns}
    kept = {one.name for one in before.columns if one.unedited_name not in names}
    renamed = [
        column
        for column in before.columns
        if column.name in there
        and names.get(column.unedited_name, column.name) not in {column.name, *kept}
    ]
    # In two steps, since columns may swap their names.
    for number, column in enumerate(renamed):
        await store.rename_column(before, column.name, f"_renamed{number}")
    for number, column in enumerate(renamed):
        column.name = names[column.unedited_name]
        await store.rename_column(before, f"_renamed{number}", column.name)


async def widen(
    store: UserTables, before: MadeTable, after: MadeTable, rows: Rows, findings: Findings
) -> None:
    there = await store.declared(before)
    stored = {column.name: column for column in before.columns}
    changes = []
    for column in after.columns:
        old = stored.get(column.name)
        if column.name not in there:
            await store.add_column(after, column)
            message = f"Added the column {column.name} ({column.sql_type}) to {after.sql_name}."
            findings.warn(message, rule="added", field=column.title or None)
        elif not old or old.declared != there[column.name]:
            raise FileError(
                f"The column {column.name} of {after.sql_name} was added or changed by hand."
                " Pin its type in the registry, and load with --reset.",
                rule="table",
            )
        elif (old.type, old.pinned) != (column.type, column.pinned):
            changes.append((old, column))
    for old, column in changes:
        if old.sql_type != column.sql_type:
            line, message = (
                None,
                (
                    f"{'Changed' if column.pinned else 'Widened'} the column {column.name} of"
                    f" {after.sql_name} from {old.sql_type} to {column.sql_type}."
                ),
            )
            if column.type == "text" and not column.pinned:
                if misfit := await asyncio.to_thread(rows.first_misfit, old):
                    line = misfit[0]
                    message += f" The first value that does not fit is {misfit[1]!r}."
                message += (
                    f" To make bad rows of such values, give the column 'type: {old.sql_type}' and"
                    " no 'inferred' in the registry, and load all the table's files with --reset."
                )
            findings.warn(message, rule="widened", line=line, field=column.title or None)
    if changes:
        await store.retype(after, changes)

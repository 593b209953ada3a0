"""The endpoints for tables and their rows."""

from typing import Annotated

from fastapi import APIRouter, Query

from forebay.errors import WrongStateError
from forebay.store.user_tables import RefusedError
from forebay_api.routing import Caller, Forebay, problems
from forebay_api.stored_rows import scope_of
from forebay_api.tables.model import RowFilter, RowPage, TableList
from forebay_api.tables.paging import page_of
from forebay_api.tables.sheets import find_sheet, list_sheets

router = APIRouter()


@router.get("/tables", responses=problems(404))
async def tables(runtime: Forebay, caller: Caller, job: str | None = None) -> TableList:
    """Loaded tables, then comments, contacts and activations if there are any, then graphs."""
    scope = await scope_of(runtime, caller, job)
    async with runtime.db.snapshot() as read:
        return TableList(items=await list_sheets(read, scope))


@router.get("/tables/{table_id}/rows", responses=problems(404, 409))
async def table_rows(
    runtime: Forebay, caller: Caller, table_id: str, wanted: Annotated[RowFilter, Query()]
) -> RowPage:
    """In the order in which they are stored."""
    scope = await scope_of(runtime, caller, wanted.job)
    async with runtime.db.scan() as transaction:
        name = (await find_sheet(transaction, scope, table_id)).table
    try:
        # Found again once it is locked, as a load may have replaced it meanwhile.
        async with runtime.db.scan(name) as transaction:
            sheet = await find_sheet(transaction, scope, table_id)
            return await page_of(transaction, sheet, wanted)
    except RefusedError as refusal:
        raise WrongStateError(f"The table cannot be read: {refusal}") from None

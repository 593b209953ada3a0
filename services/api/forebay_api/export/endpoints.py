"""The endpoints for getting data out."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from forebay.export.formats import FORMATS, GRAPHS, KINDS, TABLES, filters_for, formats_for
from forebay_api.export.graphs.stored import graph_names
from forebay_api.export.request import ExportRequest
from forebay_api.originals import attachment
from forebay_api.routing import Caller, Forebay, problems
from forebay_api.spooling import SpooledResponse

#: More wait their turn, so that exports leave connections for all else.
EXPORTS_AT_ONCE = 2
#: Each has a temporary file until its client has read it all.
DOWNLOADS_AT_ONCE = 8

router = APIRouter()

_FILE = {"schema": {"type": "string", "format": "binary"}}


class Exportable(BaseModel):
    #: The parameter that asks for it, and its value.
    parameter: str
    name: str
    formats: list[str]
    filters: list[str]


class FormatChoice(BaseModel):
    title: str
    suffix: str


class ExportChoices(BaseModel):
    items: list[Exportable]
    formats: dict[str, FormatChoice]


@router.get(
    "/export",
    response_class=Response,
    responses={
        200: {"content": {one.media_type: _FILE for one in FORMATS.values()}},
        **problems(400, 404),
    },
)
async def export(
    request: Request, runtime: Forebay, caller: Caller, wanted: Annotated[ExportRequest, Query()]
) -> Response:
    """Rows, a table or a graph as a file. A failure on the way breaks the connection."""
    from forebay_api.export.stream import exported  # polars would slow the start

    chosen = FORMATS[wanted.checked_format()]
    state = request.app.state
    if not hasattr(state, "export_turns"):
        state.export_turns = asyncio.Semaphore(EXPORTS_AT_ONCE)
        state.downloads = asyncio.Semaphore(DOWNLOADS_AT_ONCE)

    @contextlib.asynccontextmanager
    async def source() -> AsyncIterator[AsyncIterator[bytes]]:
        async with state.export_turns, exported(runtime.db, wanted, caller) as result:
            yield result.chunks

    stem = wanted.table or wanted.graph or "-".join(wanted.contents())
    headers = {"Content-Disposition": attachment(stem + chosen.suffix)}
    home = runtime.settings.home
    return SpooledResponse(source(), home, headers, chosen.media_type, state.downloads)


@router.get("/export/choices")
async def export_choices(runtime: Forebay, caller: Caller) -> ExportChoices:
    """What can be exported, with the formats and filters of each."""
    from forebay_api.export.tables import table_names

    found: list[tuple[str, str, str]] = [("kind", kind, kind) for kind in KINDS]
    found += [("table", name, TABLES) for name in await table_names(runtime.db.read, caller)]
    found += [("graph", name, GRAPHS) for name in await graph_names(runtime.db.read, caller)]
    return ExportChoices(
        items=[
            Exportable(
                parameter=key, name=name, formats=formats_for(what), filters=[*filters_for(what)]
            )
            for key, name, what in found
        ],
        formats={
            name: FormatChoice(title=one.title, suffix=one.suffix) for name, one in FORMATS.items()
        },
    )


@router.get("/export/check", status_code=204, responses=problems(400, 404))
async def check_export(
    runtime: Forebay, caller: Caller, wanted: Annotated[ExportRequest, Query()]
) -> None:
    """Refuses what `/export` would, and makes no file."""
    from forebay_api.export.stream import exported

    async with exported(runtime.db, wanted, caller):
        pass

"""The endpoints for series and grids."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from pydantic import Field

from forebay.paging import Page
from forebay_api.routing import Caller, Forebay, problems
from forebay_api.viewing import grid_listing, listing
from forebay_api.viewing.grid_listing import GRID_ID, Grid, GridFilter
from forebay_api.viewing.listing import MAX_ID, Holding, Series, SeriesFilter
from forebay_api.viewing.points import Plot, PlotFilter, plot_of

router = APIRouter(responses=problems(404))

SeriesId = Annotated[int, Path(ge=1, le=MAX_ID)]
GridId = Annotated[str, Path(pattern=GRID_ID)]


class GridWithLegend(Grid):
    minimum: float | None = Field(description="Null if every cell is missing.")
    maximum: float | None
    colours: list[str] = Field(description="The image's, evenly spaced from minimum to maximum.")


@router.get("/series")
async def list_series(
    runtime: Forebay, caller: Caller, wanted: Annotated[SeriesFilter, Query()]
) -> Page[Series]:
    """By location, then variable."""
    return await listing.list_series(runtime.db, caller, wanted)


@router.get("/series/{series_id}")
async def series(
    runtime: Forebay, caller: Caller, series_id: SeriesId, kind: Holding = "readings"
) -> Series:
    return await listing.find_series(runtime.db.read, caller, series_id, kind)


@router.get("/series/{series_id}/points", responses=problems(400))
async def series_points(
    runtime: Forebay, caller: Caller, series_id: SeriesId, wanted: Annotated[PlotFilter, Query()]
) -> Plot:
    """Stored readings. If they are many, each slice of time keeps its ends, peaks and flags."""
    async with runtime.db.snapshot() as read:
        return await plot_of(read, caller, series_id, wanted)


@router.get("/grids")
async def list_grids(
    runtime: Forebay, caller: Caller, wanted: Annotated[GridFilter, Query()]
) -> Page[Grid]:
    """By series, then time."""
    return await grid_listing.list_grids(runtime.db, caller, wanted)


@router.get("/grids/{grid_id}")
async def grid(runtime: Forebay, caller: Caller, grid_id: GridId) -> GridWithLegend:
    from forebay_api.viewing.grid_image import COLOURS, value_range

    found, cells = await grid_listing.find_grid(runtime.db.read, caller, grid_id)
    least, greatest = await asyncio.to_thread(value_range, cells)
    return GridWithLegend(**dict(found), minimum=least, maximum=greatest, colours=COLOURS)


@router.get(
    "/grids/{grid_id}/image",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}},
)
async def grid_image(
    runtime: Forebay,
    caller: Caller,
    grid_id: GridId,
    size: Annotated[int, Query(ge=1, le=4096, description="The longest side, at most.")] = 1024,
) -> Response:
    """Missing cells are transparent. A pixel that stands for many cells shows the most extreme."""
    from forebay_api.viewing.grid_image import png_of

    _, cells = await grid_listing.find_grid(runtime.db.read, caller, grid_id)
    return Response(await asyncio.to_thread(png_of, cells, size), media_type="image/png")

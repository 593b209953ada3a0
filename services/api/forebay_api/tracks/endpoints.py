"""The endpoints for tracks and the map behind them."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from forebay_api.routing import Caller, Forebay, problems
from forebay_api.stored_rows import scope_of
from forebay_api.tracks.coastline import CREDIT, Coastline, coastline_in
from forebay_api.tracks.listing import list_tracks
from forebay_api.tracks.model import PointFilter, PointsOfTracks, TrackFilter, TrackList, View
from forebay_api.tracks.points import points_of

router = APIRouter()


class Background(BaseModel):
    tiles: str | None = Field(description="The setting of that name.")
    credit: str


@router.get("/tracks", responses=problems(404))
async def tracks(
    runtime: Forebay, caller: Caller, wanted: Annotated[TrackFilter, Query()]
) -> TrackList:
    """The sensors that have positions, by platform."""
    scope = await scope_of(runtime, caller, wanted.job)
    async with runtime.db.snapshot() as read:
        return await list_tracks(read, scope, wanted.platform)


@router.get("/tracks/points", responses=problems(404))
async def track_points(
    runtime: Forebay, caller: Caller, wanted: Annotated[PointFilter, Query()]
) -> PointsOfTracks:
    """Positions in a view and just outside it, thinned without losing extremes and turns."""
    scope = await scope_of(runtime, caller, wanted.job)
    async with runtime.db.snapshot() as read:
        items = [await points_of(read, scope, one, wanted) for one in dict.fromkeys(wanted.track)]
    return PointsOfTracks(items=items)


@router.get("/map")
async def background(runtime: Forebay) -> Background:
    credits = filter(None, (runtime.settings.tiles and runtime.settings.tiles_credit, CREDIT))
    return Background(tiles=runtime.settings.tiles, credit=" · ".join(credits))


@router.get("/map/coastline")
def coastline(view: Annotated[View, Query()], response: Response) -> Coastline:
    """In as much detail as suits the view's width."""
    response.headers["Cache-Control"] = "private, max-age=86400"
    return coastline_in(view)

"""The endpoint for hourly, daily and monthly figures."""

from typing import Annotated

from fastapi import APIRouter, Query

from forebay_api.aggregates.figures import list_aggregates
from forebay_api.aggregates.model import AggregateFilter, AggregatePage
from forebay_api.routing import Caller, Forebay, problems

router = APIRouter()


@router.get("/aggregates", responses=problems(404))
async def aggregates(
    runtime: Forebay, caller: Caller, wanted: Annotated[AggregateFilter, Query()]
) -> AggregatePage:
    """By series, then time. Only a null `next` means that there is no more."""
    return await list_aggregates(runtime.db, runtime.settings.catalogue, wanted, caller)

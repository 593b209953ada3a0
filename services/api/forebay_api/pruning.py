"""The endpoint for pruning."""

from fastapi import APIRouter

from forebay.pruning import Pruned, Pruning, prune
from forebay_api.routing import Forebay, Unlimited, problems

router = APIRouter()


@router.post("/prune", responses=problems(400, 403))
async def prune_jobs(runtime: Forebay, caller: Unlimited, wanted: Pruning) -> Pruned:
    """Remove the kept files of old jobs that no stored row leads to."""
    return await prune(runtime, wanted, caller.who)

"""The endpoint for feeds."""

from fastapi import APIRouter

from forebay.ledger.feeds import Feeds, list_feeds
from forebay_api.routing import Caller, Forebay

router = APIRouter()


@router.get("/feeds")
async def feeds(runtime: Forebay, caller: Caller) -> Feeds:
    """Each feed's last success and last error, and whether it is overdue."""
    return await list_feeds(runtime.settings, runtime.db, runtime.blobs.site, caller)

"""The endpoints for probes and for Prometheus."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from forebay.health import Health, Probe, health
from forebay.runtime import Runtime
from forebay_api.metrics import exposition, measure
from forebay_api.routing import Caller, Forebay

router = APIRouter()


class _Exposition(PlainTextResponse):
    media_type = "text/plain; version=0.0.4"


@router.get("/metrics", response_class=_Exposition)
async def metrics(runtime: Forebay, caller: Caller) -> str:
    """The whole installation's, in Prometheus's text format."""
    return exposition(await measure(runtime, caller))


@router.get("/livez")
async def live(runtime: Forebay, response: Response) -> Health:
    """200 while the process answers, in an outage too."""
    return await _probed("/livez", runtime, response)


@router.get("/readyz", responses={503: {"model": Health}})
async def ready(runtime: Forebay, response: Response) -> Health:
    """200 while the database, the broker and the blob store answer."""
    return await _probed("/readyz", runtime, response)


@router.get("/healthz", responses={503: {"model": Health}})
async def healthy(runtime: Forebay, response: Response) -> Health:
    """200 while the database answers."""
    return await _probed("/healthz", runtime, response)


async def _probed(probe: Probe, runtime: Runtime, response: Response) -> Health:
    found = await health(probe, runtime)
    response.status_code = found.code
    return found

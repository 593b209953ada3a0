"""Answers probes where the API does not: in the other services, and until it has a database."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator
from typing import get_args

from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from forebay.bus import Bus
from forebay.health import Probe, health
from forebay.listening import address_of, bind, serve
from forebay.logs import about
from forebay.runtime import Runtime, log
from forebay.settings import Settings
from forebay_cli import assembly

# A database that is up opens sooner, and then the start is not slowed by a change of servers.
STAND_IN_SECONDS = 0.5


class _Probes:
    runtime: Runtime | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] in get_args(Probe):
            found = await health(scope["path"], self.runtime)
            reply = JSONResponse(found.model_dump(), found.code)
        elif self.runtime:
            reply = JSONResponse({"detail": f"Only these are here: {get_args(Probe)}."}, 404)
        else:
            detail = "Forebay is waiting for its database. Try again shortly."
            reply = JSONResponse({"detail": detail}, 503, {"Retry-After": "5"})
        await reply(scope, receive, send)


@contextlib.asynccontextmanager
async def probed_runtime(settings: Settings, bus: Bus) -> AsyncIterator[Runtime]:
    """For a service without the API, which answers probes on a port of its own."""
    probes = _Probes()
    with bind(settings.probe_host, settings.probe_port, "probe_port") as listener:
        address = address_of(listener)
        log.info("Probes are at %sreadyz", address, extra=about("listening", address=address))
        async with (
            assembly.running(serve(probes, listener)),
            assembly.open_runtime(settings, bus, patient=True) as probes.runtime,
        ):
            yield probes.runtime


@contextlib.asynccontextmanager
async def api_runtime(
    settings: Settings, bus: Bus, listener: socket.socket
) -> AsyncIterator[Runtime]:
    """Answers on the API's `listener` while the database is awaited, and then leaves it free."""

    async def stand_in() -> None:
        await asyncio.sleep(STAND_IN_SECONDS)
        await serve(_Probes(), listener.dup())

    async with contextlib.AsyncExitStack() as opened:
        async with assembly.running(stand_in()):
            opening = assembly.open_runtime(settings, bus, patient=True)
            runtime = await opened.enter_async_context(opening)
        yield runtime

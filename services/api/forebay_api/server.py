"""Serves the API within the caller's event loop."""

import asyncio
import contextlib
import socket
from collections.abc import Iterator

import uvicorn

from forebay.errors import UsageError
from forebay.runtime import Runtime, log
from forebay.settings import Settings
from forebay_api.app import create_app
from forebay_api.guard import is_loopback

GRACE_SECONDS = 2


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command handles signals, for all of its services at once."""
        yield


def listen(settings: Settings) -> socket.socket:
    """Apart from serving, so that a wrong address is refused before anything else starts."""
    host, port = settings.host, settings.port
    if not is_loopback(host) and not settings.token:
        raise UsageError(
            f"To listen on {host}, set a token of 16 or more characters: FOREBAY_TOKEN."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as problem:
        reason = (problem.strerror or "").partition(" (")[0]
        raise UsageError(f"Cannot listen on {host}:{port}: {reason}. Try another --port.") from None


async def run_api(runtime: Runtime, listener: socket.socket) -> None:
    config = uvicorn.Config(
        create_app(runtime),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = _Server(config)
    host, port = listener.getsockname()[:2]
    log.info("Jobs are at http://%s:%d/", f"[{host}]" if ":" in host else host, port)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        await serving

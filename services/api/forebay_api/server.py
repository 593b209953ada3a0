"""Serves the API within the caller's event loop."""

import socket

from forebay.errors import UsageError
from forebay.listening import address_of, bind, serve
from forebay.logs import about
from forebay.runtime import Runtime, log
from forebay.settings import Settings
from forebay_api.app import create_app
from forebay_api.guard import is_loopback


def listen(settings: Settings) -> socket.socket:
    """Apart from serving, so that a wrong address is refused before anything else starts."""
    if not is_loopback(settings.host) and not (settings.token or settings.tokens):
        raise UsageError(
            f"To listen on {settings.host}, set FOREBAY_TOKEN to 16 or more characters,"
            " or make a token with `forebay token`."
        )
    return bind(settings.host, settings.port, "--port")


async def run_api(runtime: Runtime, listener: socket.socket) -> None:
    app = create_app(runtime)
    address = address_of(listener)
    log.info("The console is at %s", address, extra=about("listening", address=address))
    await serve(app, listener)

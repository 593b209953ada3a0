"""Decides who may talk to the API, and how much they may send."""

import ipaddress
import re
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forebay.backlog import FULL, room_for_files
from forebay.errors import OutageError
from forebay.settings import Settings
from forebay_api.keys import Keys

MAX_BODY_BYTES = 1 << 20
#: Without the cause, which may name hosts and paths.
UNAVAILABLE = HTTPException(
    503, "The database, disk or a service is unavailable. Try again shortly.", {"Retry-After": "5"}
)

_PROBES = ("/healthz", "/livez", "/readyz")
_CONSOLE = re.compile(r"/|/console/.*")
_UPLOADS = re.compile(r"/files|/jobs/[^/]+/companions")
_READS = ("GET", "HEAD")
_OF_A_PROXY = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
#: Where the endpoint has not set its own.
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """Every path needs a token unless it is named here, so a new endpoint is never open."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._max_file_bytes = settings.max_file_bytes
        self._keys = Keys(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        request.state.keys = self._keys
        limit = MAX_BODY_BYTES + (self._max_file_bytes if _UPLOADS.fullmatch(scope["path"]) else 0)
        too_large = HTTPException(413, f"The request is larger than {limit:,} bytes.")
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = await self._refusal(request)
        if not refusal and int(request.headers.get("content-length", 0)) > limit:
            refusal = too_large
        app = self._app
        if refusal:
            app = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        await app(scope, counted, with_headers)

    async def _refusal(self, request: Request) -> HTTPException | None:
        path, is_read = request.scope["path"], request.method in _READS
        if is_read and path in _PROBES:
            return None
        # A web page elsewhere can point its own name at loopback.
        if not self._keys.are_needed and not is_loopback(_host_name(request.headers)):
            return HTTPException(403, "Without a token, only a loopback address is served.")
        if not self._keys.are_needed and any(name in request.headers for name in _OF_A_PROXY):
            return HTTPException(403, "To be served through a proxy, Forebay needs FOREBAY_TOKEN.")
        if _is_from_elsewhere(request.headers, is_read):
            return HTTPException(403, "Requests from other web sites are refused.")
        if path == "/session" or (is_read and _CONSOLE.fullmatch(path)):
            return None
        try:
            request.state.token = await self._keys.token_of(request.app.state.runtime.db, request)
        except OutageError:
            return UNAVAILABLE
        if request.state.token is None:
            message = "Sign in, or send a token as 'Authorization: Bearer TOKEN'."
            return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        if not is_read and request.state.token.access != "write":
            return HTTPException(403, "This token is read-only.")
        return await _lack_of_room(request) if path == "/files" and not is_read else None


async def _lack_of_room(request: Request) -> HTTPException | None:
    """Here, so that the answer comes before the file is sent."""
    try:
        has_room = await room_for_files(request.app.state.runtime)
    except OutageError:
        return UNAVAILABLE
    return None if has_room else HTTPException(503, FULL, {"Retry-After": "30"})


def _is_from_elsewhere(headers: Headers, is_read: bool) -> bool:
    """Another port of this host is elsewhere too, though it gets a SameSite cookie sent."""
    if site := headers.get("sec-fetch-site"):
        # The page that has a link cannot read what the link opens.
        is_link = is_read and headers.get("sec-fetch-dest") == "document"
        return site not in ("same-origin", "none") and not is_link
    # Browsers send no Sec-Fetch-Site over plain HTTP. A proxy may have changed the scheme.
    host = headers.get("host")
    return headers.get("origin") not in (None, f"http://{host}", f"https://{host}")


def _host_name(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""

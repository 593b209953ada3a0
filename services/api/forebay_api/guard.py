"""Decides who may talk to the API, and how much they may send."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forebay.settings import Settings

MAX_BODY_BYTES = 1 << 20


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        limit = MAX_BODY_BYTES + (self._settings.max_file_bytes if scope["path"] == "/files" else 0)
        too_large = HTTPException(413, f"The request is larger than {limit:,} bytes.")
        refusal = self._refusal(scope["path"], headers)
        if not refusal and int(headers.get("content-length", 0)) > limit:
            refusal = too_large
        if refusal:
            reply = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await reply(scope, receive, send)
            return
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        await self._app(scope, counted, send)

    def _refusal(self, path: str, headers: Headers) -> HTTPException | None:
        if path == "/healthz":
            return None
        if token := self._settings.token:
            given = headers.get("authorization", "").encode("latin-1")
            if secrets.compare_digest(given, f"Bearer {token}".encode()):
                return None
            message = "Send the token as 'Authorization: Bearer TOKEN'."
            return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        # A web page elsewhere can reach loopback through its visitor's browser.
        host = headers.get("host", "")
        if not is_loopback(_host_name(host)):
            return HTTPException(403, "Without a token, only a loopback address is served.")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return HTTPException(403, "Requests from other web sites are refused.")
        return None


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""

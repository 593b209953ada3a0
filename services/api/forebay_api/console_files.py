"""Serves the console's files from the installed package."""

from pathlib import Path
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

FOLDER = Path(__file__).with_name("console")
# Some systems map these suffixes wrongly, and a browser then refuses the file.
MEDIA_TYPES = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8"}


class _Files(StaticFiles):
    def __init__(self, tiles: str | None) -> None:
        super().__init__(directory=FOLDER)
        self._headers = {
            "Content-Security-Policy": _policy(tiles),
            "X-Content-Type-Options": "nosniff",
            # Or an upgrade would leave old modules beside new ones.
            "Cache-Control": "no-cache",
        }

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(self._headers)
        if media_type := MEDIA_TYPES.get(Path(path).suffix):
            response.headers["Content-Type"] = media_type
        return response


def _policy(tiles: str | None) -> str:
    address = urlsplit(tiles or "")
    tile_host = f" {address.scheme}://{address.netloc}" if tiles else ""
    return (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self';"
        f" img-src 'self'{tile_host}; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )


def add_console(app: FastAPI, tiles: str | None) -> None:
    """`tiles` is the address of map tiles, the one thing that may come from another host."""
    files = _Files(tiles)
    app.mount("/console", files)

    @app.get("/", include_in_schema=False)
    async def index(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

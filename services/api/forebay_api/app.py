"""The HTTP application."""

from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from forebay.errors import ForbiddenError, NotFoundError, OutageError, UsageError, WrongStateError
from forebay.runtime import Runtime, is_outage
from forebay_api import (
    feeds,
    formats,
    jobs,
    monitoring,
    platforms,
    pruning,
    revising,
    series,
    session,
    upload_groups,
)
from forebay_api.aggregates import endpoints as aggregates
from forebay_api.console_files import add_console
from forebay_api.export import endpoints as exports
from forebay_api.guard import UNAVAILABLE, Guard
from forebay_api.routing import problems
from forebay_api.tables import endpoints as tables
from forebay_api.tracks import endpoints as tracks

_ENDPOINTS = (
    tracks,
    tables,
    jobs,
    platforms,
    aggregates,
    feeds,
    series,
    monitoring,
    upload_groups,
    session,
    formats,
    pruning,
    revising,
    exports,
)
_CODES: dict[type[Exception], int] = {ForbiddenError: 403, NotFoundError: 404, WrongStateError: 409}


async def _refuse(request: Request, problem: Exception) -> JSONResponse:
    if is_outage(problem):
        return JSONResponse({"detail": UNAVAILABLE.detail}, 503, UNAVAILABLE.headers)
    if not isinstance(problem, UsageError):
        raise problem
    return JSONResponse({"detail": str(problem)}, _CODES.get(type(problem), 400))


async def _refuse_invalid(request: Request, invalid: Exception) -> JSONResponse:
    """As FastAPI does, but without quoting the input, which need not be fit for JSON."""
    assert isinstance(invalid, RequestValidationError)
    errors = [{key: error[key] for key in ("type", "loc", "msg")} for error in invalid.errors()]
    return JSONResponse({"detail": errors}, 422)


def create_app(runtime: Runtime) -> FastAPI:
    # The interactive pages are off because they load their scripts from other hosts.
    app = FastAPI(title="Forebay", version=version("forebay"), docs_url=None, redoc_url=None)
    app.state.runtime = runtime
    add_console(app, runtime.settings.tiles)
    for endpoints in _ENDPOINTS:
        app.include_router(endpoints.router, responses=problems(401, 403, 503))
    app.add_middleware(Guard, settings=runtime.settings)
    for kind in (UsageError, OutageError, OSError):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse_invalid)
    return app

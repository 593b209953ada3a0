"""Signing a browser in and out."""

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from forebay.privacies import clearance_of
from forebay.runtime import Runtime
from forebay.tokens import Token
from forebay_api.keys import SESSION_SECONDS, Keys, cookie_name
from forebay_api.routing import Forebay, problems

router = APIRouter()


class SignIn(BaseModel):
    token: str


class Session(BaseModel):
    signed_in: bool
    needs_token: bool
    name: str | None = Field(default=None, description="The token's.")
    may_write: bool = False
    privacy: str | None = Field(default=None, description="The highest shown. Null shows all.")


@router.get("/session")
async def session(runtime: Forebay, request: Request) -> Session:
    """What the caller may do. It needs no token."""
    keys: Keys = request.state.keys
    return await _described(runtime, keys, await keys.token_of(runtime.db, request))


@router.post("/session", responses=problems(400))
async def sign_in(runtime: Forebay, request: Request, response: Response, given: SignIn) -> Session:
    """Exchange a token for a cookie."""
    keys: Keys = request.state.keys
    if not (token := keys.token_for(given.token)):
        raise HTTPException(401, "That token is not known.", {"WWW-Authenticate": "Bearer"})
    described = await _described(runtime, keys, token)
    await keys.sign_out(runtime.db, request)
    # Behind a proxy, only the browser knows that it speaks TLS.
    is_secure = request.headers.get("origin", str(request.url)).startswith("https:")
    response.set_cookie(
        cookie_name(request),
        await keys.sign_in(runtime.db, token),
        max_age=SESSION_SECONDS,
        secure=is_secure,
        httponly=True,
        samesite="strict",
    )
    return described


@router.delete("/session")
async def sign_out(runtime: Forebay, request: Request, response: Response) -> Session:
    keys: Keys = request.state.keys
    await keys.sign_out(runtime.db, request)
    response.delete_cookie(cookie_name(request), httponly=True, samesite="strict")
    return await session(runtime, request)


async def _described(runtime: Runtime, keys: Keys, token: Token | None) -> Session:
    if token is None:
        return Session(signed_in=False, needs_token=True)
    caller = await clearance_of(runtime.db.read, token)
    return Session(
        signed_in=True,
        needs_token=keys.are_needed,
        name=token.name or None,
        may_write=caller.may_write,
        privacy=None if caller.level is None else token.privacy,
    )

"""Tells whose token a request bears, itself or by the cookie of a sign-in."""

import secrets
from datetime import UTC, datetime, timedelta

from starlette.requests import HTTPConnection

from forebay.settings import Settings
from forebay.store.database import Database
from forebay.tokens import ALL, Token, digest_of

SESSION_SECONDS = 7 * 24 * 3600
#: For each token. The oldest makes way.
MAX_SESSIONS = 1000
#: Stands for the setting `token`, and for anyone on loopback where there are no tokens.
OWNER = Token.model_construct(name="", sha256="", access="write", privacy=ALL)

_FORGET_OLD = f"""
DELETE FROM sign_ins WHERE expires_at < $1 OR token = $2 AND id NOT IN
    (SELECT id FROM sign_ins WHERE token = $2 ORDER BY expires_at DESC LIMIT {MAX_SESSIONS})
"""


def cookie_name(request: HTTPConnection) -> str:
    """Browsers send a host's cookies to all its ports, and each may have a Forebay."""
    return f"forebay-{digest_of(request.headers.get('host', ''))[:8]}"


class Keys:
    def __init__(self, settings: Settings) -> None:
        # Found by digest, so the time that a look-up takes says nothing of a secret.
        self._tokens = {token.sha256: token for token in settings.tokens}
        if settings.token:
            self._tokens[digest_of(settings.token)] = OWNER

    @property
    def are_needed(self) -> bool:
        return bool(self._tokens)

    def token_for(self, secret: str) -> Token | None:
        return self._tokens.get(digest_of(secret.strip()))

    async def token_of(self, db: Database, request: HTTPConnection) -> Token | None:
        if not self.are_needed:
            return OWNER
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.token_for(secret)
        if not (possible := self._sign_ins(request.cookies.get(cookie_name(request)))):
            return None
        sql = "SELECT id FROM sign_ins WHERE id = ANY($1) AND expires_at > $2"
        rows = await db.read(sql, list(possible), datetime.now(UTC))
        return possible[rows[0]["id"]] if rows else None

    async def sign_in(self, db: Database, token: Token) -> str:
        """The cookie's value. It is not the token, and is worth nothing after signing out."""
        cookie, now = secrets.token_urlsafe(32), datetime.now(UTC)
        own = next(key for key, one in self._sign_ins(cookie).items() if one is token)
        expiry = now + timedelta(seconds=SESSION_SECONDS)
        await db.execute("INSERT INTO sign_ins VALUES ($1, $2, $3)", own, token.name, expiry)
        await db.execute(_FORGET_OLD, now, token.name)
        return cookie

    async def sign_out(self, db: Database, request: HTTPConnection) -> None:
        if possible := self._sign_ins(request.cookies.get(cookie_name(request))):
            await db.execute("DELETE FROM sign_ins WHERE id = ANY($1)", list(possible))

    def _sign_ins(self, cookie: str | None) -> dict[str, Token]:
        """The id that the cookie has with each token, so a sign-in ends with its token."""
        if not cookie:
            return {}
        return {digest_of(digest + cookie): token for digest, token in self._tokens.items()}

"""Tells whose token a request bears, itself or by the cookie of a sign-in."""

import secrets
import time
from collections import defaultdict

from starlette.requests import HTTPConnection

from forebay.settings import Settings
from forebay.tokens import ALL, Token, digest_of

SESSION_SECONDS = 7 * 24 * 3600
#: For each token. The oldest makes way.
MAX_SESSIONS = 1000
#: Stands for the setting `token`, and for anyone on loopback where there are no tokens.
OWNER = Token.model_construct(name="", sha256="", access="write", privacy=ALL)


class Keys:
    def __init__(self, settings: Settings) -> None:
        # Found by digest, so the time that a look-up takes says nothing of a secret.
        self._tokens = {token.sha256: token for token in settings.tokens}
        if settings.token:
            self._tokens[digest_of(settings.token)] = OWNER
        self._expiries: dict[Token, dict[str, float]] = defaultdict(dict)
        #: Browsers send a host's cookies to all its ports, and each may have a Forebay.
        self.cookie = f"forebay-{digest_of(f'{settings.home}:{settings.port}')[:8]}"

    @property
    def are_needed(self) -> bool:
        return bool(self._tokens)

    def token_for(self, secret: str) -> Token | None:
        return self._tokens.get(digest_of(secret.strip()))

    def token_of(self, request: HTTPConnection) -> Token | None:
        if not self.are_needed:
            return OWNER
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.token_for(secret)
        session, now = self._session_of(request), time.time()
        return next((one for one, own in self._expiries.items() if own.get(session, 0) > now), None)

    def sign_in(self, token: Token) -> str:
        """The cookie's value. It is not the token, and is worth nothing after signing out."""
        value, own = secrets.token_urlsafe(32), self._expiries[token]
        own[digest_of(value)] = time.time() + SESSION_SECONDS
        if len(own) > MAX_SESSIONS:
            del own[next(iter(own))]
        return value

    def sign_out(self, request: HTTPConnection) -> None:
        for own in self._expiries.values():
            own.pop(self._session_of(request), None)

    def _session_of(self, request: HTTPConnection) -> str:
        return digest_of(request.cookies.get(self.cookie, ""))

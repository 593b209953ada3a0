"""The tokens that forebay.toml lists. It holds their digests, so reading it gives no access."""

import hashlib
from collections import Counter
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

#: So plain that it can stand in SQL and TOML as it is.
TokenName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9._-]{0,39}$")]


class Token(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    #: Empty only for the setting `token`.
    name: TokenName
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$", repr=False)]
    access: Literal["read", "write"] = "read"
    #: The highest that it may see, or `ALL`.
    privacy: str = "Public"


ALL = "all"


def digest_of(secret: str) -> str:
    """No slow hash is needed, since `forebay token` makes secrets too long to guess."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _distinct(tokens: list[Token]) -> list[Token]:
    for key in ("name", "sha256"):
        counts = Counter(getattr(token, key) for token in tokens)
        if twins := [token.name for token in tokens if counts[getattr(token, key)] > 1]:
            raise ValueError(f"{twins[0]!r} and {twins[1]!r} have the same {key}")
    return tokens


Tokens = Annotated[list[Token], AfterValidator(_distinct)]

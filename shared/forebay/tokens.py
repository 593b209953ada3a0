"""The tokens that forebay.toml lists. It holds their digests, so reading it gives no access."""

import hashlib
from itertools import combinations
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from forebay.settings_file import SETTINGS_FILE, validated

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


def _checked(tables: object) -> list[Token]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError("write each under [[tokens]], as `forebay token` prints it")
    tokens = [
        validated(Token, table, f"{SETTINGS_FILE}, token {number}")
        for number, table in enumerate(tables, start=1)
    ]
    for one, other in combinations(tokens, 2):
        if one.name == other.name or one.sha256 == other.sha256:
            raise ValueError(f"{one.name!r} and {other.name!r} have the same name or digest")
    return tokens


Tokens = Annotated[list[Token], BeforeValidator(_checked)]

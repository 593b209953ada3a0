"""Keeps a source's credentials out of whatever is said about it."""

import base64
import re
from collections.abc import Iterable, Mapping
from typing import Any, Self
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from pydantic import BaseModel, Field

HIDDEN = "***"

_LOGIN = re.compile(r"://([^/:@]*):?(.*)@")
_PARAMETER = re.compile(r"[?&]([^=&#]*)=([^&#]*)")
SECRET_NAME = re.compile("pass|pwd|key|token|secret|sig|auth|cred", re.IGNORECASE)
_SHORTEST_TOKEN = 12


def concealed(settings: Mapping[str, Any]) -> dict[str, Any]:
    """For showing: without the values of properties that are named like a credential."""
    return {
        key: HIDDEN if key.startswith("property.") and SECRET_NAME.search(key) else value
        for key, value in settings.items()
    }


class Secrets(BaseModel):
    spellings: list[str] = Field(default_factory=list, repr=False)

    @classmethod
    def of(
        cls, address: str, username: str | None, password: str | None, others: Iterable[str] = ()
    ) -> Self:
        """The password, and what the address holds that may be one."""
        words = [password or ""]
        if login := _LOGIN.search(address):
            username = username or unquote(login[1])
            # A name without a password is a token.
            words += [login[2] or login[1] * (not password), unquote(login[2])]
        pairs = (f"{username or ''}:{word}".encode() for word in list(words) if word)
        words += [base64.b64encode(pair).decode() for pair in pairs]
        words += others
        for name, value in _PARAMETER.findall(address):
            if SECRET_NAME.search(name) or len(value) >= _SHORTEST_TOKEN:
                words += [value, unquote_plus(value)]
        spellings = {
            spelling
            for word in filter(None, words)
            for spelling in (
                *(word, quote(word), quote(word, safe=""), quote_plus(word)),
                *(repr(word)[1:-1], repr(word.encode())[2:-1]),
            )
        }
        return cls(spellings=sorted(spellings, key=len, reverse=True))

    def hidden(self, text: str) -> str:
        for spelling in self.spellings:
            text = text.replace(spelling, HIDDEN)
        return text

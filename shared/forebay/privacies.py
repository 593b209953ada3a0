"""The levels of privacies, and what follows from them for a file or a token."""

from collections.abc import Iterable, Mapping

from forebay.clearance import API, Clearance
from forebay.errors import ForbiddenError
from forebay.platforms.model import folded
from forebay.store.database import Read
from forebay.tokens import ALL, Token


class Privacies:
    def __init__(self, levels: Mapping[str, int]) -> None:
        self._levels = {folded(name): level for name, level in levels.items()}
        self.names = sorted(levels, key=lambda name: (levels[name], name))

    @classmethod
    async def of(cls, read: Read, declared: Mapping[str, int] | None = None) -> "Privacies":
        stored = {row["name"]: row["level"] for row in await read("SELECT * FROM privacies")}
        return cls({**(declared or {}), **stored})

    def knows(self, name: str) -> bool:
        return folded(name) in self._levels

    def level(self, name: str) -> float:
        """One that is not known, such as `ask`, could turn out to be any."""
        return self._levels.get(folded(name), float("inf"))

    def strictest(self, names: Iterable[str]) -> str | None:
        return max(names, key=self.level, default=None)

    def admit(self, caller: Clearance, name: str) -> bool:
        return caller.level is None or self.level(name) <= caller.level


async def clearance_of(read: Read, token: Token) -> Clearance:
    level = None
    if folded(token.privacy) != ALL:
        privacies = await Privacies.of(read)
        if not privacies.knows(token.privacy):
            raise ForbiddenError(
                f"The token {token.name!r} has the privacy {token.privacy!r}, which is not known."
                f" Choose from: {', '.join(privacies.names)}, {ALL}."
            )
        own = privacies.level(token.privacy)
        level = int(own) if own < privacies.level(privacies.names[-1]) else None
    return Clearance(level, token.access == "write", f"token {token.name}" if token.name else API)

"""The levels of privacies, and what follows from them for a file or a token."""

from collections.abc import Iterable, Mapping, Sequence

from forebay.clearance import API, TOKEN, Clearance
from forebay.errors import ForbiddenError
from forebay.jobs import ON_ITS_WAY, Status
from forebay.names import folded
from forebay.store.database import Read
from forebay.tables.names import domain_name
from forebay.tokens import ALL, Token

#: The settings that say where a load goes.
TARGET = ("domain", "table")
HIDDEN_TABLES = "That could change tables above this token's privacy. Use another domain."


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
    return Clearance(level, token.access == "write", TOKEN + token.name if token.name else API)


async def hides_values(read: Read, caller: Clearance, *, or_soon: bool = False) -> bool:
    """Whether readings or grids above the caller's level are stored, or may be `or_soon`."""
    return caller.level is not None and bool(
        await read(
            f"SELECT 1 FROM jobs j WHERE status = ANY($1) AND NOT {caller.admits_all_of('j')}"
            " AND NOT dry_run AND (status <> 'committed' OR EXISTS (SELECT 1 FROM spans"
            " WHERE job = j.rank AND kind IN ('readings', 'grids'))) LIMIT 1",
            [Status.COMMITTED, *(Status.HELD, *ON_ITS_WAY) * or_soon],
        )
    )


async def hides_tables(
    read: Read,
    caller: Clearance,
    settings: Mapping[str, object],
    of_folder: Mapping[str, str],
    replaced: Sequence[str] = (),
) -> bool:
    """Whether a load with these settings could touch files that the caller does not see."""
    # A folder that gathers files in one table is there to be added to.
    is_gathered = all(key in of_folder and settings.get(key) == of_folder[key] for key in TARGET)
    if caller.level is None or "domain" not in settings:
        return False
    return bool(
        await read(
            "SELECT 1 FROM jobs j WHERE (domain = $1 AND status = 'committed' OR id = ANY($2))"
            f" AND {caller.admits_job('j')} IS NOT TRUE LIMIT 1",
            "" if is_gathered else domain_name(str(settings["domain"])),
            list(replaced),
        )
    )

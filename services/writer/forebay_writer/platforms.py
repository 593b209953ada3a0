"""Finds the platform that each of a file's names means, asking or creating where it must."""

import contextlib
import difflib
import re
from collections import defaultdict
from typing import Self

from pydantic import ConfigDict

from forebay.clearance import Clearance
from forebay.errors import NotFoundError
from forebay.file_settings import PLATFORM_PREFIX
from forebay.findings import Findings
from forebay.manifest import Manifest
from forebay.names import folded
from forebay.platforms.edits import add_synonyms, identity, insert_platforms, save_platform
from forebay.platforms.lookup import find_platform, platform_condition, platforms_where
from forebay.platforms.model import Particulars, Platform
from forebay.store.database import Transaction

NEW = "new"
MAX_LISTED = 8
#: The row of `platforms` for comments and geometries that belong to none.
NO_PLATFORM = 0


class Mention(Particulars):
    """What a file says of a platform."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    def of(cls, row: tuple[str | None, ...]) -> Self:
        return cls.model_validate(dict(zip(cls.model_fields, row, strict=True)))

    @property
    def identity(self) -> str:
        return identity(self.name, self.nationality, self.identifier)

    @property
    def is_bare(self) -> bool:
        return not (self.nationality or self.identifier)

    @property
    def label(self) -> str:
        details = ", ".join(filter(None, (self.nationality, self.identifier)))
        return self.name if self.is_bare else f"{self.name} ({details})"


class PlatformResolver:
    def __init__(
        self,
        transaction: Transaction,
        manifest: Manifest,
        findings: Findings,
        who: str,
        sender: Clearance,
    ) -> None:
        self._transaction = transaction
        self._synonyms = manifest.declared.synonyms
        self._findings = findings
        self._who = who
        self._sender = sender
        self._asks_about_unknown = manifest.settings.get("unknown_platforms") == "ask"
        self._answers = {
            folded(key.removeprefix(PLATFORM_PREFIX)): answer
            for key, answer in manifest.settings.items()
            if key.startswith(PLATFORM_PREFIX)
        }
        self._by_name: dict[str, list[Platform]] = defaultdict(list)
        self._by_quadgraph: dict[str, list[Platform]] = defaultdict(list)
        #: For each name, the ships that the file tells apart by their details.
        self._detailed: dict[str, dict[str, Mention]] = defaultdict(dict)
        self._merged: dict[str, int] = {}
        #: The names of the platforms that the file adds.
        self.created: list[str] = []

    async def resolve(self, mentions: set[Mention]) -> dict[Mention, int]:
        """The id for each mention. Nothing if a question had to be asked."""
        meant = self._meant(sorted(mentions, key=lambda one: [part or "" for _, part in one]))
        ids = {mention: NO_PLATFORM for mention in meant.values() if not folded(mention.name)}
        named = [mention for mention in dict.fromkeys(meant.values()) if mention not in ids]
        await self._load({mention.name for mention in named} | set(self._answers.values()))
        for mention in named:
            if platform := await self._choose(mention):
                ids[mention] = platform.id
        if self._findings.questions:
            return {}
        if new := [mention for mention in named if mention not in ids]:
            ids |= await self._create(new)
        for mention in named:
            synonyms = [one for one, name in self._synonyms.items() if name == mention.name]
            if synonyms and (mention in new or await self._may_change(ids[mention])):
                await add_synonyms(self._transaction, ids[mention], synonyms)
        return {mention: ids[meant[mention]] for mention in mentions}

    def _meant(self, mentions: list[Mention]) -> dict[Mention, Mention]:
        """Within one file, a declared synonym or a bare name means the ship that it describes."""
        names = {folded(synonym): name for synonym, name in self._synonyms.items()}
        meant = {
            one: one.model_copy(update={"name": names.get(folded(one.name), one.name)})
            for one in mentions
        }
        for mention in meant.values():
            if not mention.is_bare:
                self._detailed[folded(mention.name)].setdefault(mention.identity, mention)
        for written, mention in meant.items():
            if mention.is_bare and len(ships := self._detailed[folded(mention.name)]) == 1:
                [meant[written]] = ships.values()
        return meant

    async def _load(self, names: set[str]) -> None:
        keys = [key for key in map(folded, names) if key]
        for platform in await platforms_where(
            self._transaction.execute,
            "id IN (SELECT id FROM platforms WHERE folded = ANY($1)"
            " UNION SELECT platform_id FROM synonyms WHERE folded = ANY($1)"
            " UNION SELECT id FROM platforms WHERE lower(quadgraph) = ANY($1)) ORDER BY id",
            keys,
        ):
            for name in {folded(name) for name in (platform.name, *platform.synonyms)}:
                self._by_name[name].append(platform)
            self._by_quadgraph[folded(platform.quadgraph)].append(platform)
        if any(self._detailed.values()):
            sql = "SELECT * FROM platforms WHERE folded = ANY($1) AND merged_into IS NOT NULL"
            for row in await self._transaction.execute(sql, keys):
                if row["nationality"] or row["identifier"]:
                    key = identity(row["name"], row["nationality"], row["identifier"])
                    self._merged[key] = row["merged_into"]

    async def _choose(self, mention: Mention) -> Platform | None:
        """None if the platform is to be made, or has been asked about."""
        if answer := self._answers.get(folded(mention.label)):
            return await self._answered(mention, answer)
        fitting = await self._fitting(mention)
        if len(fitting) == 1:
            return await self._completed(fitting[0], mention)
        if fitting:
            listed = "; ".join(platform.label for platform in fitting[:MAX_LISTED])
            question = f"{mention.label!r} fits {len(fitting)} platforms: {listed}. Which is it?"
            self._ask(mention, question, f"#{fitting[0].id}")
        elif self._asks_about_unknown:
            await self._ask_about_unknown(mention, f"No platform is called {mention.label!r}.")
        return None

    async def _fitting(self, mention: Mention) -> list[Platform]:
        name, details = folded(mention.name), (mention.nationality, mention.identifier)
        called = self._by_quadgraph[name] if folded(mention.quadgraph) == name else []
        fitting = [one for one in called or self._by_name[name] if one.fits(*details)]
        if mention.is_bare:
            return fitting
        if proven := [one for one in fitting if one.is_known_as(*details)]:
            return proven
        if mention.identity in self._merged:
            return [await find_platform(self._transaction.execute, self._merged[mention.identity])]
        # A platform that lacks these details could be any of the file's ships of this name.
        return fitting if len(self._detailed[name]) == 1 else []

    async def _answered(self, mention: Mention, answer: str) -> Platform | None:
        problem = f"The answer {answer!r} is not one known platform."
        if folded(answer) == NEW:
            known = self._by_name[folded(mention.name)]
            twins = [
                p
                for p in known
                if identity(p.name, p.nationality, p.identifier) == mention.identity
            ]
            # An unconfirmed one is what this answer made for an earlier file.
            if not twins or not twins[0].confirmed:
                return next(iter(twins), None)
            problem = (
                f"Nothing would tell a new {mention.label!r} from {twins[0].label}."
                " If it is another, add it with a nationality or identifier first."
            )
        elif number := re.fullmatch(r"#([0-9]{1,9})", answer):
            with contextlib.suppress(NotFoundError):
                return await find_platform(self._transaction.execute, int(number[1]))
        elif len(named := self._by_name[folded(answer)]) == 1:
            return named[0]
        await self._ask_about_unknown(mention, problem)
        return None

    async def _ask_about_unknown(self, mention: Mention, question: str) -> None:
        # Looking for similar names takes a while, so only the first questions offer them.
        if len(self._findings.questions) < MAX_LISTED:
            sql = "SELECT id, name, folded FROM platforms WHERE identity <> ''"
            known = {
                r["folded"]: f"#{r['id']} {r['name']}" for r in await self._transaction.execute(sql)
            }
            if close := difflib.get_close_matches(folded(mention.name), known, n=3):
                question += f" Like it: {'; '.join(known[name] for name in close)}."
        self._ask(mention, question, NEW)

    def _ask(self, mention: Mention, question: str, suggestion: str) -> None:
        how = f"Answer with a platform's #number, or '{NEW}'."
        self._findings.ask(f"{PLATFORM_PREFIX}{mention.label}", f"{question} {how}", suggestion)

    async def _completed(self, platform: Platform, mention: Mention) -> Platform:
        """Files may add to what is known of a platform until a person has confirmed it."""

        def news(known: Platform) -> dict[str, str]:
            told = {} if known.confirmed else vars(mention)
            return {key: value for key, value in told.items() if value and not getattr(known, key)}

        if not news(platform) or not await self._may_change(platform.id):
            return platform
        await self._transaction.lock("platforms")
        present = await find_platform(self._transaction.execute, platform.id)
        completed = present.model_copy(update=news(present))
        return await save_platform(self._transaction, present, completed, self._who)

    async def _may_change(self, platform_id: int) -> bool:
        sql = f"SELECT 1 FROM platforms WHERE id = $1 AND {platform_condition(self._sender)}"
        return bool(await self._transaction.execute(sql, platform_id))

    async def _create(self, mentions: list[Mention]) -> dict[Mention, int]:
        details = map(vars, mentions)
        rows = await insert_platforms(self._transaction, details, confirmed=False)
        if len(rows) < len(mentions):
            rows = await self._transaction.execute(
                "SELECT id, identity, name FROM platforms WHERE identity = ANY($1)",
                [mention.identity for mention in mentions],
            )
        self.created = sorted(row["name"] for row in rows)
        ids = {row["identity"]: row["id"] for row in rows}
        return {mention: ids[mention.identity] for mention in mentions}

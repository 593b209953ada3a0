"""Finds the platform and sensor that each of a file's names means, creating what is new."""

import difflib
import re
from collections import defaultdict
from typing import NamedTuple

import polars as pl

from forebay.errors import NotFoundError
from forebay.file_settings import PLATFORM_PREFIX
from forebay.findings import Findings
from forebay.manifest import Manifest
from forebay.platforms.edits import add_synonyms, identity, insert_platforms, save_platform
from forebay.platforms.lookup import find_platform, platforms_where
from forebay.platforms.model import Platform, folded
from forebay.records import PLATFORM_NAMES
from forebay.store.database import Transaction

NEW = "new"
MAX_LISTED = 8
#: The row of `platforms` for comments and geometries that belong to none.
NO_PLATFORM = 0


class Mention(NamedTuple):
    """What a file says of a platform. The order is that of PLATFORM_NAMES."""

    name: str
    nationality: str | None
    identifier: str | None
    type: str | None
    trigraph: str | None
    quadgraph: str | None

    @property
    def identity(self) -> str:
        return identity(self.name, self.nationality, self.identifier)


class SensorResolver:
    def __init__(
        self, transaction: Transaction, manifest: Manifest, findings: Findings, who: str
    ) -> None:
        self._transaction = transaction
        self._declared = manifest.declared
        self._findings = findings
        self._who = who
        self._asks_about_unknown = manifest.settings.get("unknown_platforms") == "ask"
        self._answers = {
            folded(key.removeprefix(PLATFORM_PREFIX)): answer
            for key, answer in manifest.settings.items()
            if key.startswith(PLATFORM_PREFIX)
        }
        self._by_name: dict[str, list[Platform]] = defaultdict(list)
        self._by_quadgraph: dict[str, list[Platform]] = defaultdict(list)
        #: The names of the platforms that the file adds.
        self.created: list[str] = []

    async def resolve(self, frames: list[pl.DataFrame]) -> list[pl.DataFrame]:
        """Each frame with `key_id` and `platform_label`. Nothing if a question had to be asked."""
        mentions = [
            [Mention(*row) for row in frame.select(PLATFORM_NAMES).rows()] for frame in frames
        ]
        platforms = await self._platforms({mention for some in mentions for mention in some})
        if self._findings.questions:
            return []
        return [
            frame.hstack(await self._sensors([platforms[mention] for mention in some], frame))
            for frame, some in zip(frames, mentions, strict=True)
        ]

    async def _platforms(self, mentions: set[Mention]) -> dict[Mention, int]:
        ids = {mention: NO_PLATFORM for mention in mentions if not folded(mention.name)}
        ordered = sorted(mentions - ids.keys(), key=lambda one: [part or "" for part in one])
        await self._load({one.name for one in ordered} | set(self._answers.values()))
        identities: dict[str, set[str]] = defaultdict(set)
        for mention in ordered:
            if mention.nationality or mention.identifier:
                identities[folded(mention.name)].add(mention.identity)
        new = []
        for mention in ordered:
            has_rivals = len(identities[folded(mention.name)] - {mention.identity}) > 0
            if platform := await self._choose(mention, has_rivals=has_rivals):
                ids[mention] = platform.id
            else:
                new.append(mention)
        if new and not self._findings.questions:
            ids |= await self._create(new)
        for mention, platform_id in ids.items():
            synonyms = [s for s, name in self._declared.synonyms.items() if name == mention.name]
            if synonyms:
                await add_synonyms(self._transaction, platform_id, synonyms)
        return ids

    async def _load(self, names: set[str]) -> None:
        keys = [folded(name) for name in names]
        for platform in await platforms_where(
            self._transaction.execute,
            "id IN (SELECT id FROM platforms WHERE folded = ANY($1)"
            " UNION SELECT platform_id FROM synonyms WHERE folded = ANY($1)"
            " UNION SELECT id FROM platforms WHERE lower(quadgraph) = ANY($1)) ORDER BY id",
            [key for key in keys if key],
        ):
            for name in {folded(name) for name in (platform.name, *platform.synonyms)}:
                self._by_name[name].append(platform)
            self._by_quadgraph[folded(platform.quadgraph)].append(platform)

    async def _choose(self, mention: Mention, *, has_rivals: bool) -> Platform | None:
        """None if the platform is to be made, or has been asked about."""
        name = folded(mention.name)
        answer = self._answers.get(name)
        if answer and folded(answer) == NEW:
            return None
        if answer:
            return await self._answered(mention, answer)
        fitting = self._by_quadgraph[name] if folded(mention.quadgraph) == name else []
        fitting = [
            platform
            for platform in fitting or self._by_name[name]
            if platform.fits(mention.nationality, mention.identifier)
        ]
        if mention.nationality or mention.identifier:
            proven = [
                one for one in fitting if one.is_known_as(mention.nationality, mention.identifier)
            ]
            # A platform that lacks these details could be any of the file's ships of this name.
            fitting = proven if proven or has_rivals else fitting
        if len(fitting) == 1:
            return await self._completed(fitting[0], mention)
        if fitting:
            listed = "; ".join(platform.label for platform in fitting[:MAX_LISTED])
            question = f"{mention.name!r} fits {len(fitting)} platforms: {listed}. Which is it?"
            self._ask(mention, question, f"#{fitting[0].id}")
        elif self._asks_about_unknown:
            await self._ask_about_unknown(mention, f"No platform is called {mention.name!r}.")
        return None

    async def _answered(self, mention: Mention, answer: str) -> Platform | None:
        if number := re.fullmatch(r"#([0-9]{1,9})", answer):
            try:
                return await find_platform(self._transaction.execute, int(number[1]))
            except NotFoundError:
                pass
        elif len(named := self._by_name[folded(answer)]) == 1:
            return named[0]
        await self._ask_about_unknown(mention, f"The answer {answer!r} is not one known platform.")
        return None

    async def _ask_about_unknown(self, mention: Mention, start: str) -> None:
        if len(self._findings.questions) >= MAX_LISTED:
            self._ask(mention, start, NEW)
            return
        rows = await self._transaction.execute(
            "SELECT id, name, folded FROM platforms WHERE identity <> ''"
        )
        known = {row["folded"]: f"#{row['id']} {row['name']}" for row in rows}
        close = difflib.get_close_matches(folded(mention.name), known, n=3)
        like = f" Like it: {'; '.join(known[name] for name in close)}." if close else ""
        self._ask(mention, start + like, NEW)

    def _ask(self, mention: Mention, question: str, suggestion: str) -> None:
        how = f"Answer with a platform's #number, or '{NEW}'."
        self._findings.ask(f"{PLATFORM_PREFIX}{mention.name}", f"{question} {how}", suggestion)

    async def _completed(self, platform: Platform, mention: Mention) -> Platform:
        """Files may add to what is known of a platform until a person has confirmed it."""

        def news(known: Platform) -> dict[str, str]:
            told = {} if known.confirmed else mention._asdict()
            return {key: value for key, value in told.items() if value and not getattr(known, key)}

        if not news(platform):
            return platform
        await self._transaction.lock("platforms")
        present = await find_platform(self._transaction.execute, platform.id)
        completed = present.model_copy(update=news(present))
        return await save_platform(self._transaction, present, completed, self._who)

    async def _create(self, mentions: list[Mention]) -> dict[Mention, int]:
        await insert_platforms(self._transaction, (m._asdict() for m in mentions), confirmed=False)
        rows = await self._transaction.execute(
            "SELECT id, identity, name FROM platforms WHERE identity = ANY($1)",
            [mention.identity for mention in mentions],
        )
        self.created = sorted(row["name"] for row in rows)
        ids = {row["identity"]: row["id"] for row in rows}
        return {mention: ids[mention.identity] for mention in mentions}

    async def _sensors(self, platform_ids: list[int], names: pl.DataFrame) -> pl.DataFrame:
        """The `key_id` and `platform_label` for each row of `names`."""
        keys = list(zip(platform_ids, map(folded, names["sensor"]), strict=True))
        rows = dict(zip(keys, names.select("sensor", "sensor_type").rows(), strict=True))

        async def find() -> dict[tuple[int, str], tuple[int, str]]:
            found = await self._transaction.execute(
                "SELECT s.id, s.platform_id, s.folded, n.platform_label FROM sensors s"
                " JOIN sensor_names n ON n.sensor_id = s.id WHERE s.platform_id = ANY($1)",
                list({platform for platform, _ in rows}),
            )
            return {(r["platform_id"], r["folded"]): (r["id"], r["platform_label"]) for r in found}

        known = await find()
        if new := sorted(rows.keys() - known.keys()):
            await self._transaction.execute_many(
                "INSERT INTO sensors (platform_id, folded, name, type) VALUES ($1, $2, $3, $4)"
                " ON CONFLICT DO NOTHING",
                [(*key, *rows[key]) for key in new],
            )
            known = await find()
        schema = {"key_id": pl.Int32, "platform_label": pl.String}
        return pl.DataFrame([known[key] for key in keys], schema, orient="row")

"""The `data_store` of an importer. It hands out names, and never touches the database."""

import re
import zlib
from typing import Any

from forebay.file_settings import ANSWER_PREFIX
from forebay.sdk.lines.cursor import Cursor
from forebay.sdk.lines.names import Platform, Sensor, Term, keep_private

MAX_KEY_CHARACTERS = 48


class DataStore:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._file = cursor.file
        self._platforms: dict[tuple[object, ...], Platform] = {}
        self._quadgraphs: set[str] = set()

    def get_platform(
        self,
        platform_name: str | None = None,
        identifier: str | None = None,
        nationality: str | None = None,
        platform_type: str | None = None,
        privacy: str | None = None,
        trigraph: str | None = None,
        quadgraph: str | None = None,
        change_id: Any = None,
        unknown: bool = False,
    ) -> Platform:
        """With neither name nor quadgraph, the platform comes from the settings or is asked."""
        keep_private(self._cursor, privacy)
        if quadgraph is None and platform_name in self._quadgraphs:
            quadgraph = platform_name
        key = (platform_name, identifier, nationality, platform_type, trigraph, quadgraph)
        platform = self._platforms.get(key)
        if platform is None:
            platform = self._platforms[key] = Platform(
                self._cursor,
                platform=platform_name or quadgraph,
                identifier=identifier,
                nationality=nationality,
                platform_type=platform_type,
                trigraph=trigraph,
                quadgraph=quadgraph,
            )
        return platform

    def get_platform_name_from_quad(self, quadgraph: str) -> str:
        """The quadgraph stands for the name until the writer looks it up."""
        self._quadgraphs.add(quadgraph)
        return quadgraph

    def add_to_sensors(
        self,
        name: str,
        sensor_type: str | None,
        host_name: str | None = None,
        host_nationality: str | None = None,
        host_identifier: str | None = None,
        privacy: str | None = None,
        change_id: Any = None,
        host_id: Platform | None = None,
    ) -> Sensor:
        host = host_id or self.get_platform(host_name, host_identifier, host_nationality)
        return host.get_sensor(self, name, sensor_type, privacy)

    def add_to_sensor_types(self, name: str, change_id: Any = None) -> Term:
        return Term(name)

    add_to_comment_types = add_to_geometry_types = add_to_sensor_types

    def add_to_geometry_sub_types(self, name: str, parent_name: str, change_id: Any = None) -> Term:
        return Term(name)

    def add_to_privacies(self, name: str, level: int, change_id: Any = None) -> Term:
        self._file.declared.privacies[str(name)] = int(level)
        return Term(name)

    def add_to_synonyms(
        self, table: str, name: str, entity: Platform, change_id: Any = None
    ) -> None:
        if not isinstance(entity, Platform):
            raise TypeError("Only platforms have synonyms. Give platform.platform_id as entity.")
        question = f"The file calls its platform {name!r}. Which ship, aircraft or vehicle is it?"
        platform = entity.name or self._file.require("platform", question, name)
        self._file.declared.synonyms[str(name)] = platform

    def ask_for_missing_info(
        self,
        question: str,
        default_value: Any,
        min_value: float | None = None,
        max_value: float | None = None,
        allow_empty: bool = False,
    ) -> Any:
        """The answer, as a number if the default is one. Until it is given, the job is held."""
        key = _key_of(question)
        answer = self._file.setting(key)
        if answer == "" and allow_empty:
            return answer
        if answer:
            try:
                return _within(answer, type(default_value), min_value, max_value)
            except ValueError:
                bounds = {"at least": min_value, "at most": max_value}
                wanted = [f"{word} {bound}" for word, bound in bounds.items() if bound is not None]
                question += f" {answer!r} will not do: {', '.join(['give a number', *wanted])}."
        self._file.findings.ask(
            key, question, None if default_value is None else str(default_value)
        )
        return default_value


def _key_of(question: str) -> str:
    words = "_".join(re.findall(r"[^\W_]+", question.lower()))
    if len(words) > MAX_KEY_CHARACTERS:
        words = f"{words[:MAX_KEY_CHARACTERS]}_{zlib.crc32(words.encode()):08x}"
    return ANSWER_PREFIX + words


def _within(answer: str, kind: type, least: float | None, most: float | None) -> Any:
    if least is not None and not float(answer) >= float(least):
        raise ValueError
    if most is not None and not float(answer) <= float(most):
        raise ValueError
    return kind(answer) if kind in (int, float) else answer

"""From the text of a format file to a `Format`, or to a message that names the key and line."""

import contextlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from forebay.errors import UsageError
from forebay.file_settings import did_you_mean
from forebay.formats.model import Classification, Format
from forebay.formats.values import Source, ZoneRule
from forebay.jobs import Finding

SUFFIXES = (".yaml", ".yml")
MAX_CHARACTERS = 256 << 10
MAX_LAYOUTS = 20
_MAX_LISTED = 10

Place = tuple[int | str, ...]


class FormatError(UsageError):
    """`remnant` is the format without its unknown keys, if that is sound, to tell its files by."""

    def __init__(
        self, message: str, remnant: Format | None = None, mistakes: Sequence[Finding] = ()
    ) -> None:
        super().__init__(message)
        self.remnant = remnant
        self.mistakes = list(mistakes) or [Finding(rule="format", message=message)]


def read_format(path: Path) -> Format:
    return parse_format(read_text(path), str(path), name=path.stem.removesuffix(".format"))


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as stream:
            return stream.read(MAX_CHARACTERS + 1)
    except OSError as problem:
        raise FormatError(f"{path} cannot be read: {problem.strerror}.") from None
    except UnicodeError:
        raise FormatError(f"{path} cannot be read: save it as UTF-8.") from None


def parse_format(text: str, where: str = "The format", *, name: str = "Format") -> Format:
    """`where` starts each message. `name` is for a format that gives none."""
    if len(text) > MAX_CHARACTERS:
        raise FormatError(f"{where} is over {MAX_CHARACTERS:,} characters.")
    keys = _load(text, where)
    if not isinstance(keys, dict):
        raise FormatError(f"{where} must be lines of 'key: value', such as 'date_column: 0'.")
    keys = {"name": name} | keys
    within: Place = ()
    try:
        definition = Format.model_validate(keys)
        if len(definition.layouts) > MAX_LAYOUTS:
            raise FormatError(f"{where} has more than {MAX_LAYOUTS} layouts.")
        for index in range(len(definition.layouts)):
            within = ("layouts", index)
            definition.layout(index)
    except ValidationError as invalid:
        errors = invalid.errors(include_url=False)[:_MAX_LISTED]
        mistakes = [_mistake(text, within, error) for error in errors]
        remnant = None if within else _without(keys, [error["loc"] for error in errors])
        raise _error(where, mistakes, remnant) from None
    return definition


def _load(text: str, where: str) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    from ruamel.yaml.error import YAMLError

    from forebay.formats.yaml_text import load

    try:
        return load(text)
    except RecursionError:
        raise FormatError(f"{where} is nested too deeply.") from None
    except (YAMLError, ValueError, TypeError) as problem:
        mark = getattr(problem, "problem_mark", None)
        line = mark.line + 1 if mark else None
        what = str(getattr(problem, "problem", None) or problem)[:200]
        hint = "" if "duplicate" in what else ' Texts such as "%d/%m/%Y" and "," need quotes.'
        mistake = Finding(line=line, rule="format", message=f"this is not YAML: {what}.{hint}")
        raise _error(where, [mistake]) from None


def _error(where: str, mistakes: list[Finding], remnant: Format | None = None) -> FormatError:
    def worded(mistake: Finding) -> str:
        place = (where, mistake.line and f"line {mistake.line}", mistake.field)
        return f"{', '.join(part for part in place if part)}: {mistake.message}"

    return FormatError("\n".join(map(worded, mistakes)), remnant, mistakes)


def _mistake(text: str, within: Place, error: Any) -> Finding:
    from forebay.formats.yaml_text import line_of

    place, problem = (*within, *error["loc"]), error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        problem = f"there is no such key. {did_you_mean(str(place[-1]), _keys_beside(place))}"
    elif error["type"] == "missing":
        problem = "this key is needed"
    elif error["input"] is None:
        problem = "this key has no value. Give one, or take the key out"
    elif named := re.match(r"([a-z_0-9.\[\]]+): ", problem):
        steps = re.findall(r"\w+", named[1])
        place += tuple(int(step) if step.isdigit() else step for step in steps)
        problem = problem[named.end() :]
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    ending = "" if problem.endswith((".", "?")) else "."
    message = f"{problem[0].lower()}{problem[1:]}{ending}"
    return Finding(line=line_of(text, place), field=key.lstrip("."), rule="format", message=message)


def _keys_beside(place: Place) -> list[str]:
    owner = next((step for step in reversed(place[:-1]) if isinstance(step, str)), "layouts")
    models = {"layouts": Format, "classifications": Classification, "timezone": ZoneRule}
    return sorted(models.get(owner, Source).model_fields)  # type: ignore[attr-defined]


def _without(keys: dict[str, Any], places: Sequence[Place]) -> Format | None:
    with contextlib.suppress(LookupError, TypeError, ValidationError):
        for *steps, last in (place for place in places if place):
            holder: Any = keys
            for step in steps:
                holder = holder[step]
            del holder[last]
        return Format.model_validate(keys)
    return None

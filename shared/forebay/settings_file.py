"""Reads forebay.toml and variables, and words what is wrong with settings."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import (
    BaseModel,
    ValidationError,
)

from forebay.errors import UsageError
from forebay.file_settings import CHECKS, did_you_mean

INBOX = "inbox"
SETTINGS_FILE = "forebay.toml"

Model = TypeVar("Model", bound=BaseModel)


def read_settings_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as problem:
        raise UsageError(f"{path} cannot be read: {problem}") from None


def read_variable(name: str) -> str | None:
    """The variable, or what is in the file that `name`_FILE names."""
    value, path = os.environ.get(name), os.environ.get(f"{name}_FILE")
    if not path:
        return value
    if value:
        raise UsageError(f"Set {name} or {name}_FILE, not both.")
    # The messages leave out the path, which may be the secret itself, put there by mistake.
    try:
        value = Path(path).expanduser().read_text(encoding="utf-8-sig").rstrip("\r\n")
    except OSError as problem:
        raise UsageError(f"The file of {name}_FILE cannot be read: {problem.strerror}.") from None
    except ValueError:
        raise UsageError(f"The file of {name}_FILE is not UTF-8 text.") from None
    # To go on without it could mean another database, or no token.
    if not value:
        raise UsageError(f"The file of {name}_FILE is empty.")
    return value


def refuse_unknown(table: Mapping[str, Any], known: list[str], where: str) -> None:
    for key in table:
        if key.partition(".")[0] not in known:
            hint = did_you_mean(key, sorted(known))
            if key in CHECKS:
                hint = f'It belongs under [[folders]]; name = "{INBOX}" is the home\'s inbox.'
            raise UsageError(f"{where}: there is no setting {key!r}. {hint}")


def validated(model: type[Model], values: Mapping[str, Any], where: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as invalid:
        problems = (f"{error['loc'][0]}: {error['msg']}" for error in invalid.errors())
        raise UsageError(f"{where}: {'; '.join(problems).replace('Value error, ', '')}.") from None

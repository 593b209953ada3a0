"""The files in the home's `formats/` folder, as text."""

import fcntl
import hashlib
import os
import re
from pathlib import Path

from pydantic import BaseModel, Field

from forebay.blobs import sync
from forebay.drafts import write_whole
from forebay.errors import NotFoundError, UsageError, WrongStateError
from forebay.formats.loading import SUFFIXES, read_text


class SavedFormat(BaseModel):
    name: str
    yaml: str
    version: str = Field(description="Give it as `replaces` to save over this text.")


def format_files(folder: Path) -> dict[str, Path]:
    """By their names, without the ending."""
    found: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        is_hidden = any(part.startswith((".", "~$")) for part in relative.parts)
        if path.suffix.lower() in SUFFIXES and not is_hidden and path.is_file():
            stem = relative.with_suffix("").as_posix().removesuffix(".format")
            found[path.name if stem in found else stem] = path
    return found


def saved_format(folder: Path, name: str) -> SavedFormat:
    if not (path := format_files(folder).get(name)):
        raise NotFoundError(f"There is no format file {name!r}.")
    return _described(name, read_text(path))


def place_for(folder: Path, name: str, replaces: str | None = None) -> Path:
    """Where to save a format: a free place, or that of the version which it `replaces`."""
    files = format_files(folder)
    if replaces is not None:
        if saved_format(folder, name).version != replaces:
            raise WrongStateError(f"The format {name!r} has changed since it was read.")
        return files[name]
    if not re.fullmatch(r"\w([\w -]{0,58}\w)?", name):
        raise UsageError("Give the format a name of up to 60 letters, digits, spaces and hyphens.")
    path = folder / f"{name}.yaml"
    if name.casefold() in map(str.casefold, files) or os.path.lexists(path):
        raise WrongStateError(f"A format called {name!r} is there already. Give another name.")
    return path


def save_format(folder: Path, name: str, yaml: str, replaces: str | None = None) -> SavedFormat:
    """Whole or not at all. Of two who save at once, the second is refused."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        path = place_for(folder, name, replaces)
        write_whole(path, yaml)
        sync(path)
        return _described(name, read_text(path))


def _described(name: str, yaml: str) -> SavedFormat:
    return SavedFormat(name=name, yaml=yaml, version=hashlib.sha256(yaml.encode()).hexdigest())

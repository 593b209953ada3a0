"""The formats that are picked up from the home's `formats/` folder."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from forebay.formats.folder import format_files
from forebay.formats.loading import FormatError, read_format
from forebay.formats.model import Format


@dataclass
class HomeFormats:
    #: By the name of their file, without its ending.
    sound: dict[str, Format] = field(default_factory=dict)
    broken: dict[str, FormatError] = field(default_factory=dict)

    def named(self, name: str) -> Format | None:
        """By its own name or its file's. A broken one raises its `FormatError`."""
        name = name.casefold()
        for stem, definition in self.sound.items():
            if name in (stem.casefold(), definition.name.casefold()):
                return definition
        for stem, problem in self.broken.items():
            if name in (stem.casefold(), problem.remnant and problem.remnant.name.casefold()):
                raise problem.with_traceback(None)
        return None


def home_formats(folder: Path) -> HomeFormats:
    """As they are now: an edit counts from the next file on."""
    found, names = HomeFormats(), dict[str, Path]()
    for stem, path in format_files(folder).items():
        about = path.stat()
        loaded = _loaded(path, (about.st_mtime_ns, about.st_ctime_ns, about.st_size))
        if isinstance(loaded, FormatError):
            found.broken[stem] = loaded
        elif (first := names.setdefault(loaded.name.casefold(), path)) != path:
            message = f"{path}, name: {first.name} is called {loaded.name!r} too."
            found.broken[stem] = FormatError(message, loaded)
        else:
            found.sound[stem] = loaded
    return found


@lru_cache(maxsize=1000)
def _loaded(path: Path, version: object) -> Format | FormatError:
    try:
        return read_format(path)
    except FormatError as problem:
        return problem

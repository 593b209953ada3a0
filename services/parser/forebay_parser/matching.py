"""Which importers run on a file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from forebay.errors import SetupError, UsageError
from forebay.file_settings import did_you_mean
from forebay.formats.loading import FormatError, parse_format
from forebay.formats.model import Format
from forebay.formats.setting import KEPT, is_definition
from forebay.plugins import on_trial
from forebay.processes import whereabouts
from forebay.processes.plugin_loading import load_plugins, new_importer, source_of
from forebay.sdk import Batch, ColumnImporter, InputFile
from forebay_parser.formats.claiming import declares_file, is_borne_out, loose_fit
from forebay_parser.formats.home import HomeFormats, home_formats
from forebay_parser.formats.importer import FormatImporter
from forebay_parser.formats.sheets import Sheets
from forebay_parser.importers import BUILT_IN
from forebay_parser.request import FileRequest, PageRequest


def importers_for(file: InputFile, request: FileRequest) -> list[ColumnImporter]:
    """New instances, Forebay's own first. It loads the plug-ins, so it is for worker processes."""
    importers = [] if on_trial.get() else [importer() for importer in BUILT_IN]
    for plugin in load_plugins(request.plugins).importers:
        importer = _PluggedIn(plugin)
        if any(other.name.lower() == importer.name.lower() for other in importers):
            raise SetupError(
                f"The plug-in {source_of(plugin)} cannot be loaded: another importer is already"
                f" named {importer.name!r}."
            )
        importers.append(importer)
    sheets = Sheets(file)
    # A source page shows the formats that the job used, whatever has become of their files.
    is_page = isinstance(request, PageRequest)
    home = _kept(request.settings) if is_page else home_formats(request.formats)
    if format_name := request.settings.get("format"):
        found = _named(format_name, importers, home, sheets)
    else:
        found = _claimants(importers, home, sheets)
    if used := [one.definition.text() for one in found if isinstance(one, FormatImporter)]:
        file.inputs[KEPT] = "\n".join(used)
    return found


def _kept(settings: Mapping[str, str]) -> HomeFormats:
    definitions = [parse_format(text) for text in settings.get(KEPT, "").split("\n") if text]
    # The setting may have named one by its file.
    return HomeFormats({settings.get("format", each.name): each for each in definitions})


def _named(
    format_name: str, importers: list[ColumnImporter], home: HomeFormats, sheets: Sheets
) -> list[ColumnImporter]:
    try:
        is_given = is_definition(format_name)
        definition = parse_format(format_name) if is_given else home.named(format_name)
    except FormatError as problem:
        raise SetupError(str(problem)) from None
    if definition:
        return [FormatImporter(definition, sheets)]
    named = names_of_format(format_name, [*(one.name for one in importers), *home.sound])
    return [importer for importer in importers if importer.name in named]


def _claimants(
    importers: list[ColumnImporter], home: HomeFormats, sheets: Sheets
) -> list[ColumnImporter]:
    file = sheets.file
    # A format of the home takes the place of a built-in one of its name.
    own_names = {definition.name.lower() for definition in home.sound.values()}
    importers = [one for one in importers if one.name.lower() not in own_names]
    importers += (FormatImporter(definition, sheets) for definition in home.sound.values())
    _stop_if_meant_for_broken(home, partial(declares_file, sheets=sheets))
    if found := [one for one in importers if not one.fallback and one.claims(file)]:
        return [one for one in found if not one.gives_way] or found

    _stop_if_meant_for_broken(home, partial(loose_fit, sheets=sheets))
    for problem in home.broken.values():
        if not problem.remnant:
            file.findings.warn(f"A format could not be tried. {problem}", rule="format")
            question = (
                "A format is broken, and the file may be meant for it. Mend it and retry, or say"
                f" which format the file is in. {problem}"
            )
            file.findings.ask("format", question, "Table")
    fits = [(one, fit) for one in home.sound.values() if (fit := loose_fit(one, sheets))]
    if len(sure := [one for one, fit in fits if is_borne_out(fit)]) == 1:
        return [FormatImporter(sure[0], sheets)]
    general = [one for one in importers if one.fallback and one.claims(file)]
    if len(fits) == 1 and not general:
        return [FormatImporter(fits[0][0], sheets)]
    names = [one.name for one, _ in fits] + [one.name for one in general]
    return [_Undecided(names)] if fits else general


def _stop_if_meant_for_broken(home: HomeFormats, claims: Callable[[Format], object]) -> None:
    """Another importer would read the file, but not as its format is meant to."""
    for problem in home.broken.values():
        if problem.remnant and claims(problem.remnant):
            raise SetupError(str(problem))


def names_of_format(format_name: str, names: Sequence[str]) -> list[str]:
    """`REP` names `REP contacts` too, since one format can take several importers."""
    if found := [name for name in names if _is_of_format(name, format_name)]:
        return found
    hint = did_you_mean(format_name, _formats(names))
    raise UsageError(f"There is no format {format_name!r}. {hint}")


def check_format(format_name: str, plugins: list[Path]) -> None:
    """Raise a `UsageError` if there is no such format. No plug-in runs in this process."""
    names = [importer.name for importer in BUILT_IN]
    if is_definition(format_name) or any(_is_of_format(name, format_name) for name in names):
        return
    # The first folder of plug-ins is the home's own.
    home = home_formats(plugins[0].with_name("formats")) if plugins else HomeFormats()
    if not home.named(format_name):
        from forebay.processes.plugin_catalogue import catalogue_of

        names_of_format(format_name, [*names, *home.sound, *catalogue_of(plugins).formats])


def format_names() -> list[str]:
    """Of Forebay's own importers."""
    return _formats([importer.name for importer in BUILT_IN])


def _formats(names: Sequence[str]) -> list[str]:
    return [
        name
        for name in names
        if not any(other != name and _is_of_format(name, other) for other in names)
    ]


def _is_of_format(name: str, format_name: str) -> bool:
    return f"{name.lower()} ".startswith(f"{format_name.lower()} ")


class _Undecided(ColumnImporter):
    """Stands for formats that fit the file equally well, and asks which it is."""

    def __init__(self, names: list[str]) -> None:
        self.name, self._names = " or ".join(names), names

    def claims(self, file: InputFile) -> bool:
        return True

    def read(self, file: InputFile) -> Iterator[Batch]:
        question = (
            f"Which format is the file in: {' or '.join(map(repr, self._names))}? A format with"
            " a file_name, a signature or columns by title is chosen without asking."
        )
        file.findings.ask("format", question, self._names[0])
        return iter(())


class _PluggedIn(ColumnImporter):
    """Notes when a plug-in is running, so that a fault can be laid at its door."""

    def __init__(self, plugin: type[Any]) -> None:
        self._importer, self._source = new_importer(plugin), source_of(plugin)
        self._take_attributes()

    def claims(self, file: InputFile) -> bool:
        whereabouts.enter(self._source)
        claimed = self._importer.claims(file)
        whereabouts.enter()
        self._take_attributes()
        return claimed

    def read(self, file: InputFile) -> Iterator[Batch]:
        whereabouts.enter(self._source)
        yield from self._importer.read(file)
        whereabouts.enter()

    def _take_attributes(self) -> None:
        for name in ColumnImporter.__annotations__:
            setattr(self, name, getattr(self._importer, name))

"""Series of a PI file that have the same names, but another module or time step."""

from collections.abc import Iterator

from forebay.sdk import InputFile
from forebay_parser.importers.series.pi_headers import step_seconds
from forebay_parser.importers.series.pi_records import Header, Part, Walk

_NAMES = ("locationId", "parameterId", "ensembleId", "ensembleMemberId", "ensembleMemberIndex")
_NAMES_OF_FORECAST = ("forecastDate.date", "forecastDate.time")


def told_apart(walk: Walk) -> Walk:
    """The setting `series_by` makes qualifiers of the two. Without it, they are asked about."""

    def parts(file: InputFile, looks_ahead: bool) -> Iterator[Part]:
        by = file.setting("series_by")
        firsts: dict[object, tuple[int, dict[str, str]]] = {}
        for part in walk(file, looks_ahead):
            for header in part.headers:
                traits = _traits(header)
                if by:
                    added = (f"{key}={traits[key]}" for key in traits if by in (key, "both"))
                    header.qualifiers = list({*header.qualifiers, *added})
                    continue
                line, first = firsts.setdefault(_names(header), (header.line, traits))
                if differing := [
                    key for key in traits if first.get(key, traits[key]) != traits[key]
                ]:
                    _ask(file, (line, header.line), differing)
            yield part

    return parts


def _names(header: Header) -> object:
    return *map(header.texts.get, _NAMES + _NAMES_OF_FORECAST), *sorted(header.qualifiers)


def _traits(header: Header) -> dict[str, str]:
    seconds = step_seconds(header)
    step = f"{seconds}s" if seconds else header.texts.get("timeStep.unit")
    traits = {"module": header.texts.get("moduleInstanceId"), "step": step}
    return {key: text for key, text in traits.items() if text}


def _ask(file: InputFile, lines: tuple[int, int], differing: list[str]) -> None:
    question = (
        f"The series on lines {lines[0]} and {lines[1]} differ only in their"
        f" {' and '.join(differing)}. Which tells series apart: 'module', 'step' or 'both'?"
        " With 'none' they are one series."
    )
    file.findings.ask("series_by", question, "both" if differing[1:] else differing[0])

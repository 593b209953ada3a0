"""Works out, once for each distinct series of a file, what becomes of its rows."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple

from forebay import units
from forebay.catalogue.conversions import Scaling, scaling
from forebay.catalogue.declared import Stepped
from forebay.catalogue.id_map import IdMap, SeriesName
from forebay.catalogue.model import Catalogue, SeriesSet
from forebay.file_settings import UNIT_PREFIX
from forebay.meaning import Meaning
from forebay.names import as_it_reads
from forebay.sdk import InputFile
from forebay_parser.translation.spellings import Spellings

QUALIFIER_SEPARATOR = ","


class Labels(NamedTuple):
    """The columns whose values repeat through a series."""

    location: str
    variable: str
    qualifiers: str | None = None
    member: str | None = None
    unit: str | None = None
    meaning: str | None = None


class Plan(NamedTuple):
    """What is None is not done. Lengths of time are in microseconds."""

    labels: Labels
    scale: float | None = None
    offset: float | None = None
    step: int | None = None
    tolerance: int | None = None
    step_offset: int | None = None


class Planner:
    def __init__(self, catalogue: Catalogue, settings: Mapping[str, str], file: InputFile) -> None:
        #: The ids that led nowhere, by what they are ids of, each with its first line.
        self.unmapped: dict[str, dict[str, int]] = defaultdict(dict)
        self.spellings = Spellings(settings)
        self._catalogue = catalogue
        self._settings = settings
        self._file = file
        self._id_map: IdMap | None = catalogue.chosen("id_map", settings)
        self._conversions = catalogue.chosen("unit_conversions", settings) or []
        self._wanted: dict[str, list[SeriesSet]] | None = None
        if (sets := catalogue.chosen("series", settings)) is not None:
            self._wanted = defaultdict(list)
            for each in sets:
                for variable in each.variables:
                    self._wanted[variable].append(each)
        self._scalings: dict[tuple[str, str | None], tuple[str | None, Scaling]] = {}
        self._without_gauge_zero: set[str] = set()

    @property
    def is_idle(self) -> bool:
        declared = self._catalogue.spellings or self.spellings.answers
        chosen = self._id_map or self._wanted is not None
        return not (declared or chosen or self._settings.get("convert_datum") == "true")

    def plans(self, labels: Labels, line: int) -> list[Plan]:
        """None for an unmapped series, and several for one that feeds several."""
        qualifiers = labels.qualifiers.split(QUALIFIER_SEPARATOR) if labels.qualifiers else ()
        external = SeriesName(labels.location, labels.variable, tuple(qualifiers), labels.member)
        names, own = [external], self._named_by_settings(external)
        if self._id_map:
            external = self.spellings.respelt(external, self._id_map.spellings)
            names = self._id_map.mapped(external, own=own)
        names = [self.spellings.respelt(name, self._catalogue.spellings) for name in names]
        plans = []
        for name in map(self._placed, names):
            wanted = self._set_that_wants(name)
            # A stand-in for a name that is being asked for is in no set.
            if wanted or self._wanted is None or own & self._file.findings.questions.keys():
                plans.append(self._plan(labels, external, name, wanted, line))
        if not plans:
            kinds = list(self._id_map.unlisted(external, own=own)) if self._id_map else []
            for kind in kinds:
                self.unmapped[kind].setdefault(getattr(external, kind), line)
            if not kinds:
                parts = (labels.location, labels.variable, labels.qualifiers, labels.member)
                self.unmapped["series"].setdefault("/".join(filter(None, parts)), line)
        return plans

    def _named_by_settings(self, name: SeriesName) -> frozenset[str]:
        asked = self._file.findings.questions
        return frozenset(
            kind
            for kind, text in (("location", name.location), ("variable", name.variable))
            if kind in asked or not text or as_it_reads(self._file.inputs.get(kind, "")) == text
        )

    def _placed(self, name: SeriesName) -> SeriesName:
        """A grid without a location is for the only one at which its variable is wanted."""
        if name.location or not self._wanted:
            return name
        sets = self._wanted.get(name.variable, ())
        places = {place for each in sets for place in each.locations or ()}
        return name._replace(location=places.pop()) if len(places) == 1 else name

    def _set_that_wants(self, name: SeriesName) -> SeriesSet | None:
        sets = self._wanted.get(name.variable, ()) if self._wanted else ()
        fitting = (
            each
            for each in sets
            if each.covers(name.location) and set(each.qualifiers) <= set(name.qualifiers)
        )
        return max(fitting, key=lambda each: len(each.qualifiers), default=None)

    def _plan(
        self,
        labels: Labels,
        external: SeriesName,
        name: SeriesName,
        wanted: SeriesSet | None,
        line: int,
    ) -> Plan:
        variable = self._catalogue.variables.get(name.variable)
        if (name.variable, labels.unit) not in self._scalings:
            self._scalings[name.variable, labels.unit] = self._scaling(name, labels.unit)
        unit, (scale, offset, is_above_datum) = self._scalings[name.variable, labels.unit]
        is_above_datum = is_above_datum or self._settings.get("convert_datum") == "true"
        if variable and variable.uses_datum and is_above_datum:
            offset -= self._gauge_zero(name, unit, line)
        meaning = Meaning.model_validate_json(labels.meaning) if labels.meaning else None
        stated = labels.meaning
        if (
            variable
            and variable.nature
            and not (meaning and (meaning.nature or meaning.is_derived))
        ):
            meaning = (meaning or Meaning()).model_copy(update={"nature": variable.nature})
            stated = meaning.text()
        name = _with_added(name, wanted.added_qualifiers) if wanted else name
        is_requalified = set(name.qualifiers) != set(external.qualifiers)
        qualifiers = QUALIFIER_SEPARATOR.join(name.qualifiers) or None
        plan = Plan(
            Labels(
                name.location,
                name.variable,
                qualifiers if is_requalified else labels.qualifiers,
                name.member,
                unit,
                meaning.scaled(abs(scale)).text() if meaning and scale != 1 else stated,
            )
        )
        if (scale, offset) != (1, 0):
            plan = plan._replace(scale=scale, offset=offset)
        stepped: Stepped | None = wanted if wanted and wanted.step else variable
        # Tips that are summed into bins would be lost if two of them moved onto one step.
        if stepped and stepped.step and not (meaning and meaning.accumulate_minutes):
            step, tolerance, step_offset = (
                length // timedelta(microseconds=1)
                for length in (stepped.step, stepped.tolerance, stepped.step_offset)
            )
            plan = plan._replace(step=step, tolerance=tolerance, step_offset=step_offset)
        return plan

    def _scaling(self, name: SeriesName, label: str | None) -> tuple[str | None, Scaling]:
        """The unit that the values end in, and the way there."""
        key = f"{UNIT_PREFIX}{name.variable}"
        label = label or self._settings.get(key)
        variable = self._catalogue.variables.get(name.variable)
        if not variable or not variable.unit:
            return label, Scaling()
        key += f":{label}" if label else ""
        for source in (label, self._settings.get(key)):
            if source and (found := scaling(source, variable.unit, self._conversions)):
                return variable.unit, found
        here = f"gives it in {label!r}, which cannot be converted" if label else "gives no unit"
        question = f"{name.variable} is declared in {variable.unit!r}, but this file {here}."
        self._file.findings.ask(key, f"{question} What unit is it in?", variable.unit)
        return variable.unit, Scaling()

    def _gauge_zero(self, name: SeriesName, unit: str | None, line: int) -> float:
        location = self._catalogue.locations.get(name.location)
        if location is None or location.gauge_zero is None:
            problem = f"the location {name.location!r} has no gauge_zero"
        elif location.gauge_zero_unit is None:
            return location.gauge_zero
        elif unit and units.convertible(location.gauge_zero_unit, unit):
            return location.gauge_zero * units.linear(location.gauge_zero_unit, unit)[0]
        else:
            theirs = repr(unit) if unit else "a level without a unit"
            problem = (
                f"the gauge_zero of {name.location!r} is in {location.gauge_zero_unit!r}, which"
                f" cannot be taken from {theirs}"
            )
        findings = self._file.findings
        if "location" not in findings.questions and name.location not in self._without_gauge_zero:
            self._without_gauge_zero.add(name.location)
            message = f"{name.variable} is to be stored above the gauge zero, but {problem}."
            findings.error(message, rule="datum", line=line, field="location")
        return 0.0


def _with_added(name: SeriesName, added: list[str]) -> SeriesName:
    """An ensemble that the file names itself stays as it is."""
    keys = {each.partition("=")[0] for each in name.qualifiers}
    new = [each for each in added if each.partition("=")[0] not in keys]
    return name._replace(qualifiers=tuple(sorted([*name.qualifiers, *new]))) if new else name

"""Locations, variables, maps and rule sets, from whichever settings declared them."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    GetPydanticSchema,
    ValidationError,
    model_validator,
)
from pydantic_core import core_schema

from forebay.catalogue.conversions import FlagConversions, UnitConversion
from forebay.catalogue.declared import Declared, Name, Some, Stepped, Text
from forebay.catalogue.id_map import IdMap, SeriesName
from forebay.errors import UsageError
from forebay.file_settings import check_timezone, did_you_mean
from forebay.names import Known, known_spellings
from forebay.quality.rules import Limit, Limits, Rule

#: The table that each setting of a file chooses from.
CHOICES = {
    "id_map": "id_maps",
    "unit_conversions": "unit_conversions",
    "flag_conversions": "flag_conversions",
    "series": "series",
    "fews_import": "fews_imports",
}
#: What has this name applies to files whose settings choose nothing else.
DEFAULT = "default"
_EMPTY = "{}"


class Location(Declared):
    gauge_zero: float | None = None
    #: None is the unit of whichever level it is taken from.
    gauge_zero_unit: Name | None = "m"
    timezone: Annotated[str, AfterValidator(check_timezone)] | None = None
    attributes: dict[str, Text] = Field(default_factory=dict)


class Variable(Stepped):
    unit: Name | None = None
    #: What its values are of their interval, where their file does not say.
    nature: Literal["total", "mean", "minimum", "maximum"] | None = None
    uses_datum: bool = False
    minimum: Limit | None = None
    maximum: Limit | None = None
    soft_minimum: Limit | None = None
    soft_maximum: Limit | None = None
    #: What a value outside `minimum` and `maximum` does to its file.
    action: Literal["flag", "reject"] = "flag"
    rules: list[Rule] = Field(default_factory=list)
    attributes: dict[str, Text] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _limits_make_rules(self) -> Self:
        try:
            self.all_rules()
        except ValidationError as invalid:
            raise ValueError(invalid.errors()[0]["msg"].removeprefix("Value error, ")) from None
        return self

    def all_rules(self) -> list[Rule]:
        limits = (
            ("hard_limits", self.minimum, self.maximum, self.action),
            ("soft_limits", self.soft_minimum, self.soft_maximum, "flag"),
        )
        return [
            Limits.model_validate({"rule": rule, "minimum": low, "maximum": high, "action": action})
            for rule, low, high, action in limits
            if low is not None or high is not None
        ] + self.rules


class Selection(Declared):
    """Some variables at some locations. Loading adds the locations of the `location_sets`."""

    variables: Some[Name] = Field(min_length=1)
    #: None is every location.
    locations: Some[Name] | None = None
    location_sets: Some[str] = Field(default_factory=list)

    def covers(self, location: str) -> bool:
        return self.locations is None or location in self._locations

    @cached_property
    def _locations(self) -> frozenset[str]:
        return frozenset(self.locations or ())


class RuleSet(Selection):
    rules: list[Rule] = Field(min_length=1)


class SeriesSet(Selection, Stepped):
    """Series that a folder or source wants."""

    qualifiers: Some[Name] = Field(default_factory=list)
    #: They keep these series apart from others of the same names.
    added_qualifiers: Some[Name] = Field(default_factory=list)


class Catalogue(Declared):
    locations: dict[Name, Location] = Field(default_factory=dict)
    location_sets: dict[str, Some[Name]] = Field(default_factory=dict)
    variables: dict[Name, Variable] = Field(default_factory=dict)
    id_maps: dict[str, IdMap] = Field(default_factory=dict)
    unit_conversions: dict[str, Some[UnitConversion]] = Field(default_factory=dict)
    flag_conversions: dict[str, FlagConversions] = Field(default_factory=dict)
    series: dict[str, Some[SeriesSet]] = Field(default_factory=dict)
    rule_sets: Some[RuleSet] = Field(default_factory=list)
    #: The settings that each import of Delft-FEWS gives its files.
    fews_imports: dict[str, dict[str, str]] = Field(default_factory=dict)
    #: What the XML holds that Forebay does not use.
    notices: list[str] = Field(default_factory=list, exclude=True)

    @property
    def has_rules(self) -> bool:
        return bool(self._rules)

    def rules_for(self, location: str, variable: str) -> list[Rule]:
        """Series that have the same rules mostly share one list. Do not change it."""
        rules = self._rules
        return rules.get((location, variable)) or rules.get((None, variable)) or []

    def rules_digest(self, location: str, variable: str) -> str | None:
        """Of all that the flags of such a series follow from, besides its readings."""
        if not (rules := self.rules_for(location, variable)):
            return None
        zone, declared = self.timezone_of(location), self.variables.get(variable)
        if (key := (id(rules), zone)) not in self._digests:
            parts = (zone, declared and declared.unit, [rule.model_dump() for rule in rules])
            self._digests[key] = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
        return self._digests[key]

    def timezone_of(self, location: str) -> str | None:
        declared = self.locations.get(location)
        return declared.timezone if declared else None

    def chosen(self, key: str, settings: Mapping[str, str]) -> Any:
        """The entry that one of the `CHOICES` names, or else the default, or None."""
        table, name = getattr(self, CHOICES[key]), settings.get(key)
        if name is not None and name not in table:
            raise UsageError(f"There is no {key} {name!r}. {did_you_mean(name, list(table))}")
        return table.get(name or DEFAULT)

    def with_import(self, settings: Mapping[str, str]) -> dict[str, str]:
        """The settings, over those of the import that they name."""
        return {**(self.chosen("fews_import", settings) or {}), **settings}

    def wanted_series(self, settings: Mapping[str, str]) -> list[SeriesName]:
        """What a folder or source wants, in its own names. Each series is asked for by one name.

        Those are its `series`; or else what its id map lists; or else all that is declared.
        """
        settings = self.with_import(settings)
        id_map: IdMap = self.chosen("id_map", settings) or IdMap(keep_unlisted=True)
        wanted = (id_map.reverse.mapped(name)[:1] for name in self._wanted(id_map, settings))
        return list(dict.fromkeys(name for names in wanted for name in names))

    def _wanted(self, id_map: IdMap, settings: Mapping[str, str]) -> list[SeriesName]:
        links = id_map.links
        places = [(each.location, each.qualifiers) for each in links if not each.variable]
        kinds = [(each.variable, each.qualifiers) for each in links if not each.location]
        if "location" in settings:
            places = [(settings["location"], [])]
        elif id_map.keep_unlisted or not places:
            places += [(name, []) for name in self.locations]
        if id_map.keep_unlisted or not kinds:
            kinds += [(name, []) for name in self.variables]
        if (sets := self.chosen("series", settings)) is not None:
            anywhere = [place for place, _ in places] + [each.location for each in links]
            return [
                SeriesName(location, variable, tuple(one.qualifiers))
                for one in sets
                for location in (anywhere if one.locations is None else one.locations)
                for variable in one.variables
                if location
            ]
        named = [(each.location, each.variable, each.qualifiers) for each in links]
        named += [
            (place, kind, one + other) for (place, one), (kind, other) in product(places, kinds)
        ]
        return [
            SeriesName(place, kind, tuple(rest)) for place, kind, rest in named if place and kind
        ]

    @cached_property
    def spellings(self) -> Known:
        """Of all the names that something is declared for."""
        selections = [*self.rule_sets, *(each for sets in self.series.values() for each in sets)]
        locations = [*self.locations, *(name for s in selections for name in s.locations or ())]
        variables = [*self.variables, *(name for each in selections for name in each.variables)]
        return known_spellings(
            [*product(["location"], locations), *product(["variable"], variables)]
        )

    @cached_property
    def _digests(self) -> dict[tuple[int, str | None], str]:
        return {}

    @cached_property
    def _rules(self) -> dict[tuple[str | None, str], list[Rule]]:
        """A rule for a location takes the place of the general rules of its kind."""
        own: dict[tuple[str | None, str], list[Rule]] = defaultdict(list)
        for name, variable in self.variables.items():
            if rules := variable.all_rules():
                own[None, name] = rules
        for each in self.rule_sets:
            for key in product(
                [None] if each.locations is None else each.locations, each.variables
            ):
                own[key] += [rule for rule in each.rules if rule not in own[key]]
        merged = {}
        for (location, name), rules in own.items():
            kinds = {rule.rule for rule in rules}
            general = [rule for rule in own.get((None, name), ()) if rule.rule not in kinds]
            merged[location, name] = rules + general
        return merged

    @cached_property
    def text(self) -> str:
        is_empty = not any(getattr(self, table) for table in Catalogue.model_fields)
        return _EMPTY if is_empty else self.model_dump_json(exclude_defaults=True)


@lru_cache(maxsize=1)
def _from_text(text: str) -> Catalogue:
    return Catalogue.model_construct() if text == _EMPTY else Catalogue.model_validate_json(text)


def _received(sent: object) -> Catalogue:
    if isinstance(sent, Catalogue):
        return sent
    return _from_text(sent) if isinstance(sent, str) else Catalogue.model_validate(sent)


_AS_TEXT = core_schema.no_info_plain_validator_function(
    _received,
    serialization=core_schema.plain_serializer_function_ser_schema(lambda sent: sent.text),
)


#: For requests to worker processes, which read a large catalogue once and not for each file.
#: Where there is none, neither side spends the time that building its schema takes.
SentCatalogue = Annotated[Catalogue, GetPydanticSchema(lambda source, handler: _AS_TEXT)]

"""Id maps: which series of ours a file's names stand for, and the reverse."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from forebay.catalogue.declared import Declared, Name, Some, Text
from forebay.names import Known, as_it_reads, folded, known_spellings

Index = dict[tuple[str | None, str | None], list["Link"]]


class SeriesName(NamedTuple):
    location: str
    variable: str
    qualifiers: tuple[str, ...] = ()
    member: str | None = None


def ensemble_qualifiers(ensemble: str | None) -> list[str]:
    """Two ensembles may number their members alike. To Delft-FEWS, `main` is no ensemble."""
    return [f"ensemble={ensemble}"] if ensemble and ensemble != "main" else []


class Link(Declared):
    """Ties an external location, variable or pair of both to an internal one."""

    external_location: Text | None = None
    external_variable: Text | None = None
    external_qualifiers: Some[Text] = Field(default_factory=list)
    external_member: Text | None = None
    location: Name | None = None
    variable: Name | None = None
    qualifiers: Some[Name] = Field(default_factory=list)
    member: Name | None = None

    @model_validator(mode="after")
    def _has_both_ends(self) -> Self:
        for name in ("location", "variable"):
            if (getattr(self, name) is None) != (getattr(self, f"external_{name}") is None):
                raise ValueError(f"{name} and external_{name} go together")
        if self.location is None and self.variable is None:
            raise ValueError("give a location, a variable or both")
        return self

    def reversed(self) -> "Link":
        names = ("location", "variable", "qualifiers", "member")
        ends = {name: getattr(self, f"external_{name}") for name in names}
        return self.model_copy(update=ends | {f"external_{n}": getattr(self, n) for n in names})


class IdMap(Declared):
    #: The internal names of each external one.
    locations: dict[str, Some[Name]] = Field(default_factory=dict)
    variables: dict[str, Some[Name]] = Field(default_factory=dict)
    qualifiers: dict[str, Name] = Field(default_factory=dict)
    series: list[Link] = Field(default_factory=list)
    #: The attribute that holds each location's external name.
    location_attribute: str | None = None
    keep_unlisted: bool = False
    #: Kinds of id that pass only if they are listed, even though none is.
    filters: Some[Literal["location", "variable"]] = Field(default_factory=list)
    #: None asks about an id that differs from a listed one only in letter case.
    ignore_case: bool | None = None

    def mapped(self, name: SeriesName, *, own: frozenset[str] = frozenset()) -> list[SeriesName]:
        """What the links do not name stays as it is, so no two members or qualifiers merge.

        `own` says which of `location` and `variable` came from settings, and so needs no link.
        """
        location = name.location or self._sole_location(name.variable)
        if pairs := self._fitting(location, name.variable, name):
            return self._through([(link,) for link in pairs], name)
        locations = self._links_of("location", name, own)
        variables = self._links_of("variable", name, own)
        return self._through(list(product(locations, variables)), name)

    def unlisted(self, name: SeriesName, *, own: frozenset[str] = frozenset()) -> Iterator[str]:
        """Which of `location` and `variable` keep a series from being mapped."""
        for kind in ("location", "variable"):
            is_listed = self._folded(getattr(name, kind)) in self._listed[kind]
            if not is_listed and not self._links_of(kind, name, own):
                yield kind

    @cached_property
    def reverse(self) -> "IdMap":
        return IdMap.model_construct(
            series=[link.reversed() for link in self.links],
            qualifiers={inner: outer for outer, inner in self.qualifiers.items()},
            keep_unlisted=self.keep_unlisted,
        )

    @cached_property
    def links(self) -> list[Link]:
        return self.series + [
            Link.model_validate({kind: internal, f"external_{kind}": external})
            for kind, table in (("location", self.locations), ("variable", self.variables))
            for external, internals in table.items()
            for internal in internals
        ]

    @cached_property
    def spellings(self) -> Known:
        """Of the external ids, unless the map says whether letter case counts."""
        listed = self._listed if self.ignore_case is None else {}
        return known_spellings(
            (kind, name) for kind, names in listed.items() for name in sorted(filter(None, names))
        )

    @cached_property
    def _index(self) -> Index:
        index: Index = defaultdict(list)
        for link in self.links:
            key = self._folded(link.external_location), self._folded(link.external_variable)
            index[key].append(link)
        return dict(index)

    @cached_property
    def _listed(self) -> dict[str, set[str | None]]:
        return {
            "location": {location for location, _ in self._index},
            "variable": {variable for _, variable in self._index},
        }

    @cached_property
    def _qualifiers(self) -> dict[str | None, str]:
        return {self._folded(outer): inner for outer, inner in self.qualifiers.items()}

    def _sole_location(self, variable: str) -> str:
        """Most grid files name no location, so a pair is found by its variable if that will do."""
        paired = [place for place, kind in self._index if place and kind == self._folded(variable)]
        return paired[0] if len(paired) == 1 else ""

    def _links_of(self, kind: str, name: SeriesName, own: frozenset[str]) -> list[Link]:
        is_location = kind == "location"
        key = (name.location, None) if is_location else (None, name.variable)
        if links := self._fitting(key[0], key[1], name):
            return links
        # A link for one kind of id alone leaves the other kind None.
        lists_this = None in self._listed["variable" if is_location else "location"]
        lists_this = lists_this or kind in self.filters
        lists_other = None in self._listed[kind] or bool(self.qualifiers and not self._index)
        passes = self.keep_unlisted or kind in own or (lists_other and not lists_this)
        return [_UNCHANGED] if passes else []

    def _fitting(self, location: str | None, variable: str | None, name: SeriesName) -> list[Link]:
        """Of the links that fit, those that name most of the series' qualifiers and member."""
        links = self._index.get((self._folded(location), self._folded(variable)))
        if not links:
            return []
        present = set(map(self._folded, name.qualifiers))
        fitting = [
            (len(link.external_qualifiers) + (link.external_member is not None), link)
            for link in links
            if present.issuperset(map(self._folded, link.external_qualifiers))
            and self._folded(link.external_member) in (None, self._folded(name.member))
        ]
        most = max((named for named, _ in fitting), default=0)
        return [link for named, link in fitting if named == most]

    def _through(self, routes: list[tuple[Link, ...]], name: SeriesName) -> list[SeriesName]:
        found: dict[SeriesName, None] = {}
        for route in routes:
            location, variable, qualifiers, member = name
            used = {self._folded(each) for link in route for each in link.external_qualifiers}
            kept = {
                self._qualifiers.get(key, each)
                for each in qualifiers
                if (key := self._folded(each)) not in used
            }
            for link in route:
                location, variable = link.location or location, link.variable or variable
                kept.update(link.qualifiers)
                if link.external_member is not None:
                    member = link.member or member
                elif link.member:
                    member = f"{link.member}/{member}" if member else link.member
            found[SeriesName(location, variable, tuple(sorted(kept)), member)] = None
        return list(found)

    def _folded(self, text: str | None) -> str | None:
        return text and (folded if self.ignore_case else as_it_reads)(text)


_UNCHANGED = Link.model_construct()

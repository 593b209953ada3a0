"""The locations, location sets, parameters and qualifiers that the other files refer to."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from forebay.catalogue.fews.elements import Element
from forebay.catalogue.loading import overlaid
from forebay.catalogue.model import Catalogue, Location, Variable
from forebay.names import as_it_reads
from forebay.stray_labels import is_fence, is_total

_ATTRIBUTE = re.compile(r"@([^@]+)@")
_COLUMN = re.compile(r"%([^%]+)%")
_NUMBER = re.compile(r"[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]{1,2})?")
_FOR_DISPLAY = ("x", "y", "geoDatum", "parentLocationId", "sortingLocationAttributeId", "label")
_NATURES = {"accumulative": "total", "mean": "mean"}
_TEXT_TESTS: dict[str, tuple[str, Callable[[str, str], bool]]] = {
    "Equals": ("equals", str.__eq__),
    "Contains": ("contains", str.__contains__),
    "StartsWith": ("prefix", str.startswith),
}

Constraint = Callable[[str], bool]


def filled(template: str, attributes: Mapping[str, str]) -> str | None:
    """With the attribute in place of each `@NAME@`, or None if one is lacking."""
    if any(name not in attributes for name in _ATTRIBUTE.findall(template)):
        return None
    return _ATTRIBUTE.sub(lambda match: attributes[match[1]], template)


class Region:
    def __init__(self, own: Catalogue, tables: Mapping[str, Path]) -> None:
        """`own` is what forebay.toml declares, and `tables` are CSV files by lower-case name."""
        self.locations: dict[str, Location] = {}
        self.variables: dict[str, Variable] = {}
        #: The attributes of each qualifier.
        self.qualifiers: dict[str, dict[str, str]] = {}
        self.sets: dict[str, list[str]] = dict(own.location_sets)
        self._own = own
        self._tables = tables
        self._pending: dict[str, tuple[Element, list[str]]] = {}
        self._has_sets = bool(own.location_sets)

    def read_locations(self, root: Element) -> None:
        root.pass_over(*_FOR_DISPLAY)
        for element in root.all("location"):
            with element.or_left_out("the location"):
                element.pass_over(*_FOR_DISPLAY)
                self._add(element, element.need("id"), element.get("z"), _attributes(element))

    def read_parameters(self, root: Element) -> None:
        for holder in (root, *root.all("parameterGroups")):
            for group in holder.all("parameterGroup"):
                with group.or_left_out("the group"):
                    group.pass_over("id", "displayUnit", "valueResolution")
                    shared = {"unit": group.get("unit"), "uses_datum": group.is_on("usesDatum")}
                    shared["nature"] = _NATURES.get(group.get("parameterType") or "")
                    for each in group.all("parameter"):
                        each.pass_over("valueResolution")
                        variable = each.made(Variable, **shared, attributes=_attributes(each))
                        self.variables[each.need("id")] = variable

    def read_qualifiers(self, root: Element) -> None:
        for element in root.all("qualifier"):
            with element.or_left_out("the qualifier"):
                self.qualifiers[element.need("id")] = _attributes(element)

    def read_location_sets(self, root: Element) -> None:
        """Members are worked out by `settle`, since a set may name a later one."""
        self._has_sets = True
        for element in root.all("locationSet"):
            with element.or_left_out("the set"):
                element.pass_over(*_FOR_DISPLAY)
                name, listed = element.need("id"), [one.text() for one in element.all("locationId")]
                for table in element.all("csvFile"):
                    listed += self._read_table(table)
                self._pending[name] = element, listed

    def settle(self) -> None:
        self.locations = overlaid(self.locations, self._own.locations)
        self.variables = overlaid(self.variables, self._own.variables)
        while self._pending:
            self._settle(next(iter(self._pending)))

    def members(self, name: str, user: Element) -> list[str]:
        if name not in self.sets:
            raise user.left_out(f"the location set {name!r} is not known")
        return self.sets[name]

    def locations_of(self, selection: Element) -> list[str] | None:
        """Those that a timeSeriesSet or the like names. None is every location."""
        listed = [each.text() for each in selection.all("locationId")]
        names = [each.text() for each in selection.all("locationSetId")]
        listed += filter(None, [selection.get("locationId") if not listed else None])
        names += filter(None, [selection.get("locationSetId") if not names else None])
        if names and not self._has_sets:
            selection.notice(f"there are no location sets, so {names[0]!r} is every location.")
            return None
        members = (member for name in names for member in self.members(name, selection))
        return [*listed, *members] if listed or names else None

    def attributes_of(self, location: str) -> dict[str, str]:
        described = self.locations.get(location)
        return described.attributes if described else {}

    def _add(self, element: Element, name: str, z: str | None, attributes: dict[str, str]) -> None:
        earlier = self.locations.get(name)
        gauge_zero = element.number(z) if z else earlier.gauge_zero if earlier else None
        attributes = self.attributes_of(name) | attributes
        self.locations[name] = Location.model_construct(
            gauge_zero=gauge_zero, gauge_zero_unit=None, attributes=attributes
        )

    def _read_table(self, table: Element) -> list[str]:
        names = []
        table.pass_over(*_FOR_DISPLAY)
        for name, z, attributes in self._rows(table, table.need("file")):
            if z and not _NUMBER.fullmatch(z):
                table.notice(f"the z of {name} is {z!r}, not a number, so it has no gauge zero.")
                z = None
            self._add(table, name, z, attributes)
            names.append(name)
        for more in table.all("attributeFile"):
            for name, _, attributes in self._rows(more, more.need("csvFile")):
                if name in self.locations:
                    self._add(more, name, None, attributes)
        return names

    def _rows(self, table: Element, file: str) -> Iterator[tuple[str, str | None, dict[str, str]]]:
        """The id, z and attributes of each row, from the table's `%COLUMN%` templates."""
        path = self._tables.get(file.lower().removesuffix(".csv"))
        if path is None:
            raise table.left_out(f"there is no file {file}")
        name, z, attributes = table.need("id"), table.get("z") or "", _attributes(table)
        try:
            encoding = table.get("charset") or "utf-8"
            text = path.read_text(encoding).removeprefix("\ufeff")
            lines = _from_header(text.splitlines(True), _COLUMN.findall(name))
            delimiter = max(",;\t", key=lines[0].count)
            reader = csv.reader(lines, delimiter=delimiter)
            titles, *rows = [list(map(as_it_reads, line)) for line in reader]
        except (OSError, LookupError, ValueError, csv.Error) as problem:
            raise table.left_out(f"{file} cannot be read ({problem}; see <charset>)") from None
        titles = [title.lower() for title in titles]
        for column in _COLUMN.findall(name) + _COLUMN.findall(z):
            if column.lower() not in titles:
                raise table.mistake(f"{file} has no column {column!r}.")
        numbers = [each.get("number") or "" for each in table.all("attribute")]
        numeric = {column.lower() for column in _COLUMN.findall(" ".join([z, *numbers]))}
        for row in (row for row in rows if row and not is_fence(row[0])):
            cells = dict(zip(titles, row, strict=False))
            in_id = (cells.get(column.lower(), "") for column in _COLUMN.findall(name))
            if total := next(filter(is_total, in_id), None):
                table.notice(f"the row {total!r} of {file} looks like a sum, so it is no location.")
                continue
            if delimiter == ";":  # As spreadsheets save where the decimal mark is a comma.
                cells |= {key: cells[key].replace(",", ".") for key in numeric & cells.keys()}
            if location := _from_cells(name, cells):
                values = {key: _from_cells(each, cells) for key, each in attributes.items()}
                yield location, _from_cells(z, cells), {k: v for k, v in values.items() if v}

    def _settle(self, name: str) -> None:
        element, listed = self._pending.pop(name)
        with element.or_left_out("the set"):
            others = [each.text() for each in element.all("locationSetId")]
            for other in others:
                if other in self._pending:
                    self._settle(other)
                listed += self.members(other, element)
            tests = [self._constraint(each) for each in element.all("constraints")]
            if parts := [part for _, part in element.unread() if part.endswith(("File", "Table"))]:
                raise element.left_out(f"{parts[0]} is not supported")
            if tests and not (listed or others):
                listed = list(self.locations)
            members = (each for each in listed if all(test(each) for test in tests))
            self.sets.setdefault(name, list(dict.fromkeys(members)))

    def _constraint(self, element: Element) -> Constraint:
        tag = element.tag
        if tag in ("constraints", "allValid", "anyValid", "not"):
            inner = [
                self._constraint(each) for each in element.all(*(c.tag for c in element.children))
            ]
            joined = any if tag == "anyValid" else all
            return lambda location: joined(test(location) for test in inner) != (tag == "not")
        if tag == "attributeExists":
            wanted = element.need("id")
            return lambda location: wanted in self.attributes_of(location)
        for ending, (key, test) in _TEXT_TESTS.items():
            if tag == f"id{ending}":
                text = element.need(key)
                return lambda location: test(location, text)
            if tag == f"attributeText{ending}":
                name, text = element.need("id"), element.need(key)
                return lambda location: test(self.attributes_of(location).get(name, ""), text)
        raise element.left_out("this constraint is not supported")


def _attributes(element: Element) -> dict[str, str]:
    return {
        each.need("id"): value.text()
        for each in element.all("attribute")
        if (value := each.one("text", "number", "boolean"))
    }


def _from_header(lines: list[str], columns: list[str]) -> list[str]:
    """Without a title or a `sep=` line above the first line that has these columns."""
    wanted = {column.lower() for column in columns}
    for number, line in enumerate(lines):
        if wanted <= {cell.strip().strip('"') for cell in re.split("[,;\t]", line.lower())}:
            return lines[number:]
    return lines or [""]


def _from_cells(template: str, cells: Mapping[str, str]) -> str | None:
    if not all(cells.get(column.lower()) for column in _COLUMN.findall(template)):
        return None
    return _COLUMN.sub(lambda match: cells[match[1].lower()], template)

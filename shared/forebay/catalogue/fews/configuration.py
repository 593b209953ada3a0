"""A folder of Delft-FEWS's XML. Files are told apart by their root element."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from forebay.catalogue.fews.conversions import read_flag_conversions, read_unit_conversions
from forebay.catalogue.fews.elements import Document, Element, LeftOutError, read_root
from forebay.catalogue.fews.id_maps import read_id_map
from forebay.catalogue.fews.imports import read_import
from forebay.catalogue.fews.region import Region
from forebay.catalogue.fews.rule_sets import read_rule_sets
from forebay.catalogue.fews.series_sets import FewsSeries, keep_modules_apart
from forebay.catalogue.model import Catalogue
from forebay.errors import UsageError

_REGION = {
    "locations": Region.read_locations,
    "parameters": Region.read_parameters,
    "parameterGroups": Region.read_parameters,
    "qualifiers": Region.read_qualifiers,
    "locationSets": Region.read_location_sets,
}
_NAMED = ("idMap", "unitConversions", "flagConversions", "timeSeriesImportRun")
_ROOTS = (*_REGION, *_NAMED, "validationRuleSets")
# Older configurations keep versions side by side: "IdImport 1.02 default.xml".
_VERSION = re.compile(r" [0-9]+\.[0-9]+( default)?$", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"^[ \t]*([^#!=\s][^=\n]*?)[ \t]*=[ \t]*(.*?)[ \t]*$", re.MULTILINE)


def read_configuration(
    directory: Path, given: Mapping[str, str], own: Catalogue
) -> tuple[Catalogue, list[dict[str, Any]]]:
    """The catalogue, and the tables of the import folders. `given` outranks global.properties."""
    if not directory.is_dir():
        raise UsageError(f"fews: {directory} is not a folder.")
    home = directory.parent if directory.name.lower() == "config" else directory
    paths = sorted(path for path in directory.rglob("*.*") if not path.name.startswith("."))
    notices: list[str] = []
    roots = _roots(directory, paths, _properties(home, given), notices)
    if not roots:
        raise UsageError(f"fews: {directory} holds no XML of these kinds: {', '.join(_ROOTS)}.")
    tables = {_id_of(path).lower(): path for path in paths if path.suffix.lower() == ".csv"}
    try:
        catalogue = _catalogue(roots, region := Region(own, tables), own)
    except LeftOutError as reason:
        raise UsageError(f"{reason}.") from None
    folders = list(_add_imports(roots["timeSeriesImportRun"], region, catalogue, home))
    for root in (root for each in roots.values() for _, root in each):
        notices += (f"{element.unsupported(part)}." for element, part in root.unread())
    catalogue.notices = sorted(set(notices), key=_place)
    return catalogue, folders


def _catalogue(
    roots: dict[str, list[tuple[str, Element]]], region: Region, own: Catalogue
) -> Catalogue:
    for tag, read in _REGION.items():
        for _, root in roots[tag]:
            read(region, root)
    region.settle()
    id_maps = {name: read_id_map(root, region) for name, root in roots["idMap"]}
    units = {name: read_unit_conversions(root) for name, root in roots["unitConversions"]}
    flags = {name: read_flag_conversions(root) for name, root in roots["flagConversions"]}
    rule_sets = (read_rule_sets(root, region) for _, root in roots["validationRuleSets"])
    return Catalogue.model_construct(
        locations=region.locations,
        location_sets=region.sets,
        variables=region.variables,
        id_maps=id_maps | own.id_maps,
        unit_conversions=units | own.unit_conversions,
        flag_conversions=flags | own.flag_conversions,
        rule_sets=[each for some in rule_sets for each in some],
    )


def _add_imports(
    runs: list[tuple[str, Element]], region: Region, catalogue: Catalogue, home: Path
) -> Iterator[dict[str, Any]]:
    watched: dict[Path, str] = {}
    all_series: list[FewsSeries] = []
    for run_name, root in runs:
        elements = root.all("import")
        for number, element in enumerate(elements, 1):
            name = f"{run_name}.{number}" if len(elements) > 1 else run_name
            with element.or_left_out(f"the import {name}"):
                found = read_import(element, name, region, catalogue, home)
                catalogue.fews_imports[name] = found.settings
                if found.series:
                    catalogue.series[name] = list(found.series)
                    all_series += found.series
                if not found.folder:
                    continue
                if (first := watched.setdefault(found.folder["path"], name)) == name:
                    yield found.folder | {"settings": found.settings}
                else:
                    found.element.notice(f"the folder is watched for {first}, so not for {name}.")
    keep_modules_apart(all_series)


def _roots(
    directory: Path, paths: list[Path], properties: dict[str, str], notices: list[str]
) -> dict[str, list[tuple[str, Element]]]:
    """For each kind, the id and the root of each file."""
    roots: dict[str, list[tuple[str, Element]]] = defaultdict(list)
    for path in (path for path in paths if path.suffix.lower() == ".xml" and path.is_file()):
        document = Document(path.relative_to(directory).as_posix(), properties, notices)
        root, name = read_root(path, document, _ROOTS), _id_of(path)
        version = _VERSION.search(path.stem)
        if root.tag not in _ROOTS:
            root.notice("this kind of file is not read.")
        elif version and not version[1]:
            root.notice("this is not the default version, so it is not read.")
        elif root.tag in _NAMED and (twin := dict(roots[root.tag]).get(name)):
            raise root.mistake(f"{twin.document.name} has the same id, {name}.")
        else:
            roots[root.tag].append((name, root))
    return roots


def _properties(home: Path, given: Mapping[str, str]) -> dict[str, str]:
    properties = {"REGION_HOME": str(home), **given}
    # Of a stand-alone system's and an operator client's, the first is the likelier to fit.
    files = sorted(home.glob("*global.properties"), key=lambda path: path.name[:2] != "sa")
    for path in files[:1]:
        try:
            assignments = _ASSIGNMENT.findall(path.read_text("utf-8-sig"))
        except (OSError, ValueError) as problem:
            raise UsageError(f"{path} cannot be read: {problem}.") from None
        for key, text in assignments:
            value = re.sub(r"([%$])(\w+)\1", lambda use: properties.get(use[2], use[0]), text)
            if key not in given and not re.search(r"([%$])[A-Za-z_]\w+\1", value):
                properties[key] = value.replace("\\\\", "\\").replace("\\:", ":")
    return properties


def _id_of(path: Path) -> str:
    return _VERSION.sub("", path.stem)


def _place(notice: str) -> tuple[str, int, str]:
    file, _, rest = notice.partition(", line ")
    return file, int(rest.partition(",")[0]), notice

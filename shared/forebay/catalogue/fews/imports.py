"""`timeSeriesImportRun` files: each import is the settings of its files, and often a folder."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forebay.catalogue.fews.elements import Element
from forebay.catalogue.fews.region import Region
from forebay.catalogue.fews.series_sets import FewsSeries, fixed_zone, read_series_sets
from forebay.catalogue.fews.tables import format_of
from forebay.catalogue.model import CHOICES, Catalogue
from forebay.errors import UsageError
from forebay.file_settings import PROPERTY_PREFIX, UNIT_PREFIX, check_file_settings

#: Our format for each importType, which is in lower case here.
FORMATS = {
    "pi": "PI-XML",
    "pi_json": "PI-JSON",
    "csv": "FEWS-CSV",
    "netcdf-cf_timeseries": "NetCDF",
    "netcdf-cf_grid": "NetCDF",
    "arcinfoasciigrid": "ESRI ASCII",
    "nimrod": "Nimrod",
}
_CHOSEN_BY = {
    "idMapId": "id_map",
    "unitConversionsId": "unit_conversions",
    "flagConversionsId": "flag_conversions",
}
#: Leaving these out changes no reading that is stored. Any other part could.
_HARMLESS = {
    *("expiryTime", "synchLevel", "relativeViewPeriod", "deleteImportedFiles"),
    *("logErrorsAsWarnings", "logErrorsAsWarningsToFileOnly", "logWarningsForUnmappableTimeSeries"),
    *("logWarningsForUnmappableLocations", "logWarningsForUnmappableParameters"),
    *("logWarningsForUnmappableQualifiers", "logMaxWarnings", "maxLogWarnings", "failOnWarnings"),
    *("failOnUnmappableTimeSeries", "failOnUnmappableLocations", "reportChangedValues"),
    *("disableImportOnMissingUnitConversion", "skipMissingValues", "skipEmptyTextValues"),
    *("geoDatum", "actionLogEventTypeId", "disableDataFeedInfo", "binDir", "user", "password"),
    *("connectionTimeOutMillis", "backupServerUrl", "startDateTime", "endDateTime"),
}


@dataclass
class Import:
    element: Element
    settings: dict[str, str]
    series: list[FewsSeries]
    #: Its own keys as a table of `[[folders]]`, if it reads a local folder.
    folder: dict[str, Any] | None


def read_import(
    element: Element, name: str, region: Region, known: Catalogue, base: Path
) -> Import:
    """`known` has the maps and conversions, and relative paths start from `base`."""
    if (general := element.one("general")) is None:
        raise element.mistake("it needs general.")
    series = read_series_sets(element, region)
    settings = _format(general, name) | _zone(general) | _units(element, series, region)
    given = {
        "feed": general.get("dataFeedId"),
        "encoding": general.get("charset"),
        "decimal": general.get("decimalSeparator"),
        "convert_datum": "true" if general.is_on("convertDatum") else None,
        "missing": ",".join(
            each.text() for each in general.all("missingValue", "missingValueText")
        ),
        "trace": ",".join(each.text() for each in general.all("traceValue")),
    }
    settings |= {key: value for key, value in given.items() if value and value.strip(",")}
    for properties in element.all("properties"):
        for each in properties.all("string", "int", "float", "double", "bool"):
            settings[PROPERTY_PREFIX + each.need("key")] = each.get("value") or ""
    try:
        settings = check_file_settings(settings)
    except UsageError as problem:
        raise general.left_out(str(problem).rstrip(".")) from None
    for tag, key in _CHOSEN_BY.items():
        if chosen := general.get(tag):
            if chosen not in getattr(known, CHOICES[key]):
                raise general.left_out(f"the {tag} {chosen!r} is not known")
            settings[key] = chosen
    if series:
        settings["series"] = name
    folder = _folder(general, name, base)
    element.need_all_read(_HARMLESS)
    return Import(general, settings, series, folder)


def _format(general: Element, name: str) -> dict[str, str]:
    kind = general.get("importType") or general.get("importTypeStandard")
    kind = kind or general.need("parserClassName")
    if kind.lower() == "generalcsv" and (table := general.one("table")):
        return {"format": format_of(table, general, name)}
    if known := FORMATS.get(kind.lower()):
        return {"format": known}
    general.notice(f"{kind!r} is no format of Forebay's, so any importer that claims a file runs.")
    return {}


def _zone(general: Element) -> dict[str, str]:
    if (element := general.one("importTimeZone")) is None:
        return {"timezone": "UTC"}
    text = element.get("timeZoneOffset") or element.need("timeZoneName")
    if zone := fixed_zone(text):
        return {"timezone": zone}
    raise element.left_out(f"{text!r} is neither an offset nor a name such as Europe/Amsterdam")


def _units(element: Element, series: list[FewsSeries], region: Region) -> dict[str, str]:
    """To FEWS, a value without a unit is in that of its parameter, unless `externUnit` says."""
    names = (name for each in series for name in each.variables if name in region.variables)
    given = {name: region.variables[name].unit for name in names}
    for each in element.all("externUnit"):
        if each.is_on("cumulativeSum") or each.is_on("cumulativeMean"):
            raise each.left_out("cumulative values are not supported")
        given[each.need("parameterId")] = each.need("unit")
    return {f"{UNIT_PREFIX}{name}": unit for name, unit in given.items() if unit}


def _folder(general: Element, name: str, base: Path) -> dict[str, Any] | None:
    tags = {"path": "folder", "backup": "backupFolder", "failed": "failedFolder"}
    texts: dict[str, str] = {}
    remedy = f"Files can still be read with the setting fews_import={name}."
    pattern = general.get("fileNamePatternFilter")
    for server in general.all("serverUrl"):
        server.notice(f"a server is not fetched from. {remedy}")
    for key, tag in tags.items():
        if place := general.one(tag):
            with place.or_left_out("the folder"):
                texts[key] = place.text().replace("\\", "/")
            if key not in texts:
                texts["path"] = ""
            elif "://" in texts[key] or (re.match("[A-Za-z]:/|//", texts[key]) and os.name != "nt"):
                place.notice(f"this is no local folder, so it is not watched. {remedy}")
                texts["path"] = ""
    if not texts.get("path"):
        return None
    paths = {key: (base / text).resolve() for key, text in texts.items() if text}
    if paths["path"] in (paths.get("backup"), paths.get("failed")):
        raise general.mistake("backupFolder and failedFolder must differ from folder.")
    return {"name": name, **paths, "include": [pattern] if pattern else []}

"""The `timeSeriesSet` and `tolerance` elements of an import."""

import contextlib
from collections import defaultdict
from datetime import timedelta

from pydantic import Field

from forebay.catalogue.fews.elements import Element
from forebay.catalogue.fews.region import Region
from forebay.catalogue.id_map import ensemble_qualifiers
from forebay.catalogue.model import SeriesSet
from forebay.file_settings import check_timezone

#: How FEWS files and synchronises a series.
FEWS_ONLY = ("moduleInstanceId", "valueType", "timeSeriesType", "readWriteMode", "synchLevel")


class FewsSeries(SeriesSet):
    #: The module instance that FEWS files it under, and whether it is a forecast.
    module: str = Field(default="", exclude=True)
    is_forecast: bool = Field(default=False, exclude=True)


def read_series_sets(holder: Element, region: Region) -> list[FewsSeries]:
    """Where a tolerance is for some locations, they come first, in a set of their own."""
    tolerances = []
    for element in holder.all("tolerance"):
        length = element.duration("timeUnit", "unitCount")
        tolerances.append((element.need("parameterId"), region.locations_of(element), length))
    tolerances.sort(key=lambda tolerance: tolerance[1] is None)
    found = []
    for element in holder.all("timeSeriesSet"):
        filed = {
            "module": element.get("moduleInstanceId"),
            "is_forecast": "forecast" in (element.get("timeSeriesType") or ""),
            "added_qualifiers": ensemble_qualifiers(element.get("ensembleId")),
        }
        element.pass_over(*FEWS_ONLY)
        variable, locations = element.need("parameterId"), region.locations_of(element)
        step, offset = _step(element.one("timeStep"))
        qualifiers = [each.text() for each in element.all("qualifierId")]
        fitting = [(at, length) for name, at, length in tolerances if name == variable and step]
        if not fitting or fitting[-1][0] is not None:
            fitting.append((None, timedelta()))
        for at, length in fitting:
            among = locations if at is None else at
            if locations is not None and at is not None:
                among = sorted(set(locations) & set(at))
            found.append(
                element.made(
                    FewsSeries,
                    **filed,
                    variables=variable,
                    locations=among,
                    qualifiers=qualifiers,
                    step=step,
                    step_offset=offset,
                    # With half a step, every time already has a step to move to.
                    tolerance=min(length, step / 2) if step else None,
                )
            )
    return found


def keep_modules_apart(all_series: list[FewsSeries]) -> None:
    """Where two modules import the same series, neither may overwrite the other's values."""
    alike = defaultdict(list)
    for each in (each for each in all_series if each.module):
        names = (*each.variables, *sorted(each.qualifiers + each.added_qualifiers))
        alike[each.is_forecast, *names].append(each)
    for group in alike.values():
        for each in group:
            if any(other.module != each.module and _meet(each, other) for other in group):
                each.added_qualifiers = [*each.added_qualifiers, f"module={each.module}"]


def _meet(one: SeriesSet, other: SeriesSet) -> bool:
    return one.locations is None or any(map(other.covers, one.locations))


def fixed_zone(text: str) -> str | None:
    """Names such as CET may or may not follow daylight saving, so they are not taken."""
    with contextlib.suppress(ValueError):
        zone = check_timezone("UTC" if text.upper() == "GMT" else text)
        return zone if zone == "UTC" or zone[0] in "+-" or "/" in zone else None
    return None


def _step(element: Element | None) -> tuple[timedelta | None, timedelta | None]:
    if element is None or element.get("unit") == "nonequidistant":
        return None, None
    with element.or_left_out("the time step"):
        if element.get("unit") is None:
            raise element.left_out("only a time step with a unit is supported")
        step, zone = element.duration(), fixed_zone(element.get("timeZone") or "UTC")
        if zone is None or "/" in zone:
            raise element.left_out("only a time step at a fixed offset is supported")
        element.need_all_read()
        if zone == "UTC" or not step:
            return step, None
        return step, -timedelta(hours=int(zone[:3]), minutes=int(zone[0] + zone[4:])) % step
    return None, None

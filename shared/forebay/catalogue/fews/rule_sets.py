"""`validationRuleSets` files."""

from collections.abc import Iterator, Mapping
from typing import Any

from forebay.catalogue.fews.elements import Element
from forebay.catalogue.fews.region import Region, filled
from forebay.catalogue.fews.series_sets import FEWS_ONLY
from forebay.catalogue.model import RuleSet

_KINDS = ("extremeValues", "rateOfChange", "sameReading", "temporaryShift")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

Limit = float | list[float | None] | None


def read_rule_sets(root: Element, region: Region) -> list[RuleSet]:
    found: list[RuleSet] = []
    for element in root.all("validationRuleSet"):
        element.pass_over("validationRuleSetId", "timeZone", "logLevel")
        with element.or_left_out("the rule set"):
            if element.get("unit"):
                raise element.left_out("limits in a unit of their own are not supported")
            rules = [rule for each in element.all(*_KINDS) for rule in _rules(each, {})]
            for series in element.all("timeSeriesSet"):
                with series.or_left_out("the series"):
                    found += _for_series(series, rules, element, region)
    return found


def _for_series(
    series: Element, rules: list[dict[str, Any]], holder: Element, region: Region
) -> Iterator[RuleSet]:
    series.pass_over(*FEWS_ONLY, "timeStep")
    if not holder.is_on("considerQualifiers"):
        series.pass_over("qualifierId")
    variable, locations = series.need("parameterId"), region.locations_of(series)
    series.need_all_read()
    if rules:
        yield holder.made(RuleSet, variables=variable, locations=locations, rules=rules)
    for function in holder.all(*(f"{kind}Functions" for kind in _KINDS)):
        for name in region.locations if locations is None else locations:
            if own := _rules(function, region.attributes_of(name)):
                yield holder.made(RuleSet, variables=variable, locations=name, rules=own)


def _rules(element: Element, attributes: Mapping[str, str]) -> list[dict[str, Any]]:
    """A rule with an unknown part, such as a time span for its rate, would flag wrong readings."""
    with element.or_left_out("the rule"):
        rules = list(_stated_rules(element, attributes))
        element.need_all_read(harmless=("violationComment",))
        return rules
    return []


def _stated_rules(element: Element, attributes: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """Those that have their limits. A location may lack the attribute that holds one."""

    def limit(*tags: str, is_amount: bool = True) -> Limit:
        return _limit(element.one(*tags), attributes, is_amount)

    def seconds(tag: str) -> Limit:
        if isinstance(period := limit(tag), list):
            raise element.left_out(f"a {tag} for each month is not supported")
        return period

    kind = element.tag.removesuffix("Functions")
    if kind == "extremeValues":
        for name in ("hard", "soft"):
            low, high = (limit(f"{name}{end}", is_amount=False) for end in ("Min", "Max"))
            if (low, high) != (None, None):
                yield {"rule": f"{name}_limits", "minimum": low, "maximum": high}
    elif kind == "rateOfChange":
        element.pass_over("rateofRiseFallDifferent", "rateOfRiseFallDifferent")
        both, rise, fall = limit("rateOfChange"), limit("rateOfRise"), limit("rateOfFall")
        rise, fall = (both if each is None else each for each in (rise, fall))
        if (rise, fall) != (None, None):
            yield {"rule": "rate_of_change", "rise": rise, "fall": fall}
    elif kind == "sameReading":
        deviation, period = limit("sameReadingDeviation") or 0, seconds("sameReadingPeriod")
        # Readings may deviate to either side.
        band = [x and 2 * x for x in deviation] if isinstance(deviation, list) else 2 * deviation
        if period:
            yield {"rule": "same_reading", "band": band, "seconds": period}
    else:
        rate, period = limit("rateOfTemporaryShift"), seconds("temporaryShiftPeriod")
        if rate is not None and period:
            yield {"rule": "temporary_shift", "rate": rate, "seconds": period}


def _limit(element: Element | None, attributes: Mapping[str, str], is_amount: bool) -> Limit:
    if element is None:
        return None

    def number(template: str | None) -> float | None:
        if not (text := filled(template or "", attributes)):
            return None
        return abs(element.number(text)) if is_amount else element.number(text)

    constant = number(element.get("constantLimit"))
    monthly = element.one("monthLimit", "monthLimits") or element
    limits = [number(monthly.get(month) or monthly.get(month.title())) for month in _MONTHS]
    if all(limit is None for limit in limits):
        return constant
    return [constant if limit is None else limit for limit in limits]

"""From texts to quantities, and from quantities to the numbers that are stored."""

import math
from functools import cache
from typing import Any

from forebay.sdk.lines.problems import Errors, Problem

Converted = tuple[bool, Any]


@cache
def unit(name: str) -> Any:
    # Making the registry takes half a second, which only its users should pay.
    from forebay.sdk.lines.registry import unit_registry

    return unit_registry.Unit(name)


@cache
def factor(units: Any, target: str) -> float | None:
    """What turns a number of `units` into one of `target`. None if they measure other things."""
    from forebay.sdk.lines.registry import unit_registry

    # By dimension alone, a percentage would pass for an angle.
    if unit_registry.get_root_units(units)[1] != unit_registry.get_root_units(target)[1]:
        return None
    return float(unit_registry.convert(1.0, units, target))


def convert_absolute_angle(
    angle: Any, line_number: int, errors: Errors, error_type: str
) -> Converted:
    """Degrees, brought one turn nearer to 0-360 if they lie outside it."""
    degrees = _number(angle, "angle", errors, error_type)
    if degrees is None:
        return False, None
    turns = (degrees < 0) - (degrees > 360)
    return True, unit("degree") * (degrees + 360 * turns)


def convert_speed(
    speed: Any, units: Any, line_number: int, errors: Errors, error_type: str
) -> Converted:
    value = _number(speed, "speed", errors, error_type)
    return (False, None) if value is None else (True, units * value)


def convert_distance(
    distance: Any, units: Any, line_number: int, errors: Errors, error_type: str
) -> Converted:
    value = _number(distance, "distance", errors, error_type)
    return (False, None) if value is None else (True, units * value)


def convert_frequency(
    frequency: Any, units: Any, line_number: int, errors: Errors, error_type: str
) -> Converted:
    value = _number(frequency, "frequency", errors, error_type)
    return (False, None) if value is None else (True, units * value)


def _number(text: Any, field: str, errors: Errors, error_type: str) -> float | None:
    """NaN passes, and is stored as unknown."""
    try:
        value = float(text)
    except (TypeError, ValueError):
        value = math.inf
    if math.isinf(value):
        errors.append(Problem(error_type, f"{text!r} is not a number", "number", field))
        return None
    return value

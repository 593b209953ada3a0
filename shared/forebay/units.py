"""Unit labels as files spell them, and conversion between them.

Labels reach pint only through the table below: left to itself it reads `C` as coulomb and `mb` as
millibarn, and turns percent into degrees.
"""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pint
    import polars as pl

KNOT_M_S = 1852 / 3600
YARD_M = 0.9144
NAUTICAL_MILE_M = 1852.0
FOOT_M = 0.3048

# Quantity, pint's name, spellings. Only units of one quantity convert into each other.
# A spelling in lower case matches in any case; one with a capital must match exactly.
_ALIASES = {
    "length": {
        "meter": "m meter meters metre metres",
        "centimeter": "cm centimeter centimeters centimetre centimetres",
        "millimeter": "mm millimeter millimeters millimetre millimetres",
        "kilometer": "km kilometer kilometers kilometre kilometres",
        "foot": "ft foot feet",
        "inch": "in inch inches",
        "yard": "yd yds yard yards",
        "mile": "mi mile miles",
        "nautical_mile": "nmi nauticalmile nauticalmiles",
    },
    "temperature": {
        "degC": "c °c c° *c oc degc degreec degreesc celsius centigrade degreecelsius"
        " degreescelsius °celsius degcelsius",
        "degF": "f °f f° *f oF degf degreef degreesf fahrenheit degreefahrenheit degreesfahrenheit",
        "kelvin": "K °k kelvin degk",
    },
    "speed": {
        "meter/second": "m/s ms-1 mps",
        "centimeter/second": "cm/s cms-1",
        "kilometer/hour": "km/h kmh kph kmh-1",
        "mile/hour": "mph mi/h",
        "foot/second": "ft/s fps fts-1",
        "knot": "kn kt kts knot knots",
    },
    "rain rate": {
        "millimeter/hour": "mm/h mmh-1 mmhr-1",
        "millimeter/minute": "mm/min",
        "millimeter/day": "mm/d mmd-1 mmday-1",
        "inch/hour": "in/h",
        "inch/day": "in/d",
    },
    "pressure": {
        "pascal": "pa pascal",
        "hectopascal": "hpa hectopascal mb mbar mbars millibar millibars",
        "kilopascal": "kpa kilopascal",
        "megapascal": "MPa",
        "bar": "bar",
        "decibar": "dbar decibar",
        "atmosphere": "atm",
        "psi": "psi",
        "mmHg": "mmhg millimetersofmercury",
        "inHg": "inhg",
        "cmH2O*millimeter/centimeter": "mmh2o",
        "cmH2O": "cmh2o",
        "cmH2O*meter/centimeter": "mh2o",
        "cmH2O*foot/centimeter": "fth2o",
    },
    "discharge": {
        "meter**3/second": "m3/s m3s-1 cumec cumecs",
        "meter**3/hour": "m3/h m3h-1",
        "meter**3/day": "m3/d m3d-1",
        "liter/second": "l/s ls-1",
        "liter/minute": "l/min",
        "foot**3/second": "ft3/s ft3s-1 cfs cusec cusecs",
    },
    "volume": {
        "meter**3": "m3 cubicmeter cubicmeters cubicmetre cubicmetres",
        "liter": "l liter liters litre litres",
        "foot**3": "ft3 cuft cubicfoot cubicfeet",
    },
    "angle": {"degree": "° deg degs degree degrees", "radian": "rad radian radians"},
    "share": {"percent": "% percent pct %rh rh%"},
    "voltage": {"volt": "v volt volts", "millivolt": "mv millivolt millivolts"},
    "irradiance": {"watt/meter**2": "w/m2 wm-2", "kilowatt/meter**2": "kw/m2 kwm-2"},
    "conductivity": {
        "microsiemens/centimeter": "us/cm μs/cm uscm-1 μscm-1",
        "millisiemens/centimeter": "ms/cm",
        "millisiemens/meter": "mS/m",
        "siemens/meter": "S/m",
    },
    "concentration": {
        "gram/liter": "g/l kg/m3",
        "milligram/liter": "mg/l mgl-1 g/m3 milligramsperliter milligramsperlitre",
        "microgram/liter": "ug/l μg/l mg/m3",
        "microgram/meter**3": "ug/m3 μg/m3 ugm-3 μgm-3",
    },
    "frequency": {"hertz": "hz hertz", "kilohertz": "khz", "megahertz": "MHz"},
}


class _Unit(NamedTuple):
    quantity: str
    name: str


_UNITS = {
    spelling: _Unit(quantity, name)
    for quantity, units in _ALIASES.items()
    for name, spellings in units.items()
    for spelling in spellings.split()
}
_PER_TIME = re.compile(r"(?i)(.+?)(?:/|per)(s|sec|second|min|minute|h|hr|hour|d|day)")
_SYMBOLS = {
    spelling: spellings.split()[0]
    for quantity in ("length", "volume")
    for spellings in _ALIASES[quantity].values()
    for spelling in spellings.split()
}
# The ordinal sign and the ring are often typed for the degree sign, and NFKC would spoil them.
_DEGREE_SIGNS = str.maketrans("\N{MASCULINE ORDINAL INDICATOR}\N{RING ABOVE}", "°°")
_IGNORED = str.maketrans("\N{MINUS SIGN}", "-", " _^·⋅()[]")


def _spelling(label: str) -> str:
    """Without what people type in many ways. A point within a number counts."""
    text = unicodedata.normalize("NFKC", label.translate(_DEGREE_SIGNS)).translate(_IGNORED)
    return re.sub(r"\*\*|\.(?![0-9])", "", text)


@lru_cache(maxsize=1024)
def _unit(label: str) -> _Unit | None:
    spelling = _spelling(label)
    if rate := _PER_TIME.fullmatch(spelling):
        amount, time = rate[1].lower(), rate[2].lower()
        spelling = f"{_SYMBOLS.get(amount, amount)}/{'min' if time[0] == 'm' else time[0]}"
    return _UNITS.get(spelling) or _UNITS.get(spelling.lower())


@cache
def registry() -> pint.UnitRegistry[Any]:
    """The process's one registry, made on first use because that takes half a second."""
    import pint

    return pint.UnitRegistry()


def same_unit(source: str, target: str) -> bool:
    return (_unit(source) or _spelling(source)) == (_unit(target) or _spelling(target))


def convertible(source: str, target: str) -> bool:
    one, other = _unit(source), _unit(target)
    return same_unit(source, target) or bool(one and other and one.quantity == other.quantity)


@cache
def linear(source: str, target: str) -> tuple[float, float]:
    """The scale and the offset that take values to the target unit, which must be `convertible`."""
    if same_unit(source, target):
        return 1.0, 0.0
    one, other = _unit(source), _unit(target)
    if not (one and other and convertible(source, target)):
        raise ValueError(f"{source!r} cannot be converted to {target!r}")
    far = 1e9
    offset, at_far = (float(registry().convert(x, one.name, other.name)) for x in (0.0, far))
    return (at_far - offset) / far, offset


def tidied(converted: pl.Expr, *, had_offset: bool) -> pl.Expr:
    """Without rounding, 212 °F would be 100.00000000000006 °C and differ from a stored 100."""
    return converted.round(10) if had_offset else converted.round_sig_figs(14)


def convert(values: pl.Expr, source: str, target: str) -> pl.Expr:
    """`values` in the target unit. The labels must be `convertible`."""
    if same_unit(source, target):
        return values
    scale, offset = linear(source, target)
    return tidied(values * scale + offset, had_offset=bool(offset))

import polars as pl
import pytest

from forebay import units


@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [
        (212, "F", "Deg C", 100),
        (0, "ºC", "K", 273.15),
        (1013, "mb", "kPa", 101.3),
        (110, "cm", "Metres", 1.1),
        (1, "cfs", "m³/s", 0.028316846592),
        (3.6, "km/h", "m s-1", 1),
        (1, "mS/cm", "µS/cm", 1000),
        (1, "mH2O", "mbar", 98.0665),
        (1, "kt", "km/hr", 1.852),
        (1, "inches per hour", "mm/hr", 25.4),
    ],
)
def test_labels_convert_as_their_writers_mean_them(value, source, target, expected):
    assert pl.select(units.convert(pl.lit(float(value)), source, target)).item() == expected


@pytest.mark.parametrize(
    "labels",
    [
        "degC|°C|Deg C|deg. C|° C|℃|˚C|ºC|C|C°|[°C]|(degC)|degrees_Celsius|Centigrade",
        "m3/s|m³/s|M3/S|m^3/s|m3/sec|m**3 s**-1|m³·s⁻¹|m3.s-1|cumecs|cubic metres per second",
        "cfs|CFS|ft³/s|ft3/sec|cu ft/s|cubic feet per second",
        "mm/hr|mm/h|mm / hour|MM/HR|mm h-1|millimetres per hour",
        "mbar|mb|hPa|HPA|mBar",
        "kts|kt|KTS|kn|Knots",
        "%|percent|% RH|RH%",
        "µmol/m²/s|μmol/m2/s|µmol / m^2 / s",
    ],
)
def test_labels_as_people_type_them_are_one_unit(labels):
    first, *others = labels.split("|")
    assert [label for label in others if not units.same_unit(first, label)] == []


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *[("%", "deg"), ("NTU", "FNU"), ("m", "m3"), ("ms", "m"), ("ms", "m/s"), ("nm", "m")],
        *[("NM", "nmi"), ("mH2O", "m"), ("ML/d", "mL/d"), ("0.1 mm", "01 mm"), ("mPa", "MPa")],
    ],
)
def test_other_quantities_and_unknown_labels_never_convert(source, target):
    assert not units.convertible(source, target)


def test_every_alias_names_a_unit_of_its_quantity():
    for names in units._ALIASES.values():
        assert len({units.registry().Unit(name).dimensionality for name in names}) == 1


def test_the_constants_are_pints():
    convert = units.registry().convert
    assert pytest.approx((convert(1, "knot", "m/s"), convert(1, "yd", "m"))) == (
        units.KNOT_M_S,
        units.YARD_M,
    )

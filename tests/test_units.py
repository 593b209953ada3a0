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
    ],
)
def test_labels_convert_as_their_writers_mean_them(value, source, target, expected):
    assert pl.select(units.convert(pl.lit(float(value)), source, target)).item() == expected


@pytest.mark.parametrize(
    ("source", "target"), [("%", "deg"), ("NTU", "FNU"), ("m", "m3"), ("ms", "m")]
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

"""Which variables of a group hold measurements, and which say where and when those were taken."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from forebay_parser.importers.series.netcdf.times import is_time
from forebay_parser.importers.series.netcdf.variables import Variable

#: For each axis: the standard names, the units, and the usual names of its variable.
_AXES = {
    "X": (
        ("longitude", "grid_longitude", "projection_x_coordinate"),
        r"degrees?[_ ]?e(ast)?",
        ("x", "lon", "longitude", "rlon", "easting"),
    ),
    "Y": (
        ("latitude", "grid_latitude", "projection_y_coordinate"),
        r"degrees?[_ ]?n(orth)?",
        ("y", "lat", "latitude", "rlat", "northing"),
    ),
}
_FORECAST_NAMES = ("forecast_reference_time", "analysis_time", "reference_time", "reftime")
_MEMBER_NAMES = ("realization", "ensemble_member", "member", "ensemble", "ens", "ens_member")
_STATIONS = re.compile(r"(station|location|site|feature|platform)s?(_?(id|code|name)s?)?", re.I)
_REFERENCES = ("coordinates", "bounds", "climatology", "grid_mapping")


@dataclass(frozen=True)
class Measured:
    """A variable of measurements, and those that go with it."""

    variable: Variable
    time: Variable | None
    forecast_time: Variable | None
    #: The time since `forecast_time`, where the file has no other.
    period: Variable | None
    member: Variable | None
    #: Flags and comments.
    ancillaries: list[Variable]
    #: Its own, and those that a ragged array leads to.
    dimensions: tuple[str, ...]


class Layout:
    """`variables` are a group's own and those of the groups around it."""

    def __init__(self, variables: dict[str, Variable]) -> None:
        self.variables = variables
        every = list(variables.values())
        #: The counts or indexes of ragged arrays, with the dimensions that they lead from and to.
        self.links = [(one, *ends) for one in every if (ends := _ends_of_link(one))]
        self._bounds = {one.text(key) for one in every for key in ("bounds", "climatology")}
        self._referred = {name for one in every for key in _REFERENCES for name in _names(one, key)}
        self._attached = {
            one.name for owner in every for one in self._ancillaries(owner) if one is not owner
        }
        self._times = [one for one in every if is_time(one) and one.name not in self._bounds]
        self._members = [one for one in every if _is_called(one, _MEMBER_NAMES)]
        self._periods = [one for one in every if _is_called(one, ("forecast_period",))]
        self._places = [one for one in every if axis_of(one)]
        self._ids = [one for one in every if one.text("cf_role") == "timeseries_id"]
        self._ids += sorted(
            (one for one in every if _STATIONS.fullmatch(one.name)),
            key=lambda one: ("name" in one.name.lower(), one.dimensions == (one.name,)),
        )

    def describes_others(self, one: Variable) -> bool:
        return bool(
            one.name in self._referred
            or one.name in self._attached
            or one.dimensions == (one.name,)
            or one.text("cf_role")
            or _ends_of_link(one)
            or is_time(one)
            or _is_called(one, (*_MEMBER_NAMES, "forecast_period"))
            or (axis_of(one) and not self.measured(one).time)
            or (one.is_text and not self.measured(one).time)
            or _STATIONS.fullmatch(one.name)
            or not one.dimensions
        )

    def measured(self, variable: Variable) -> Measured:
        dimensions = variable.dimensions
        for _, sample, instance in self.links:
            dimensions += (instance,) * (sample in dimensions)

        def first(candidates: Iterable[Variable]) -> Variable | None:
            return _first(candidates, lambda one: _fits(one, dimensions))

        listed = _names(variable, "coordinates")
        forecasts = [one for one in self._times if _is_called(one, _FORECAST_NAMES)]
        times = sorted(
            (one for one in self._times if one not in forecasts),
            key=lambda one: (
                not one.dimensions,
                not _is_called(one, ("time",)),
                one.name not in listed and one.name not in dimensions,
            ),
        )
        # One time holds for a grid without that dimension only if it is a scalar.
        time = _first(times, lambda one: set(one.dimensions) <= set(dimensions))
        forecast = first(forecasts)
        period = first(self._periods) if forecast and not time else None
        ancillaries = [one for one in self._ancillaries(variable) if _fits(one, dimensions)]
        member = first(self._members)
        return Measured(variable, time, forecast, period, member, ancillaries, dimensions)

    def grid_axes(self, variable: Variable) -> tuple[Variable, Variable] | None:
        """Its y and x. A single cell is a point, and so a series."""
        along = [self.variables.get(name) for name in variable.dimensions]
        axes = {axis_of(one): one for one in along if one and one.dimensions == (one.name,)}
        if "X" in axes and "Y" in axes and axes["X"].size * axes["Y"].size > 1:
            return axes["Y"], axes["X"]
        return None

    def station(self, measured: Measured) -> Variable | None:
        """The variable that names each series' location. None if there is only one location."""
        if found := _first(self._ids, lambda one: _fits(one, measured.dimensions)):
            return found
        for place in self._places:
            if place.size > 1 and _fits(place, measured.dimensions):
                raise measured.variable.fault(
                    f"lies at the several positions of {place.name!r}, but these form no regular "
                    "grid, and no variable with the cf_role 'timeseries_id' names them."
                )
        return None

    def _ancillaries(self, variable: Variable) -> list[Variable]:
        """Those that are no measurements themselves, as a standard error would be."""
        named = (self.variables.get(name) for name in _names(variable, "ancillary_variables"))
        return [one for one in named if one and (one.is_text or is_flag(one))]


def axis_of(variable: Variable) -> str | None:
    for axis, (standard_names, units, names) in _AXES.items():
        if variable.is_number and (
            variable.text("axis").upper() == axis
            or variable.text("standard_name") in standard_names
            or re.fullmatch(units, variable.text("units").lower())
            or variable.name.lower() in names
        ):
            return axis
    return None


def is_flag(variable: Variable) -> bool:
    names = f"{variable.name} {variable.text('standard_name')}".lower()
    has_values = any(key.startswith("flag_") for key in variable.attributes)
    return has_values or bool(re.search(r"flag|status|quality|(\b|_)qc(\b|_)", names))


def _first(candidates: Iterable[Variable], test: Callable[[Variable], bool]) -> Variable | None:
    return next(filter(test, candidates), None)


def _fits(one: Variable, dimensions: tuple[str, ...]) -> bool:
    sizes = zip(one.dimensions, one.shape, strict=True)
    return all(name in dimensions or size == 1 for name, size in sizes)


def _is_called(one: Variable, names: tuple[str, ...]) -> bool:
    return one.text("standard_name") in names or one.name.lower() in names


def _names(variable: Variable, attribute: str) -> list[str]:
    return variable.text(attribute).replace(":", " ").replace(",", " ").split()


def _ends_of_link(one: Variable) -> tuple[str, str] | None:
    if len(one.dimensions) == 1:
        if sample := one.text("sample_dimension"):
            return sample, one.dimensions[0]
        if instance := one.text("instance_dimension"):
            return one.dimensions[0], instance
    return None

"""The unit registry of the line API: pint's, with a short cut for a number times a unit.

Pint takes over 20 µs for `5 * unit_registry.knot`, and an importer does that for most fields.
"""

from typing import Any

import pint

from forebay.sdk.lines.problems import NotANumberError


class _Unit(pint.UnitRegistry.Unit):
    def __mul__(self, other: Any) -> Any:
        if type(other) is str:
            try:
                other = float(other)
            except ValueError:
                raise NotANumberError(f"{other!r} is not a number") from None
        elif type(other) is not float and type(other) is not int:
            return super().__mul__(other)  # type: ignore[no-untyped-call]
        quantity = object.__new__(self._REGISTRY.Quantity)
        quantity._magnitude = other
        quantity._units = self._units
        return quantity

    __rmul__ = __mul__


class _Registry(pint.UnitRegistry[Any]):
    Unit = _Unit

    def __getattr__(self, name: str) -> Any:
        unit = super().__getattr__(name)
        setattr(self, name, unit)
        return unit


unit_registry: Any = _Registry()

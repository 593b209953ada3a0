"""Whether an importer carries anything from line to line. If not, lines can be passed over."""

import dis
import inspect
import re
from collections.abc import Iterator
from datetime import date, timedelta, tzinfo
from enum import Enum
from types import CodeType

from forebay.sdk.lines.importer import Importer
from forebay.sdk.lines.measurements import MEASUREMENTS

_UNCHANGING = (str, bytes, int, float, type(None), Enum, re.Pattern, date, timedelta, tzinfo)
_OF_MEASUREMENTS = {name for kind in MEASUREMENTS.values() for name in dir(kind)}
# Names by which code changes something in place, or makes later lines depend on an earlier one.
_TELLING_NAMES = {
    "append",
    "add",
    "extend",
    "pop",
    "update",
    "setdefault",
    "setattr",
    "CANCEL_IMPORT",
}


def attributes_of(importer: Importer) -> dict[str, object]:
    return {name: value for name, value in vars(importer).items() if name != "errors"}


def keeps_no_memory(importer: Importer, at_first: dict[str, object]) -> bool:
    """Its attributes are as at first and cannot change in place, and its code sets none.

    The code is looked at because the first line that leaves a memory may lie deep in the file.
    """
    now = attributes_of(importer)
    if not all(isinstance(value, _UNCHANGING) for value in now.values()) or now != at_first:
        return False
    harmless = _OF_MEASUREMENTS - now.keys()
    methods = inspect.getmembers(type(importer), inspect.isfunction)
    waiting, seen = [method for name, method in methods if name != "__init__"], set()
    while waiting:
        function = waiting.pop()
        if function in seen or str(function.__module__).startswith("forebay.sdk"):
            continue
        seen.add(function)
        for code in _with_nested(function.__code__):
            used = [function.__globals__.get(name) for name in code.co_names]
            has_own_object = any(type(value).__module__ == function.__module__ for value in used)
            if has_own_object or _stores(code, harmless):
                return False
            waiting += filter(inspect.isfunction, used)
    return True


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _stores(code: CodeType, harmless: set[str]) -> bool:
    previous = None
    for step in dis.get_instructions(code):
        sets_attribute = step.opname == "STORE_ATTR"
        if (
            step.opname in ("STORE_GLOBAL", "STORE_SUBSCR")
            or (sets_attribute and (previous == "self" or step.argval not in harmless))
            or (str(step.argval) in _TELLING_NAMES and previous != "errors")
        ):
            return True
        previous = step.argval
    return False

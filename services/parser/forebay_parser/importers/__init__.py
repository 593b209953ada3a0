"""The importers that Forebay ships: every one that a module of this package defines."""

import importlib
import inspect
import pkgutil
from types import ModuleType

from forebay.sdk import ColumnImporter


def defined_in(module: ModuleType) -> list[type[ColumnImporter]]:
    return [
        value
        for value in vars(module).values()
        if inspect.isclass(value)
        and issubclass(value, ColumnImporter)
        and value.__module__ == module.__name__
        and not inspect.isabstract(value)
    ]


BUILT_IN = tuple(
    importer
    for found in pkgutil.walk_packages(__path__, f"{__name__}.")
    for importer in defined_in(importlib.import_module(found.name))
)

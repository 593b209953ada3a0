"""The importers that Forebay ships."""

from forebay.sdk import ColumnImporter

BUILT_IN: tuple[type[ColumnImporter], ...] = ()

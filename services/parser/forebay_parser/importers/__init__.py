"""The importers that Forebay ships."""

from forebay.sdk import ColumnImporter
from forebay_parser.importers.series.table import Table
from forebay_parser.importers.series.toa5 import Toa5
from forebay_parser.importers.tracks.rep import RepComments, RepContacts, RepStates

BUILT_IN: tuple[type[ColumnImporter], ...] = (RepStates, RepContacts, RepComments, Toa5, Table)

"""Short ways to write importers, and the examples of the guide."""

import re
from datetime import datetime
from pathlib import Path

from forebay.sdk import Importer, constants

NOON = datetime(2024, 5, 1, 12)

_GUIDE = (Path(__file__).parents[2] / "docs" / "importers.md").read_text(encoding="utf-8")
IMPORTER, THREE_LINES, MORE_ROWS, VALIDATORS, COLUMN_IMPORTER = re.findall(
    r"```python\n(.*?)```", _GUIDE, re.S
)
(BUOY_LOG,) = re.findall(r"```text\n(.*?)```", _GUIDE, re.S)


class Anything(Importer):
    """Claims every file."""

    def __init__(self):
        super().__init__("Any File Importer", constants.BASIC_LEVEL, "Any")

    def can_load_this_type(self, suffix):
        return True

    can_load_this_filename = can_load_this_header = can_load_this_file = can_load_this_type

    def new_state(self, data_store, datafile, name="Heron", time=NOON):
        platform = self.get_cached_platform(data_store, name, None)
        sensor = self.get_cached_sensor(data_store, None, None, platform.platform_id, None)
        return datafile.create_state(data_store, platform, sensor, time, self.short_name)


def by_line(load):
    """An importer from `load(self, data_store, line, datafile)`."""

    class ByLine(Anything):
        def _load_this_line(self, data_store, line_number, line, datafile, change_id):
            return load(self, data_store, line, datafile)

    return ByLine


def faults(job):
    return [(error.line, error.rule) for error in job.errors]

"""`$POSL` logs of one platform: each position makes a state with the latest other values."""

from collections.abc import Iterator

from forebay.sdk import Batch, ColumnImporter, InputFile, Rows, fields
from forebay.units import KNOT_M_S
from forebay_parser.importers.tracks.posl_messages import (
    HEADING,
    POSITION,
    TIME_FIELD,
    Memory,
    as_batch,
    having,
    is_posl,
    is_wecdis,
    messages_by_type,
    read_message,
)
from forebay_parser.importers.tracks.tally import Tally

_SETTERS = {
    "DZA": {"time": TIME_FIELD},
    "HDG": {"heading_deg": HEADING},
    "PDS": {"elevation_m": fields.number("depth", 2).times(-1).optional("")},
}
_REMEMBERED = ("time", "heading_deg", "speed_m_s", "elevation_m")


class Posl(ColumnImporter):
    name = "POSL"
    privacy = "Private"
    # A line is marked with its own value, not with what it is later joined to.
    independent_lines = True

    def claims(self, file: InputFile) -> bool:
        return is_posl(file) and not is_wecdis(file)

    def read(self, file: InputFile) -> Iterator[Batch]:
        memory, passed = Memory(), Tally("Lines")
        for lines in file.lines():
            positions = None
            for kind, rows in messages_by_type(lines, file.findings):
                if kind == "POS":
                    positions = read_message(rows, kind, **POSITION)
                elif kind == "VEL":
                    _note_speeds(rows, memory, passed)
                elif kind in _SETTERS:
                    memory.note(read_message(rows, kind, **_SETTERS[kind]))
                else:
                    passed.add(kind, len(rows))
            if positions is not None:
                recalled = {name: memory.recall(name, positions) for name in _REMEMBERED}
                states = having(positions.with_columns(**recalled), "time", "DZA", passed)
                yield from as_batch("states", states)
            memory.end_chunk()
        passed.warn(file.findings)


def _note_speeds(rows: Rows, memory: Memory, passed: Tally) -> None:
    logged = rows.where(rows.text(2).fill_null("SPL") == "SPL")
    passed.add("VEL other than SPL", len(rows) - len(logged))
    # Ships write the speed in field 5 and 0.0 in field 6. The simulator writes it in field 6.
    is_from_ship = fields.finite(rows.text(5)).is_not_null()
    for column, condition in ((5, is_from_ship), (6, ~is_from_ship)):
        if some := logged.where(condition):
            speed = fields.number("speed", column).times(KNOT_M_S).optional("")
            memory.note(read_message(some, "VEL", speed_m_s=speed))

"""Writes valid GPX, NMEA 0183, `$POSL` and WECDIS files. Equal arguments give equal bytes."""

import math
import random
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import reduce
from operator import xor
from pathlib import Path
from typing import NamedTuple

START = datetime(2022, 6, 1)
FIXES_A_LAP = 1000
STATES_A_CONTACT = 10


class Fix(NamedTuple):
    latitude: float
    longitude: float
    height: float
    course: float
    knots: float

    def packed(self) -> str:
        """The lap lies north and west, so the hemispheres are fixed."""
        north, west = (
            int(degrees) * 100 + degrees % 1 * 60 for degrees in (self.latitude, -self.longitude)
        )
        return f"{north:010.5f},N,{west:011.5f},W"


def _laps(states: int, seed: int, spell: Callable[[Fix], str]) -> Iterator[tuple[str, str, str]]:
    """A date, a time of day and a spelt fix for each second. Laps repeat, which makes it quick."""
    rng = random.Random(seed)
    latitude, longitude = rng.uniform(10, 55), rng.uniform(-150, -10)
    lap = [
        spell(
            Fix(
                latitude + 0.01 * math.sin(turn := math.tau * step / FIXES_A_LAP),
                longitude - 0.01 * math.cos(turn),
                rng.uniform(0, 90),
                math.degrees(turn),
                rng.uniform(10, 14),
            )
        )
        for step in range(FIXES_A_LAP)
    ]
    for second in range(states):
        day, clock = (START + timedelta(seconds=second)).isoformat().split("T")
        yield day, clock, lap[second % FIXES_A_LAP]


def _gpx(states: int, path: Path, seed: int) -> int:
    def spell(fix: Fix) -> str:
        return (
            f'      <trkpt lat="{fix.latitude:.7f}" lon="{fix.longitude:.7f}">\n'
            f"        <ele>{fix.height:.1f}</ele>\n"
        )

    with path.open("w") as out:
        out.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<gpx version="1.1" creator="forebay" xmlns="http://www.topografix.com/GPX/1/1">\n'
            f"  <trk>\n    <name>VESSEL_{seed}</name>\n    <trkseg>\n"
        )
        out.writelines(
            f"{point}        <time>{day}T{clock}Z</time>\n      </trkpt>\n"
            for day, clock, point in _laps(states, seed, spell)
        )
        out.write("    </trkseg>\n  </trk>\n</gpx>\n")
    return states


def _checksum(text: str) -> int:
    return reduce(xor, text.encode(), 0)


def _nmea(states: int, path: Path, seed: int) -> int:
    """The file names no platform, so it needs the setting `platform`."""

    def spell(fix: Fix) -> str:
        return (
            f"GPRMC,{{0}}.00,A,{fix.packed()},{fix.knots:.2f},{fix.course:.1f},{{1}},,,A\n"
            f"GPGGA,{{0}}.00,{fix.packed()},1,09,0.9,{fix.height:.1f},M,48.5,M,,"
        )

    with path.open("w") as out:
        for day, clock, pair in _laps(states, seed, spell):
            bodies = pair.format(clock.replace(":", ""), day[8:] + day[5:7] + day[2:4])
            out.writelines(f"${body}*{_checksum(body):02X}\n" for body in bodies.split("\n"))
    return states


def _timed_messages(states: int, seed: int, spell: Callable[[Fix], str]) -> Iterator[str]:
    for day, clock, messages in _laps(states, seed, spell):
        stamp = f"{day.replace('-', '')},{clock.replace(':', '')}.000"
        yield f"$POSL,DZA,{stamp},012345678*21\n{messages.format(stamp)}"


def _posl(states: int, path: Path, seed: int) -> int:
    """The file names no platform, so it needs the setting `platform`."""

    def spell(fix: Fix) -> str:
        return (
            f"$POSL,HDG,{fix.course:.1f},a,b,c,d\n"
            f"$POSL,VEL,SPL,,,{fix.knots:.1f},0.0,{fix.knots:.1f}\n"
            f"$POSL,POS,GPS,{fix.packed()},a,b,c,d\n"
        )

    with path.open("w") as out:
        out.writelines(_timed_messages(states, seed, spell))
    return states


def _wecdis(states: int, path: Path, seed: int) -> int:
    steps = iter(range(FIXES_A_LAP))

    def spell(fix: Fix) -> str:
        contact = f"$POSL,CONTACT,AB,CD,1,T01,12,,,{{}},RADAR,S,900.2,M,{fix.packed()},O,,,*67\n"
        return (
            f"$POSL,HDG,{fix.course:.1f},*0A\n"
            f"$POSL,VEL,GPS,{fix.course:.1f},{fix.knots:.2f},,,*11\n"
            f"$POSL,PDS,{fix.height:.1f},M*00\n"
            f"$POSL,POS,GPS,{fix.packed()},10.01,,Fixed,N,,,,,*45\n"
        ) + contact * (next(steps) % STATES_A_CONTACT == 0)

    with path.open("w") as out:
        out.write(f"$POSL,VER,Bench,1*0D\n$POSL,VNM,VESSEL_{seed}*5C\n")
        out.writelines(_timed_messages(states, seed, spell))
    return states + math.ceil(states / STATES_A_CONTACT)


#: By importer: a file name, and a writer of (states, path, seed) that returns the rows stored.
FORMATS: dict[str, tuple[str, Callable[[int, Path, int], int]]] = {
    "GPX": ("track.gpx", _gpx),
    "NMEA": ("receiver.nmea", _nmea),
    "POSL": ("posl.log", _posl),
    "WECDIS": ("wecdis.log", _wecdis),
}

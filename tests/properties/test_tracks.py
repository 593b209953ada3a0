"""Tracks that are written from generated values give those values, and damaged ones a report."""

import csv
import io
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from benchmarks.workloads.grids import nimrod_field
from tests.importers import (
    test_eag,
    test_forebay_csv,
    test_gpx,
    test_grids,
    test_jchat,
    test_nisida,
    test_nmea,
    test_posl,
    test_rep,
    test_track_exports,
)
from tests.plugins.authoring import BUOY_LOG, IMPORTER
from tests.properties.mutation import mutants
from tests.properties.parsing import parsed

KNOT = 1852 / 3600


class Fix(NamedTuple):
    time: datetime
    platform: str
    #: In hundredths of a minute, which every format spells exactly.
    north: int
    east: int
    knots: float
    direction: float
    #: So many blank lines come before it.
    gap: int


FIXES = st.lists(
    st.builds(
        Fix,
        time=st.integers(0, 3 * 10**9).map(
            lambda seconds: datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
        ),
        platform=st.sampled_from(["HERON", "GREY HERON", "Ægir, II", "R&D <1>", "007", "海鷹"]),
        north=st.integers(-90 * 6000, 90 * 6000),
        east=st.integers(-180 * 6000, 180 * 6000),
        knots=st.integers(0, 999).map(lambda tenths: tenths / 10),
        direction=st.integers(0, 3599).map(lambda tenths: tenths / 10),
        gap=st.integers(0, 2),
    ),
    min_size=1,
    max_size=6,
    unique_by=lambda fix: fix.time.time(),
)
SAVING = st.tuples(st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n", "\r"]))


def check(fixes, spell, saving, name, above=(), below=(), direction="course_deg", **settings):
    lines, numbers = list(above), []
    for fix in fixes:
        lines += [""] * fix.gap + [spell(fix)]
        numbers.append(len(lines))
    mark, ending = saving
    outcome = parsed(mark + ending.join([*lines, *below]), name, **settings)
    assert outcome.columns("states", "line", "time", "platform") == [
        (line, fix.time, settings.get("platform", fix.platform))
        for line, fix in zip(numbers, fixes, strict=True)
    ]
    assert outcome.columns("states", "latitude", "longitude", "speed_m_s", direction) == [
        approx((fix.north / 6000, fix.east / 6000, fix.knots * KNOT, fix.direction), abs=1e-9)
        for fix in fixes
    ]


@given(FIXES, SAVING, st.sampled_from([" ", "\t", "   "]), st.sampled_from(["%y", "%Y"]))
def test_rep_gives_back_its_values(fixes, saving, space, year):
    def angle(size, sides):
        degrees, rest = divmod(abs(size), 6000)
        return degrees, rest // 100, f"{rest % 100 * 0.6:.1f}", sides[size < 0]

    def spell(fix):
        stamp = fix.time.strftime(f"{year}%m%d %H%M%S")
        place = *angle(fix.north, "NS"), *angle(fix.east, "EW")
        words = stamp, f'"{fix.platform}"', "@C", *place, fix.direction, fix.knots, 0
        return space.join(map(str, words))

    check(fixes, spell, saving, "a.rep", direction="heading_deg")


@given(FIXES, SAVING, st.sampled_from([0, 2, -11]))
def test_gpx_gives_back_its_values(fixes, saving, hours):
    def spell(fix):
        stamp = f"{fix.time + timedelta(hours=hours):%Y-%m-%dT%H:%M:%S}{hours:+03}:00"
        return (
            f'<trk><trkseg><trkpt lon="{fix.east / 6000}" lat="{fix.north / 6000}">'
            f"<time>{stamp}</time><course>{fix.direction}</course><speed>{fix.knots * KNOT}</speed>"
            f"</trkpt></trkseg><name>{escape(fix.platform)}</name></trk>"
        )

    check(fixes, spell, saving, "a.gpx", ["<gpx>"], ["</gpx>"])


@given(FIXES, SAVING, st.sampled_from(["", "09:00:01 "]))
def test_nmea_gives_back_its_values(fixes, saving, stamp):
    def angle(size, digits, sides):
        return f"{abs(size) // 6000:0{digits}}{abs(size) % 6000 / 100:05.2f},{sides[size < 0]}"

    def spell(fix):
        place = f"{angle(fix.north, 2, 'NS')},{angle(fix.east, 3, 'EW')}"
        body = f"GPRMC,{fix.time:%H%M%S},A,{place},{fix.knots},{fix.direction},{fix.time:%d%m%y},,"
        return stamp + test_nmea.sentence(body).strip()

    check(fixes, spell, saving, "a.log", platform="OWN")


@given(
    FIXES,
    SAVING,
    st.sampled_from([",.", ";,", "\t.", "\t,"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.permutations(range(10)),
)
def test_track_exchange_gives_back_its_values(fixes, saving, marks, quoting, order):
    def line(cells):
        writer = csv.writer(text := io.StringIO(), delimiter=marks[0], quoting=quoting)
        writer.writerow(cells[column] for column in order)
        return text.getvalue().rstrip("\r\n")

    def spell(fix):
        numbers = fix.north / 6000, fix.east / 6000, fix.direction, fix.knots, 0
        spelt = (str(number).replace(".", marks[1]) for number in numbers)
        return line([*spelt, f"{fix.time:%Y%m%dT%H%M%SZ}", fix.platform, "", "", ""])

    titles = [
        "Lat",
        "Long",
        "Course",
        "Speed",
        "Depth",
        "DTG",
        "UnitName",
        "Type",
        "Flag",
        "Sensor",
    ]
    check(fixes, spell, saving, "a.csv", ["# UK TRACK EXCHANGE FORMAT, V1.0", line(titles)])


SOUND = {
    **dict(test_track_exports.SAMPLES.values()),
    "a.rep": f"{test_rep.STATE}\n;SENSOR: 240501 120100 HERON @A NULL 252.0 1000 Radar\n",
    "a.gpx": test_gpx.gpx(test_gpx.track(test_gpx.point())),
    "a.nmea": (test_nmea.gga() + test_nmea.rmc()).replace("*", ","),
    "posl.log": test_posl.log(test_posl.NOON, "HDG,200", test_posl.FIX),
    "wecdis.log": test_posl.log(*test_posl.WECDIS, "PDS,5,FT", test_posl.FIX),
    "chat.html": test_jchat.HEAD + test_jchat.message(),
    "unit.txt": f"UNIT/HERON/OCT03/SRF/\n{test_nisida.FIX}\n311056Z/NAR/ONE\n//TWO/\n",
    "export.csv": test_forebay_csv.export("geometries"),
    "north.buoy": BUOY_LOG,
    test_eag.NAME: test_eag.fix(),
    test_grids.NAME: test_grids.GRID,
    "radar": nimrod_field(test_grids.CELLS, {}),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_damaged_file_ends_in_rows_or_a_report(name, tmp_path):
    (tmp_path / "buoy_importer.py").write_text(IMPORTER)
    given = {"platform": "OWN", "year": "2024", "month": "5"}
    given["plugins"] = [tmp_path] if name.endswith(".buoy") else []
    sound = content.encode() if isinstance(content := SOUND[name], str) else content
    assert parsed(sound, name, **given).rows
    for mutant in mutants(sound, 8):
        outcome = parsed(mutant, name, **given)
        assert outcome.importers or outcome.remarks.errors
        last_line = len(mutant.splitlines()) + 1
        assert all(0 < (error.line or 1) <= last_line for error in outcome.remarks.errors)

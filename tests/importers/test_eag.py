from math import cos, radians, sin, sqrt

import pytest
from pytest import approx

# A Thursday, so the week starts on 1 March.
NAME = "20200305_GREY_HERON.eag.txt"


def fix(track=1, milliseconds=382507250, latitude=51.0, longitude=-1.4, height=1500.0):
    a, b, phi, lam = 6378137, 6356752.31424518, radians(latitude), radians(longitude)
    normal = a * a / sqrt((a * cos(phi)) ** 2 + (b * sin(phi)) ** 2)
    across, z = (normal + height) * cos(phi), (normal * b * b / a / a + height) * sin(phi)
    x, y = across * cos(lam), across * sin(lam)
    return f"{milliseconds}\t{track}\t0\t0\t{x:.4f}  {y:.4f} {z:.4f}\t0\t0\t98.2\t10:15:07.25\n"


def test_positions_come_out_right_in_every_quadrant_and_at_the_pole(run):
    places = [(51, -1.4, 1500), (-33, 151, 0), (21, -157, 20_000), (-89.999, 91, -40), (90, 0, 9)]
    imported = run("".join(fix(1, 0, *place) for place in places), NAME)
    latitudes, longitudes, heights = zip(*places, strict=True)
    assert imported.column("latitude", "states") == approx(latitudes, abs=1e-8)
    assert imported.column("longitude", "states") == approx(longitudes, abs=1e-4)
    assert imported.column("elevation_m", "states") == approx(heights, abs=1e-3)


def test_the_platform_is_the_whole_callsign_of_the_files_name(run):
    imported = run(fix(), NAME.upper())
    assert imported.column("platform", "states") == ["GREY_HERON"]
    assert imported.column("heading_deg", "states") == [98.2]
    assert imported.inputs == {"name_week": "2020-03-01", "name_callsign": "GREY_HERON"}


@pytest.mark.parametrize("day", ["20200301", "20200307"])
def test_time_counts_from_sunday_and_takes_the_offset(run, day):
    imported = run(fix() + fix(1, 604_818_000), f"{day}_A.eag.txt", time_offset=-18)
    assert imported.times("states") == ["2020-03-05 10:14:49.250000", "2020-03-08 00:00:00"]


def test_a_header_names_only_the_lines_below_it(run):
    lines = ["A 1 0 0 0 0\n", fix(1), "A 1 0 0 0 0 RED  ONE\n", fix(1), fix(2)]
    lines += ["A 2 0 0 0 0 BLUE\n", "A 1 0 0 0 0 GOLD\n", fix(2), fix(1)]
    names = ["GREY_HERON", "RED ONE", "CALLSIGN 2", "BLUE", "GOLD"]
    assert run("".join(lines), NAME).column("platform", "states") == names
    assert run(fix(1), NAME).column("platform", "states") == ["GREY_HERON"]


def test_blank_lines_are_ignored_and_debris_is_counted(run):
    imported = run(f"\n{fix()}#VALUE! 1 2\n \n#VALUE!\n{fix()}", NAME)
    assert (imported.errors, imported.column("line", "states")) == ([], [2, 6])
    assert "#VALUE (2)" in imported.warnings


def test_each_bad_line_is_reported_once(run):
    lines = ["1 2 3\n", fix().replace("\n", " 9\n"), fix(1, "soon"), "0 1 0 0 0 0 0 0 0 90 x\n"]
    assert run("".join(lines), NAME).errors == [
        (1, None, "fields"),
        (2, None, "fields"),
        (3, "time", "time"),
        (4, "latitude", "position"),
    ]


def test_an_impossible_date_in_the_name_is_an_error(run):
    assert run(fix(), "20200230_A.eag.txt").errors == [(None, None, "name")]


def test_a_log_goes_on_into_the_next_week(run):
    lines = fix(milliseconds=604_799_000) + fix(milliseconds=1000) + fix(milliseconds=7_200_000)
    assert run(lines, "20200307_HERON.eag (1).txt").times("states") == [
        "2020-03-07 23:59:59",
        "2020-03-08 00:00:01",
        "2020-03-08 02:00:00",
    ]

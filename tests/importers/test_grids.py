import math
from datetime import UTC, datetime

import numpy as np
import pytest

from benchmarks.workloads.grids import FORMATS, nimrod_field

HEADER = "ncols 3\nnrows 2\nxllcorner 100\nyllcorner 200\ncellsize 10\n"
GRID = HEADER + "1 2.5 3\n4 -9999 6\n"
NAME = "Rain_20071010231500Z.asc"
PLACE = ("row_count", "column_count", "west", "north", "cell_width", "cell_height")
CELLS = np.array([[32, 64, 96], [128, -32767, 16]], np.int16)


def only(result, *columns):
    assert result.errors == []
    [grid] = result.rows["grids"]
    grid["cells"] = [None if math.isnan(cell) else round(cell, 9) for cell in grid["cells"]]
    return tuple(grid.get(column) for column in columns)


@pytest.mark.parametrize(
    "text",
    [
        GRID,
        "\ufeff" + GRID.upper().replace("\n", " \r\n\r\n").replace(" ", "\t"),
        "Radar rainfall\n" + GRID.replace("2.5", "2,5").rstrip(),
        HEADER + " 1  2.5\n3 4\n-9999.0\n6\n",
        HEADER + "1 2.5 3 4 -9999 6",
        GRID.replace("corner 100", "center 105").replace("corner 200", "center 205"),
        GRID.replace("cellsize 10", "dx 10\ndy 10\nNODATA_value nan").replace("-9999", "nan"),
        HEADER + "NODATA_value -3.4028234663852886e+38\n1 2.5 3\n4 -3.402823e+38 6\n",
    ],
)
def test_an_esri_grid_reads_the_same_however_it_was_saved(run, text):
    result = run(text, NAME)
    assert result.importers == ["ESRI ASCII"]
    assert only(result, *PLACE, "cells") == (2, 3, 100, 220, 10, 10, [1, 2.5, 3, 4, None, 6])


def test_esri_cells_need_not_be_square(run):
    result = run(GRID.replace("cellsize 10", "dx 10\ndy 4"), NAME)
    assert only(result, *PLACE) == (2, 3, 100, 208, 10, 4)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (GRID.replace("6\n", "six\n"), (7, "cell", "number")),
        (GRID.replace("2.5", "inf"), (6, "cell", "number")),
        (HEADER + "1 2\n4 5 6\n", (6, None, "columns")),
        (HEADER + "1 2 3 4\n5 6\n", (6, None, "columns")),
        (HEADER + "1 2 3\n", (6, None, "columns")),
        (GRID + "7 8 9\n", (8, None, "columns")),
        (HEADER, (5, None, "columns")),
        (GRID.replace("ncols 3", "ncols 2.5"), (1, "ncols", "header")),
        (GRID.replace("cellsize 10", "cellsize 0"), (5, "cellsize", "header")),
        (GRID.replace("cellsize", "cellsise"), (5, None, "header")),
        (GRID.replace("yllcorner", "xllcenter"), (4, "xllcenter", "header")),
        (GRID.replace("yllcorner 200\n", ""), (4, None, "header")),
        (GRID.replace("nrows 2", "nrows 999999999"), (2, None, "limit")),
    ],
)
def test_a_fault_in_an_esri_grid_is_named_by_line(run, text, error):
    assert run(text, NAME).errors == [error]


@pytest.mark.parametrize(
    ("name", "variable", "time"),
    [
        ("Rain_20071010231500.asc", "Rain", "2007-10-10 22:15:00"),
        ("snow_depth_2007-10-10T23-15.txt", "snow_depth", "2007-10-10 22:15:00"),
        ("200710102400.asc", None, "2007-10-10 23:00:00"),
        ("Rain_20071010T2315Z.asc", "Rain", "2007-10-10 23:15:00"),
        ("tile_20071350.asc", None, "2020-01-01 11:00:00"),
    ],
)
def test_time_and_variable_come_from_the_name_and_else_the_settings(run, name, variable, time):
    result = run(GRID, name, timezone="+01:00", time="2020-01-01T12:00")
    assert (result.column("variable", "grids"), result.times("grids")) == ([variable], [time])


def test_what_name_and_settings_leave_unsaid_is_asked(run):
    assert run(GRID, "dem.asc").questions == ["time"]
    assert run(GRID, "Rain_20071010231500.asc").questions == ["timezone"]
    twice = run(GRID, "Rain_20071028013000.asc", timezone="Europe/London")
    assert twice.errors == [(None, "time", "time")]


def test_equal_grids_of_two_times_have_other_inputs(run):
    assert run(GRID, NAME).inputs != run(GRID, NAME.replace("2315", "2330")).inputs


def test_the_prj_gives_the_coordinate_system(run):
    prj = NAME.upper().replace("ASC", "PRJ")
    assert only(run(GRID, NAME), "crs") == (None,)
    assert only(run(GRID, NAME, crs="EPSG:27700"), "crs") == ("EPSG:27700",)
    assert only(run(GRID, NAME, {prj: 'GEOGCS["x"]\r\n'}), "crs") == ('GEOGCS["x"]',)
    assert run(GRID, NAME, {prj: "x".encode("utf-16")}).errors == [(None, "crs", "crs")]


@pytest.mark.parametrize(
    ("corner", "cells", "y", "x"),
    [
        (0, CELLS, 9500, 500),
        (1, CELLS[::-1], 8500, 500),
        (2, CELLS[:, ::-1], 9500, 2500),
        (3, CELLS[::-1, ::-1], 8500, 2500),
    ],
)
def test_a_nimrod_field_is_turned_north_up_from_any_corner(run, corner, cells, y, x):
    result = run(nimrod_field(cells, {24: corner, 34: y, 36: x}), "radar")
    expected = (2, 3, 0, 10_000, 1000, 1000, "EPSG:27700", [1, 2, 3, 4, None, 0.5])
    assert only(result, *PLACE, "crs", "cells") == expected


@pytest.mark.parametrize(
    ("label", "scale", "offset", "unit", "value"),
    [
        (b"mm*32", 1 / 32, 0, "mm", 10),
        (b"mm/h*32", 1 / 32 / 3_600_000, 0, "mm/h", 10),
        (b"degC*100", 0.01, 273.16, "degC", 3.2),
        (b"K", 0.1, 250, "K", 282),
        (b"mb", 100, 0, "mb", 320),
        (b"m/2-25k", 2, 50_000, "m", 50_640),
        (b"", -32767, -32767, None, 320),
    ],
)
def test_nimrod_cells_are_scaled_once_to_the_unit_named(run, label, scale, offset, unit, value):
    field = nimrod_field(np.array([[320]], np.int16), {105: label, 39: scale, 40: offset})
    assert only(run(field, "radar"), "unit", "cells") == (unit, [value])


def test_nimrod_reals_and_bytes_have_their_own_missing_values(run):
    reals = nimrod_field(np.array([[1.5, -1e30]], np.float32), {38: -1e30, 105: b"K"})
    assert only(run(reals, "radar"), "cells") == ([1.5, None],)
    small = nimrod_field(np.array([[200, 255]], np.uint8), {25: 255, 105: b""})
    assert only(run(small, "radar"), "cells") == ([200, None],)


def test_nimrod_fields_are_kept_apart_by_run_member_period_and_level(run):
    noon = dict(enumerate((2024, 5, 1, 12, 0), 7))
    observed = run(nimrod_field(CELLS, noon | {29: 0}), "radar")
    assert only(observed, "forecast_time", "member", "qualifiers") == (None, None, None)
    items = [{29: 0}, {4: 13, 29: 5, 26: 60}, {4: 13, 29: -98, 20: 2, 32: 850}]
    result = run(b"".join(nimrod_field(CELLS, noon | one) for one in items), "forecast")
    assert result.column("forecast_time", "grids") == [datetime(2024, 5, 1, 12, tzinfo=UTC)] * 3
    assert result.column("member", "grids") == ["0", "5", "mean"]
    assert result.column("qualifiers", "grids") == [None, "60 min", "850 hPa"]
    assert result.column("line", "grids") == [1, 2, 3]


@pytest.mark.parametrize(
    ("second", "rule"),
    [
        (nimrod_field(CELLS, {})[:-1], "truncated"),
        (b"\0\0", "truncated"),
        (nimrod_field(CELLS, {17: 2}), "header"),
        (nimrod_field(CELLS, {12: 7}), "header"),
        (nimrod_field(CELLS, {15: 3}), "header"),
        (nimrod_field(CELLS, {2: 13}), "time"),
        (nimrod_field(CELLS, {16: 32000, 17: 32000}), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_a_nimrod_file_names_its_field(run, second, rule):
    assert run(nimrod_field(CELLS, {}) + second, "radar").errors == [(2, None, rule)]


@pytest.mark.parametrize("importer", FORMATS)
def test_the_benchmark_files_are_valid(run, tmp_path, importer):
    name, write = FORMATS[importer]
    count = write(20, tmp_path / name, 1)
    result = run((tmp_path / name).read_bytes(), name)
    assert (result.importers, result.errors) == ([importer], [])
    assert len(result.rows["grids"]) == count

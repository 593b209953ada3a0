"""Faults reported against other tools, where the importers' own tests cannot show them."""

import re
import sqlite3
from pathlib import Path

from tests.harness import embedded, minute_of, track

LINE_IMPORTER = Path(__file__).parents[2] / "benchmarks/plugins/line_importer.py"
SHAPES = """
from datetime import datetime
from forebay.sdk import Importer, constants

class Shapes(Importer):
    def __init__(self):
        super().__init__("Shapes", constants.BASIC_LEVEL, "Shapes")

    can_load_this_filename = can_load_this_header = can_load_this_file = lambda self, _: True

    def can_load_this_type(self, suffix):
        return suffix == ".shapes"

    def _load_this_file(self, store, path, file_object, datafile, change_id):
        platform = store.get_platform("HERON")
        for day, shape in [line.tokens(r"[^;]+") for line in file_object.lines()]:
            datafile.create_state(store, platform, None, datetime(2024, 5, int(day.text)), "")
            datafile.create_geometry(store, shape.text, "a", "b", "").sensor_platform_id = platform
"""


async def test_a_contact_of_a_platform_without_a_track_is_stored(forebay):
    await forebay.ingest("a.dsf", ";SENSOR: 240501 000000 GHOST @A NULL 45.0 1000 RADAR\n")
    assert await forebay.db.read("SELECT platform FROM contacts") == [{"platform": "GHOST"}]


async def test_the_noon_hour_is_not_midnight(forebay):
    await forebay.ingest("a.rep", track((719, 1), (720, 1), (779, 1), (780, 1)))
    assert [minute for minute, _ in await forebay.depths()] == [719, 720, 779, 780]


async def test_thousands_of_rows_of_one_time_stay_unaltered_and_in_file_order(forebay):
    fixes = [(0, depth) for depth in range(20_000)]
    await forebay.ingest("a.rep", track(*fixes))
    assert await forebay.depths() == fixes


async def test_the_manuals_query_finds_the_gaps_in_a_track(tmp_path):
    async with embedded(tmp_path) as forebay:
        await forebay.ingest("a.rep", track((0, 1), (20, 1), (41, 1)))
    query = re.search(r"```sql(.*?)```", Path("docs/schema.md").read_text(), re.DOTALL)[1]
    [(_, _, previous, time)] = sqlite3.connect(tmp_path / "forebay.db").execute(query)
    assert (minute_of(previous), minute_of(time)) == (20, 41)


async def test_shapes_without_a_time_do_not_make_two_days_overlap(forebay):
    (forebay.settings.home / "plugins").mkdir()
    (forebay.settings.home / "plugins/shapes.py").write_text(SHAPES)
    await forebay.ingest("day.shapes", "1;POINT Z (1 50 3)\n2;POLYGON((0 0, 1 0,1 1, 0 0))\n")
    await forebay.ingest("day.shapes", "5;GEOMETRYCOLLECTION(POINT(1 2), LINESTRING(1 2, 3 4))\n")
    states = await forebay.db.read("SELECT line FROM states ORDER BY time")
    assert [row["line"] for row in states] == [1, 2, 1]
    points = await forebay.db.read("SELECT time, latitude FROM geometries WHERE latitude > 0")
    assert points == [{"time": None, "latitude": 50}]
    wrong = ["POINT(None None)", "POINT(nan nan)", "POINT(50,1)", "POLYGON((0 0, 1 1)", "ARC(1 2)"]
    job = await forebay.ingest("bad.shapes", "".join(f"1;{shape}\n" for shape in wrong))
    assert [error.line for error in job.errors] == [1, 2, 3, 4, 5]


async def test_rep_leaves_a_file_of_another_suffix_to_the_plugin_that_claims_it(tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/lines.py").write_text(LINE_IMPORTER.read_text())
    async with embedded(tmp_path) as forebay:
        claimed = await forebay.ingest("a.trk", track((0, 1)))
        unclaimed = await forebay.ingest("b.txt", track((1, 2)))
        assert ("REP" in claimed.importers, "REP" in unclaimed.importers) == (False, True)
        assert await forebay.depths() == [(0, 1), (1, 2)]

import asyncio
import json
from pathlib import Path

import pytest

from forebay.companions import CompanionRules
from forebay.grids import unpacked
from forebay.ledger.queries import find_entry
from forebay.report import report
from forebay.source.page import source_page
from forebay_cli.work.ingest import import_paths
from forebay_watcher.watcher import Watcher
from tests.api.test_api import client_of
from tests.harness import embedded, in_background, until
from tests.watcher.test_watcher import QUICK, drop, taken_once, watching

GRID = "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n"
STEM = "Rain_202405011200Z"
PLUGIN = """
from datetime import UTC, datetime
from forebay.sdk import ColumnImporter, GridGeometry, grid_batch

class Pair(ColumnImporter):
    name = "Pair"
    companions = {"*.head": [".cells", "sites.list"]}

    def claims(self, file):
        return file.suffix == ".head"

    def read(self, file):
        file.companion("sites.list", required=False)
        variable, _, other = file.path.read_text().strip().partition(" ")
        cell = float(file.companion(other or ".cells").read_text())
        time = datetime(2024, 5, 1, tzinfo=UTC)
        place = GridGeometry(1, 1, 0, 1, 1, 1)
        yield grid_batch(place, [cell], line=1, time=time, variable=variable)
"""
MOVING = '[[folders]]\nname = "in"\npath = "in"\nbackup = "done"\nfailed = "bad"\n'


@pytest.fixture
def home(tmp_path):
    drop(tmp_path / "plugins/pair.py", PLUGIN)
    return tmp_path


@pytest.fixture
async def site(home, db_target):
    async with in_background(embedded(home, db_target, **QUICK)) as forebay:
        yield forebay


async def after_a_pass(forebay):
    """Each pass has a new watcher, as after a restart."""
    await Watcher(forebay.runtime).run(once=True)
    for job in await forebay.jobs():
        await forebay.ended(job.id)
    return [await forebay.ended(job.id) for job in await forebay.jobs()]


def outcomes(jobs):
    return [(job.file, job.status, job.companions) for job in jobs]


async def cells(forebay):
    rows = await forebay.db.read("SELECT variable, cells FROM grids ORDER BY variable")
    return [(row["variable"], unpacked(row["cells"]).item()) for row in rows]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_files_that_name_each_other_are_not_both_lost():
    rules = CompanionRules([{"*.a": [".b"], "*.b": [".a"]}])
    assert rules.grouped(["x.a", "x.b"], ["x.a", "x.b"]) == {"x.a": ["x.b"], "x.b": ["x.a"]}


async def test_files_and_companions_meet_in_either_order_and_count_as_one(home, site):
    drop(home / "inbox/a.head", "rain\n")
    drop(home / "inbox/B.CELLS", "2\n")
    waiting, lone = await after_a_pass(site)
    assert (waiting.status, lone.status) == ("held", "unmatched")
    assert "waits for a.cells" in report(waiting) and "forebay answer" not in report(waiting)
    assert "companion of a *.head file" in lone.errors[0].message

    drop(home / "inbox/a.cells", "1\n")
    drop(home / "inbox/b.head", "snow\n")
    assert outcomes(await after_a_pass(site)) == [
        ("a.head", "committed", ["a.cells"]),
        ("B.CELLS", "superseded", []),
        ("b.head", "committed", ["B.CELLS"]),
    ]
    assert await cells(site) == [("rain", 1), ("snow", 2)]

    drop(home / "inbox/a.cells", "3\n")
    (home / "inbox/B.CELLS").unlink()
    statuses = [job.status for job in await after_a_pass(site)]
    assert statuses == ["superseded", "superseded", "committed", "committed"]
    assert await cells(site) == [("rain", 3), ("snow", 2)]

    for stem, cell in [("c", "3\n"), ("d", "4\n")]:
        drop(home / f"inbox/{stem}.head", "rain\n")
        drop(home / f"inbox/{stem}.cells", cell)
    assert [job.status for job in await after_a_pass(site)][4:] == ["duplicate", "committed"]


async def test_a_late_prj_makes_a_new_version_though_include_omits_it(tmp_path):
    drop(tmp_path / "forebay.toml", '[[folders]]\nname = "in"\npath = "in"\ninclude = ["*.asc"]\n')
    drop(tmp_path / f"in/{STEM}.asc", GRID)
    async with watching(tmp_path) as forebay:

        async def crs():
            return [row["crs"] for row in await forebay.db.read("SELECT crs FROM grids")]

        assert await until(crs) == [None]
        drop(tmp_path / f"in/{STEM}.prj", "OSGB")

        async def replaced():
            return await crs() == ["OSGB"]

        await until(replaced)
        assert [job.status for job in await forebay.jobs()] == ["superseded", "committed"]


async def test_a_pair_that_is_replaced_one_by_one_is_not_read_mixed(tmp_path):
    drop(tmp_path / "inbox/a.xml", "<old/>\n")
    drop(tmp_path / "inbox/a.bin", "old\n")
    await taken_once(tmp_path)
    drop(tmp_path / "inbox/a.bin", "new\n")
    taking = asyncio.create_task(taken_once(tmp_path, patience_seconds=30))
    await asyncio.sleep(0.5)
    drop(tmp_path / "inbox/a.xml", "<new/>\n")
    old, new = await taking
    assert old.sha256 != new.sha256


async def test_companions_move_with_their_file_unless_others_may_need_them(home):
    drop(home / "forebay.toml", MOVING)
    drop(home / "done/a.cells", "earlier")
    files = {"a.head": "rain\n", "a.cells": "1\n", "b.asc": GRID + "x\n", "b.prj": "OSGB\n"}
    files |= {"c.cells": "1\n", "d.head": "snow\n", "sites.list": "weir\n"}
    for name, text in files.items():
        drop(home / "in" / name, text)
    async with embedded(home, **QUICK) as forebay:
        first, *_ = await after_a_pass(forebay)
    assert names_in(home / "done") == sorted(
        ["a.cells", f"a.{first.id}.cells", f"a.{first.id}.head"]
    )
    assert names_in(home / "bad") == ["b.asc", "b.prj"]
    assert names_in(home / "in") == ["c.cells", "d.head", "sites.list"]


async def test_a_companion_that_is_a_link_is_refused(tmp_path):
    drop(tmp_path / "inbox/a.asc", GRID)
    (tmp_path / "inbox/a.prj").symlink_to(drop(tmp_path / "private", "text"))
    [job] = await taken_once(tmp_path)
    assert job.status == "rejected" and "a.prj: This is a link" in job.errors[0].message
    assert names_in(tmp_path / "blobs/incoming") == []


async def test_kept_companions_serve_answers_and_no_name_leads_elsewhere(home):
    drop(home / "private", "1")
    async with embedded(home) as forebay:
        held = await forebay.ingest("dem.asc", GRID, companions={"dem.prj": "OSGB"})
        job = await forebay.answer(held, time="2024-05-01T00:00Z", variable="height")
        assert [row["crs"] for row in await forebay.db.read("SELECT crs FROM grids")] == ["OSGB"]
        page = await source_page(forebay.runtime, await find_entry(forebay.db, job.id), 1, 60)
        assert [line.spans[0].field for line in page.lines] == [
            *("ncols", "nrows", "xllcorner", "yllcorner", "cellsize", "cells")
        ]
        stray = await forebay.ingest("a.head", "rain ../private")
        assert stray.status == "failed"
        assert "not declared as a companion" in stray.errors[0].message


async def test_a_companion_that_nothing_reads_is_named(forebay):
    table = "time,location,level\n2024-05-01T00:00Z,weir,1\n"
    job = await forebay.ingest("a.txt", table, companions={"a.prj": "OSGB"})
    assert "a.prj was not read" in job.warnings[0].message
    assert "Values     1 new" in report(job)


async def test_import_takes_companions_and_gives_one_to_a_waiting_job(home, capsys):
    async def imported(*names):
        async with embedded(home, working=False) as forebay:
            settings = forebay.settings
        code = await import_paths(settings, [home / name for name in names], {}, False, True)
        jobs = map(json.loads, capsys.readouterr().out.splitlines())
        return code, [(job["file"], job["status"], job["companions"]) for job in jobs]

    drop(home / "x/a.head", "snow\n")
    assert await imported("x/a.head") == (1, [("a.head", "held", [])])
    drop(home / "x/a.cells", "1\n")
    drop(home / f"x/{STEM}.asc", GRID)
    drop(home / f"x/{STEM}.prj", "OSGB")
    assert await imported("x/a.cells", f"x/{STEM}.prj", f"x/{STEM}.asc") == (
        0,
        [("a.head", "committed", ["a.cells"]), (f"{STEM}.asc", "committed", [f"{STEM}.prj"])],
    )


async def test_an_upload_brings_its_companions_or_is_sent_them_later(home):
    async with embedded(home) as forebay, client_of(forebay) as client:

        async def post(path, **files):
            parts = [("file", (name.replace("_", "."), text)) for name, text in files.items()]
            return await client.post(path, files=parts)

        both = (await post("/files", a_cells="1", a_head="rain")).json()
        assert outcomes([await forebay.ended(both["id"])]) == [("a.head", "committed", ["a.cells"])]
        held = await forebay.ended((await post("/files", b_head="snow")).json()["id"])
        assert (path := f"/jobs/{held.id}/companions") in held.questions[0].message
        assert (await post(path, a_cells="2")).status_code == 400
        assert (await post(path, b_cells="2")).status_code == 202
        assert (await forebay.ended(held.id)).status == "committed"
        assert (await post(path, b_cells="2")).status_code == 409
        assert (await post("/files", a_head="rain", b_cells="1")).status_code == 400
        assert await cells(forebay) == [("rain", 1), ("snow", 2)]


async def test_the_manual_s_example_reads_a_stored_cell(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/grids.md").read_text()
    code, grid = manual.split("```")[1::2]
    async with embedded(tmp_path) as forebay:
        await forebay.ingest(f"{STEM}.asc", grid)
    names = {"database": tmp_path / "forebay.db", "x": 112, "y": 215}
    exec(code.removeprefix("python"), names)
    assert names["value"] == 2.5

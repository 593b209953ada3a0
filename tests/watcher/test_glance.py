"""Where a whole scan is slow, only what change events name is looked at."""

import asyncio

import pytest

from forebay.companions import CompanionRules
from forebay.folders import Folder
from forebay_cli import assembly
from forebay_watcher import lookout, watcher
from forebay_watcher.glance import Glance
from forebay_watcher.scan import scan
from tests.harness import embedded, until

FILES = ["a.rep", "b.rep", "b.tmp", ".git/c.rep", "in/d.rep", "in/on/e.rep", "g/f.asc", "g/F.PRJ"]


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (["a.rep", "in/on/e.rep"], {"a.rep": 0, "in/on/e.rep": 0}),
        (["in"], {"in/d.rep": 0, "in/on/e.rep": 0}),
        (["g/f.asc"], {"g/f.asc": 1}),
        (["g/F.PRJ"], {"g/f.asc": 1}),
        (["b.tmp", ".git/c.rep", "gone.rep"], {}),
        (["link/d.rep"], {"link": 0}),
    ],
)
def test_a_glance_finds_the_changed_files_as_a_scan_does(tmp_path, changed, expected):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "link").symlink_to(tmp_path / "in")
    rules = CompanionRules()
    glance = Glance([str(tmp_path / name) for name in changed], rules)
    found = scan(Folder(name="a", path=tmp_path), (), pytest.fail, rules, listing=glance)
    assert {one.relative: len(one.companions) for one in found} == expected


async def test_a_new_file_does_not_wait_for_the_next_slow_scan(tmp_path, monkeypatch):
    monkeypatch.setattr(lookout, "QUICK_SCAN_SECONDS", 0)
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/old.rep").write_text("old\n")
    async with (
        embedded(tmp_path, working=False, settle_seconds=0.01, scan_seconds=600) as forebay,
        assembly.running(watcher.Watcher(forebay.runtime).run()),
    ):
        await until(forebay.jobs)

        async def is_taken():
            # Again and again, since the watch may not have begun.
            (tmp_path / "inbox/new.rep").write_text("new\n")
            await asyncio.sleep(0.2)
            return len(await forebay.jobs()) > 1

        await until(is_taken)

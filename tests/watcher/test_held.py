"""Finding the held jobs that a companion would let go on."""

from forebay.ledger.held import waiting_for
from forebay_watcher.watcher import Watcher
from tests.harness import embedded, idle
from tests.watcher.test_companions import PLUGIN
from tests.watcher.test_watcher import QUICK, drop


async def test_a_companion_is_awaited_only_in_its_file_s_own_folder(tmp_path, db_target):
    drop(tmp_path / "plugins/pair.py", PLUGIN)
    for name in ("Süd/a.head", "Süd/below/a.head", "north/a.head"):
        drop(tmp_path / "inbox" / name, "rain\n")
    async with embedded(tmp_path, db_target, **QUICK) as forebay:
        await Watcher(forebay.runtime).run(once=True)
        await idle(forebay)
        origin = str(tmp_path.resolve() / "inbox/Süd/A.CELLS")
        waiting = await waiting_for(forebay.runtime, origin, dry_run=False)
        assert [held.file for held in waiting] == ["Süd/a.head"]
        assert not await waiting_for(forebay.runtime, origin, dry_run=True)

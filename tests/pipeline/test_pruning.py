import io
import zipfile

import pytest
from click.testing import CliRunner

from forebay import pruning
from forebay.errors import WrongStateError
from forebay.events import PageInquiry
from forebay.ledger import revising
from forebay.ledger.queries import find_entry
from forebay.source.inquiry import answer_name
from forebay.source.page import source_page
from forebay.sweep import Sweep
from forebay_cli import assembly
from forebay_cli.main import main
from forebay_parser.kept_file import kept_file
from forebay_watcher.watcher import Watcher
from tests.harness import embedded, gauge, gauge_lines, track, until

BAD = track((0, "deep"))


def zipped(**members):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as writing:
        for name, text in members.items():
            writing.writestr(f"{name}.rep", text)
    return archive.getvalue()


def prune(forebay, older_than="0s", dry_run=False):
    wanted = pruning.Pruning(older_than=older_than, dry_run=dry_run)
    return pruning.prune(forebay.runtime, wanted, "test")


def kept(forebay):
    return {path.name for path in forebay.settings.blobs.glob("files/*/*")}


async def test_only_files_that_nothing_leads_to_are_pruned(forebay):
    ingest, grown = forebay.ingest, gauge((0, 1), (1, 2))
    first = await ingest("a.csv", gauge((0, 1)))
    await ingest("a.csv", grown)
    going = [await ingest("copy.csv", grown)]
    # It is rejected, but its copy is the only one of the two versions before.
    await ingest("a.csv", grown + gauge_lines((2, "high")))
    going.append(await ingest("b.rep", track((0, 1))))
    await ingest("b.rep", track((0, 2)))
    last = await ingest("b.rep", track((0, 3)))
    await ingest("held.csv", "time,level\n2024-05-01 00:00,1\n")
    await ingest("mixed.zip", zipped(good=track((9, 1), platform="TERN"), bad=BAD))
    going.append(archive := await ingest("bad.zip", zipped(bad=BAD)))
    going += archive.archive.members
    going.append(bad := await ingest("bad.rep", BAD, companions={"bad.txt": "notes"}))
    entry = await find_entry(forebay.db, bad.id)
    forebay.runtime.blobs.write_page(answer_name(entry, PageInquiry(first_line=1)), "")

    async def all_reported():
        return not await forebay.db.read("SELECT 1 FROM jobs WHERE NOT reported")

    await until(all_reported)
    before, ids = kept(forebay), [job.id for job in going]
    assert (await prune(forebay, "1h")).job_count == 0
    planned = await prune(forebay, dry_run=True)
    assert kept(forebay) == before
    pruned = await prune(forebay)
    assert sorted(job.id for job in pruned.jobs) == sorted(ids)
    assert (planned.jobs, planned.bytes) == (pruned.jobs, pruned.bytes)
    assert before - kept(forebay) == {*ids, entry.companions[0].snapshot}
    assert not list(forebay.settings.home.rglob(f"*{bad.id}*"))
    assert (await prune(forebay)).job_count == 0

    async with kept_file(forebay.runtime, await find_entry(forebay.db, first.id)) as (path, _, _):
        assert path.read_text() == gauge((0, 1))
    with pytest.raises(WrongStateError, match="pruned"):
        await source_page(forebay.runtime, await find_entry(forebay.db, bad.id), 1, 60)
    with pytest.raises(WrongStateError, match="pruned"):
        await forebay.retry(bad)

    await revising.undo(forebay.runtime, last.id)
    await until(all_reported)
    assert (0, 2) in await forebay.depths()


async def test_the_sweep_prunes_if_set_and_finishes_what_was_cut_short(tmp_path, monkeypatch):
    async def rejected_all():
        await forebay.db.execute("UPDATE jobs SET status = 'rejected', reported = TRUE")

    async def swept_away():
        async def is_clear():
            return not kept(forebay)

        async with assembly.running(Sweep(forebay.runtime).run()):
            await until(is_clear)

    async with embedded(tmp_path, working=False, settle_seconds=0.01) as forebay:
        (tmp_path / "inbox").mkdir(exist_ok=True)
        (tmp_path / "inbox/a.rep").write_text(BAD)
        await Watcher(forebay.runtime).run(once=True)
        await rejected_all()
        with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
            patched.setattr(pruning, "_remove_files", lambda *_: 1 / 0)
            await prune(forebay)
        await swept_away()
        await Watcher(forebay.runtime).run(once=True)
        assert [bool(job.pruned_at) for job in await forebay.jobs()] == [True]

    async with embedded(tmp_path, working=False, prune_after="0s") as forebay:
        await forebay.receive("b.rep", BAD)
        await rejected_all()
        await swept_away()


@pytest.mark.parametrize(
    ("age", "code", "text"),
    [("90d", 0, "Pruned 0 jobs"), ("90", 2, "length of time"), ("P999999D", 2, "older_than")],
)
def test_the_command_needs_a_length_of_time(tmp_path, age, code, text):
    result = CliRunner().invoke(main, ["prune", "--older-than", age, "--home", str(tmp_path)])
    assert (result.exit_code, text in result.output) == (code, True)

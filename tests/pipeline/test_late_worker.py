"""A worker that wakes after its job was finished by another."""

from forebay.jobs import Status
from forebay.ledger.claims import claim, hand_on
from forebay.worker import _attempt
from forebay_cli import assembly
from forebay_writer.stage import Writer
from tests.harness import embedded, track, until


async def test_finding_the_batches_gone_is_no_fault(tmp_path, caplog):
    async with embedded(tmp_path, working=False) as forebay:
        runtime, job_id = forebay.runtime, await forebay.receive("a.rep", track((0, 1)))

        async def waits_for_the_writer():
            return (await forebay.job(job_id)).status == "writing"

        async with assembly.running(assembly.parser(runtime), assembly.validator(runtime)):
            await until(waits_for_the_writer)
        late = await claim(forebay.db, job_id, "late", Status.WRITING, Status.WRITING)
        await hand_on(forebay.db, late, Status.WRITING)
        async with assembly.running(assembly.writer(runtime), assembly.reporter(runtime)):
            await forebay.ended(job_id)
        assert await _attempt(Writer(runtime), late) is None
        assert await forebay.depths() == [(0, 1)]
    assert "fault" not in caplog.text

"""Small files go through in groups, in which none holds up or harms another."""

import asyncio
import io

from forebay import worker
from forebay.groups import SMALL_BYTES
from forebay.jobs import Status
from forebay.ledger.arrival import Arrival, Refusal
from forebay.ledger.claims import hand_on
from forebay.ledger.intake import receive_all
from forebay_cli import assembly
from tests.harness import embedded, until


class Noting(worker.Stage):
    """Fails at every group, and never ends the file `stuck`."""

    waiting, working = Status.RECEIVED, Status.PARSING

    def __init__(self, runtime):
        super().__init__(runtime)
        self.groups, self.done = [], []

    async def work_together(self, entries):
        self.groups.append([entry.file for entry in entries])
        raise ValueError

    async def work(self, entry):
        if entry.file == "stuck":
            await asyncio.Future()
        status = await hand_on(self.runtime.db, entry, Status.VALIDATING)
        self.done.append(entry.file)
        return status


async def test_a_group_lets_go_of_the_jobs_behind_one_that_hangs(tmp_path, db_target, monkeypatch):
    monkeypatch.setattr(worker, "HOLD_SECONDS", 0.05)
    async with embedded(tmp_path, db_target, working=False, workers=2) as forebay:
        for name in ("a", "large", "stuck", "b", "c"):
            await forebay.receive(name, "x" * (SMALL_BYTES + 1 if name == "large" else 1))
        stage = Noting(forebay.runtime)

        async def others_are_done():
            return len(stage.done) == 4

        async with assembly.running(worker.serve(stage)):
            await until(others_are_done)
        assert stage.groups[0] == ["a", "stuck", "b", "c"]
        assert not await forebay.db.read("SELECT 1 FROM jobs WHERE failures > 0 OR token > ''")
        statuses = [job.status for job in await forebay.jobs()]
        assert statuses == ["validating", "validating", "received", "validating", "validating"]


async def test_files_received_together_keep_their_order_and_come_once(tmp_path, db_target):
    async with embedded(tmp_path, db_target, working=False) as forebay:
        runtime = forebay.runtime

        def file(name, text):
            taken = runtime.blobs.snapshot(io.BytesIO(text.encode()))
            return Arrival(name, f"/drop/{name}", signature=text), taken

        await receive_all(runtime, [file("same", "1"), file("grown", "2")])
        refused = Arrival("link", "/drop/link", signature="4"), Refusal("unreadable", "A link.")
        files = [file("new", "3"), file("same", "1"), refused, file("grown", "22")]
        for _ in range(2):
            await receive_all(runtime, files)
            del files[1]  # Its copy was not needed, and has gone.
        jobs = [(job.file, job.size) for job in await forebay.jobs()]
        assert jobs == [("same", 1), ("grown", 1), ("new", 1), ("link", 0), ("grown", 2)]
        assert len(list(tmp_path.glob("blobs/files/*/*"))) == 4

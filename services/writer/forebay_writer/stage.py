"""The writer stage: stores a file's rows and ends its job, in one transaction."""

import asyncio
import contextlib

from forebay.jobs import Status
from forebay.ledger.claims import hand_on
from forebay.ledger.entry import Entry
from forebay.runtime import Runtime
from forebay.worker import Stage, serve
from forebay_writer.commit import Commit
from forebay_writer.incoming import Incoming
from forebay_writer.turn import require_turn


class _RollBackError(Exception):
    """Leaves the transaction without committing it."""


async def run_writer(runtime: Runtime) -> None:
    await serve(Writer(runtime))


class Writer(Stage):
    waiting = working = Status.WRITING

    async def work(self, entry: Entry) -> Status:
        assert entry.manifest
        db, blobs = self.runtime.db, self.runtime.blobs
        await require_turn(self.runtime, entry)
        incoming = await asyncio.to_thread(Incoming, blobs, entry.manifest)
        privacy = entry.manifest.settings.get("privacy")
        # A dry run does all the work too, since only that finds every question.
        with contextlib.suppress(_RollBackError):
            async with db.transaction() as transaction:
                commit = Commit(transaction, blobs, entry, incoming)
                status = await commit.run()
                remarks = commit.findings.remarks()
                if entry.dry_run or status == Status.HELD:
                    raise _RollBackError
                columns = {**commit.columns, "remarks": remarks, "privacy": privacy}
                await hand_on(transaction, entry, status, **columns)
            for job_id in commit.superseded:
                await self.runtime.announce(job_id, Status.SUPERSEDED)
            return status
        if status not in (Status.HELD, Status.DUPLICATE):
            status = Status.CHECKED
        twin = commit.columns.get("duplicate_of")
        return await hand_on(db, entry, status, remarks=remarks, duplicate_of=twin)

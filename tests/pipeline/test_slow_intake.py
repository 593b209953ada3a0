"""The sweep and an intake that has stood still for a day."""

import asyncio
from datetime import timedelta

import pytest

from forebay.errors import OutageError
from forebay.ledger import intake, orphans
from tests.harness import embedded


async def test_no_job_is_recorded_whose_file_was_swept_away(tmp_path, db_target, monkeypatch):
    async with embedded(tmp_path, db_target, working=False) as forebay:

        def sweep_first(*_):
            """The last step before the job is recorded."""
            asyncio.run_coroutine_threadsafe(orphans.remove_orphans(forebay.runtime), loop).result()

        loop = asyncio.get_running_loop()
        monkeypatch.setattr(orphans, "GRACE", timedelta(seconds=-1))
        monkeypatch.setattr(intake, "_is_archive", sweep_first)
        with pytest.raises(OutageError, match="taken again"):
            await forebay.receive("a.rep", "text")
        assert not await forebay.db.read("SELECT 1 FROM jobs")

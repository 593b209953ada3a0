"""The manual's grants for a read-only role, run as they are written."""

import asyncio
import re
import secrets
from pathlib import Path

import asyncpg
import pytest

from forebay.sdk import LoaderConfig

MANUAL = Path(__file__).parents[2] / "docs/access.md"


async def test_the_grants_outlast_a_reset(postgres_url, tmp_path, monkeypatch):
    async def load(text):
        Path("visits.csv").write_text(text)
        config = LoaderConfig(domain="clinic", data=["visits.csv"], db=postgres_url, reset=True)
        assert [job.status for job in await asyncio.to_thread(config.run)] == ["committed"]

    monkeypatch.chdir(tmp_path)
    role = f"analyst_{secrets.token_hex(4)}"
    grants = re.search(r"```sql\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    await load("v\n1\n")
    db = await asyncpg.connect(postgres_url)
    try:
        await db.execute(f"CREATE ROLE {role}; {grants.replace('analyst', role)}")
        made = await db.fetchval("SELECT 'clinic.visits'::regclass::oid")
        await load("w\nx\n")
        assert await db.fetchval("SELECT to_regclass('clinic.visits')::oid") != made
        await db.execute(f"SET ROLE {role}")
        sql = "SELECT w, file FROM clinic.visits JOIN forebay.loaded_files USING (_job)"
        assert tuple(await db.fetchrow(sql)) == ("x", "visits.csv")
        assert await db.fetch("SELECT * FROM forebay.readings, forebay.states") == []
        for refused in ("DELETE FROM clinic.visits", "SELECT * FROM forebay.jobs"):
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await db.execute(refused)
    finally:
        await db.close()

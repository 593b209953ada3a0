import pytest
import pytest_asyncio

from forebay.ledger.queries import JobFilter, list_jobs
from tests.harness import idle
from tests.pipeline.test_grid_storage import PLUGIN as STRIPS

LIMITS = '[variables.stage]\nrules = [{rule = "rate_of_change", rise = 2, per_seconds = 60}]\n'


@pytest.fixture(scope="module")
def home_files():
    return {"plugins/strips.py": STRIPS, "forebay.toml": LIMITS}


@pytest_asyncio.fixture(loop_scope="module")
async def forebay(running):
    """Every test ends by undoing all that it stored, which must leave nothing behind."""
    yield running
    await idle(running)
    while jobs := (await list_jobs(running.db, JobFilter(status=["committed"], limit=1))).items:
        assert (await running.undo(jobs[0])).status == "undone"
    kinds = ("states", "readings", "grids", "triples", "extractions")
    tables = ("readings_spare", "flags", "spans", "series", "sensors", "made_tables", "table_loads")
    for table in (*(f"{kind}_rows" for kind in kinds), *tables, "platforms WHERE id > 0"):
        assert not await running.db.read(f"SELECT * FROM {table}"), table
    assert not await running.db.read("SELECT id FROM jobs WHERE attempt_of IS NOT NULL")
    await running.db.execute("DELETE FROM jobs")


async def statuses(forebay, *jobs):
    return [(await forebay.job(job.id)).status for job in jobs]

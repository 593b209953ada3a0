import asyncio
import io

import pytest_asyncio

from forebay.ledger.arrival import Arrival
from forebay.ledger.intake import receive
from forebay.tables.dropping import drop_domain
from forebay.tables.edits import Edits
from forebay.tables.stored import rereadings


class Loader:
    """Loads tables through the pipeline, and looks at them as a user would."""

    def __init__(self, forebay):
        self.forebay = forebay
        self.on_postgres = forebay.settings.db.startswith("postgres")

    async def receive(self, file, content, *, folder="/drop", edits=None, dry_run=False, **given):
        settings = {"domain": "d", **given}
        if edits:
            settings["edits"] = Edits.model_validate(edits).model_dump_json()
        runtime = self.forebay.runtime
        data = content.encode() if isinstance(content, str) else content
        arrival = Arrival(file, origin=f"{folder}/{file}", settings=settings, dry_run=dry_run)
        return (await receive(runtime, arrival, runtime.blobs.snapshot(io.BytesIO(data)))).id

    async def attempt(self, file, content, **settings):
        return await self.forebay.ended(await self.receive(file, content, **settings))

    async def __call__(self, file, content, **settings):
        job = await self.attempt(file, content, **settings)
        assert job.status == "committed", job.errors
        await self.settled(job)
        return job

    async def settled(self, job):
        while await rereadings(self.forebay.db, job.id):
            await asyncio.sleep(0.01)

    async def status(self, job):
        return (await self.forebay.job(job.id)).status

    def name(self, table, domain="d"):
        return f"{domain}{'.' if self.on_postgres else '_'}{table}"

    async def sql(self, sql):
        async with self.forebay.db.transaction() as transaction:
            return await transaction.user_tables().run(sql)

    async def columns(self, table):
        (row,) = await self.sql(f"SELECT * FROM {self.name(table)} LIMIT 1")
        return [name for name in row if not name.startswith("_")]

    async def rows(self, table, columns="*", domain="d"):
        rows = await self.sql(
            f"SELECT {columns} FROM {self.name(table, domain)} ORDER BY _job, _line"
        )
        shown = lambda name: columns != "*" or not name.startswith("_")  # noqa: E731
        return [tuple(row[name] for name in row if shown(name)) for row in rows]

    async def cells(self, table, column="v", domain="d"):
        return [cell for (cell,) in await self.rows(table, column, domain)]

    async def indexed(self, table):
        """As the database's own catalogue has it."""
        if self.on_postgres:
            sql = (
                "SELECT attname AS name FROM pg_index JOIN pg_attribute ON attrelid = indrelid"
                f" AND attnum = ANY(indkey) WHERE indrelid = '{self.name(table)}'::regclass"
            )
        else:
            sql = (
                f"SELECT c.name FROM pragma_index_list('{self.name(table)}') i,"
                " pragma_index_info(i.name) c"
            )
        return sorted(row["name"] for row in await self.sql(sql))


@pytest_asyncio.fixture(loop_scope="module")
async def load(running):
    loader = Loader(running)
    yield loader
    for row in await running.db.read("SELECT DISTINCT domain FROM loaded_tables"):
        await drop_domain(running.runtime, row["domain"])

"""Each stage has a home of its own. They share the bucket, PostgreSQL and the bus."""

import contextlib
import io
import zipfile
from datetime import timedelta
from functools import partial

import pytest

from forebay.bus.memory import MemoryBus
from forebay.ledger.arrival import Arrival
from forebay.ledger.intake import receive
from forebay.ledger.queries import find_entry
from forebay.pruning import Pruning, prune
from forebay.runtime import through_outages
from forebay.settings import load_settings
from forebay.source.page import source_page
from forebay.sweep import Sweep
from forebay_api.originals import original_of
from forebay_cli import assembly
from tests.harness import Forebay, gauge, in_background, track, until

STAGES = (
    assembly.parser,
    partial(assembly.pages, warm=False),
    assembly.validator,
    assembly.writer,
    assembly.reporter,
    lambda runtime: Sweep(runtime).run(),
)


@contextlib.asynccontextmanager
async def apart(folder, **shared):
    async with MemoryBus() as bus, contextlib.AsyncExitStack() as opened:
        homes = [folder / f"home{number}" for number in range(len(STAGES) + 1)]
        intake, *others = [
            await opened.enter_async_context(
                assembly.open_runtime(load_settings({"home": home, **shared}), bus)
            )
            for home in homes
        ]
        async with assembly.running(*(run(one) for run, one in zip(STAGES, others, strict=True))):
            yield Forebay(intake)


@pytest.fixture
async def forebay(tmp_path, postgres_url, s3_server, monkeypatch):
    monkeypatch.setattr("forebay.worker.MAX_PAUSE_SECONDS", 0.01)
    running = apart(tmp_path, db=postgres_url, blobs=s3_server.hold_blobs())
    async with in_background(running) as intake:
        yield intake


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.rep", text)
    return content.getvalue()


async def downloaded(forebay, job):
    response = await original_of(forebay.runtime, await find_entry(forebay.db, job.id), None)
    return b"".join([block async for block in response.body_iterator]).decode()


async def test_every_kind_of_work_crosses_by_the_bucket(forebay, s3_server, tmp_path):
    runtime = forebay.runtime
    first = await forebay.ingest("a.rep", track((0, 1)))
    grown = await forebay.ingest("a.rep", track((0, 1), (1, 2)))
    archive = await forebay.ingest("b.zip", zipped(b=track((2, 3)), c=track((3, 4))))
    repeats = await forebay.ingest("c.csv", gauge((0, 1.5), (0, 1.5), (1, 2.5)))
    table = await forebay.ingest("people.csv", "name,age\nAda,36\nBo,7\n", domain="d")
    bad = await forebay.ingest("bad.rep", track((4, 5)) + "240501 nonsense\n")
    assert {job.status for job in (grown, archive, repeats, table)} == {"committed"}
    assert bad.status == "rejected"
    assert await forebay.depths() == [(0, 1), (1, 2), (2, 3), (3, 4)]
    assert await forebay.levels() == [(0, 1.5), (1, 2.5)]
    assert await forebay.db.read("SELECT sum(age) AS years FROM d.people") == [{"years": 43}]

    # The first version is now only the start of the second's bytes.
    assert not [key for key in s3_server.stored() if first.id in key]
    assert await downloaded(forebay, first) == track((0, 1))
    page = await source_page(runtime, await find_entry(forebay.db, first.id), 1, seconds=30)
    assert [line.text for line in page.lines] == track((0, 1)).splitlines()

    pruned = await prune(runtime, Pruning.model_construct(older_than=timedelta()), "test")
    assert ([job.id for job in pruned.jobs], pruned.bytes) == ([bad.id], bad.size)
    assert not [key for key in s3_server.stored() if key.startswith("files") and bad.id in key]

    # Every distinct request is turned away the first time, whichever stage makes it.
    turned_away = set()

    def throttles(request):
        is_new_batch = request.method == "PUT" and request.path.endswith(".arrow")
        asked = "a batch" if is_new_batch else (request.method, request.full_path)
        is_new = asked not in turned_away
        turned_away.add(asked)
        return is_new

    s3_server.throttles = throttles
    snapshot = runtime.blobs.snapshot(io.BytesIO(track((5, 6)).encode()))
    await through_outages(partial(receive, runtime, Arrival("late.rep"), snapshot))
    assert (await forebay.ended(snapshot.name)).status == "committed"
    assert (await find_entry(forebay.db, snapshot.name)).failures == 0
    assert (await forebay.depths())[4:] == [(5, 6)]
    assert {"GET", "PUT", "DELETE"} <= {asked[0] for asked in turned_away}

    async def has_no_copies():
        return not [path for path in tmp_path.glob("home*/scratch/**/*") if path.is_file()]

    await until(has_no_copies)
    assert not list(tmp_path.glob("home*/blobs"))
    assert not [key for key in s3_server.stored() if key.startswith("batches")]

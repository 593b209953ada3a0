import asyncio

import httpx
import pytest

from forebay.bus.kafka import KafkaBus
from forebay.clearance import Clearance
from forebay.events import FormatInquiry
from forebay.formats.lessons import lesson_for
from forebay.ledger.queries import find_entry
from forebay.runtime import Runtime
from forebay_api import routing
from forebay_api.app import create_app
from forebay_cli import assembly
from forebay_parser import pages, teaching
from forebay_parser.request import LessonRequest
from tests.harness import embedded, gauge, in_background

LOG = "Station Weir\nyear;doy;hhmm;level\n2024;122;0000;1.5\n2024;122;0010;1.6\n"
SETTLED = "timezone: UTC\nlocation: weir\n"
BY_NUMBER = "first_row: 1\ndate_column: 0\nclassifications: [{variable: level, value: 3}]\n"


@pytest.fixture
async def forebay(tmp_path):
    async with in_background(embedded(tmp_path / "home")) as running:
        running.app = create_app(running.runtime)
        transport = httpx.ASGITransport(running.app)
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            running.client = client
            yield running


async def test_a_format_is_suggested_previewed_and_saved_only_if_sound(forebay, monkeypatch):
    client, job = forebay.client, await forebay.ingest("weir 1.log", LOG)
    assert job.status == "unmatched"

    async def preview(yaml):
        return (await client.post(f"/jobs/{job.id}/preview", json={"yaml": yaml})).json()

    async def save(name, yaml, **more):
        new = {"name": name, "yaml": yaml, "job_id": job.id} | more
        return await client.post("/formats", json=new)

    lesson = (await client.get(f"/jobs/{job.id}/suggestion")).json()
    assert {one["key"] for one in lesson["preview"]["questions"]} == {"timezone", "location"}
    yaml = lesson["yaml"] + SETTLED
    read = await preview(yaml)
    assert [(row["line"], row["value"]) for row in read["rows"]] == [(3, 1.5), (4, 1.6)]
    assert (read["questions"], read["is_recognised"]) == ([], True)

    [mistake] = (await preview(yaml + "delimitor: tab\n"))["mistakes"]
    assert (mistake["line"], mistake["field"]) == (yaml.count("\n") + 1, "delimitor")
    [mistake] = (await preview("a: 1\nname: !!python/name:len ''\n"))["mistakes"]
    assert mistake["line"] == 2
    wrong = yaml.replace("%H%M", "%H:%M")
    assert [error["line"] for error in (await preview(wrong))["errors"]] == [3, 4]

    for name, text, code in [
        ("../weirs", yaml, 400),
        ("weirs", "date_column: [", 400),
        ("weirs", wrong, 400),
        ("rep", yaml, 409),
        ("weirs", yaml.replace('"weir files"', "GPX"), 409),
    ]:
        assert (await save(name, text)).status_code == code, (name, text)
    assert (await client.get("/formats")).json() == {"items": []}
    assert (len(await forebay.jobs()), await forebay.levels()) == (1, [])

    saved = (await save("weirs", yaml)).json()
    assert (await client.get("/formats/weirs")).json() == saved
    assert (await client.get("/formats/..%2Fforebay.db")).status_code == 404
    assert (await save("Weirs", yaml)).status_code == 409
    twin = await save("twin", yaml.replace('"weir files"', "twin"))
    assert "twice" in twin.json()["detail"]
    changes = [save("weirs", f"{yaml}# {n}", replaces=saved["version"]) for n in range(2)]
    assert sorted(reply.status_code for reply in await asyncio.gather(*changes)) == [201, 409]
    assert (await forebay.ingest("weir 2.log", LOG)).counts["readings"] == 2

    with monkeypatch.context() as patched:
        patched.setattr(pages, "TRIAL_SECONDS", 0.5)
        endless = yaml.replace("location: weir", "location: {preamble: '((((.*)*)*)*)*x'}")
        assert "was stopped" in (await save("slow", endless)).json()["detail"]
    assert (await preview(yaml))["reading_count"] == 2

    pruned = await client.post("/prune", json={"older_than": "0s"})
    assert [one["id"] for one in pruned.json()["jobs"]] == [job.id]
    for part in ("suggestion", "source", "original"):
        reply = await client.get(f"/jobs/{job.id}/{part}")
        assert (reply.status_code, "pruned" in reply.text) == (409, True)

    forebay.app.dependency_overrides[routing._clearance] = lambda: Clearance(level=50)
    assert (await save("other", yaml)).status_code == 403
    assert (await client.get("/formats/weirs")).status_code == 403
    assert (await client.post("/prune", json={"older_than": "1d"})).status_code == 403


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
def test_a_preview_reads_whole_lines_from_the_start_of_a_large_file(
    tmp_path, monkeypatch, encoding
):
    monkeypatch.setattr(teaching, "PREVIEW_BYTES", 3000)
    path = tmp_path / "large"
    path.write_text(gauge(*((minute, 1.25) for minute in range(500))), encoding=encoding)
    yaml = f"{BY_NUMBER}encoding: {encoding}\nlocation: weir"
    request = LessonRequest(
        **{"name": "a.dat", "path": path, "plugins": [], "formats": tmp_path / "none"},
        **{"settings": {}, "yaml": yaml, "save_as": None, "scratch": tmp_path},
    )
    preview = teaching.lesson(request, print).preview
    assert (preview.is_partial, preview.errors, len(preview.rows)) == (True, [], 20)
    assert preview.reading_count < 100


async def test_a_parser_answers_over_kafka(tmp_path, kafka_server):
    async with (
        embedded(tmp_path, working=False) as idle,
        KafkaBus(kafka_server.hosts, "teaching-") as bus,
    ):
        job_id = await idle.receive("notes.txt", "No table here.\n")
        await idle.db.execute("UPDATE jobs SET status = 'unmatched'")
        runtime = Runtime(idle.settings, idle.db, bus, idle.runtime.blobs)
        async with assembly.running(assembly.pages(runtime, warm=False)):
            lesson = await lesson_for(runtime, await find_entry(idle.db, job_id), FormatInquiry())
    assert lesson.problem
    assert "classifications" in lesson.yaml

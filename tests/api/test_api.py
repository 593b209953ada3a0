import httpx
import pytest

from forebay.errors import UsageError
from forebay.settings import load_settings
from forebay_api.app import create_app
from forebay_api.server import listen
from tests.harness import embedded, gauge, in_background, track

BARE_TABLE = "time,level\n2024-05-01 00:00,1\n"


def client_of(forebay):
    transport = httpx.ASGITransport(create_app(forebay.runtime))
    return httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1:8000")


@pytest.fixture
async def client(forebay):
    async with client_of(forebay) as opened:
        yield opened


@pytest.fixture
async def idle(tmp_path):
    """No stage is running, which is quicker where none is needed."""
    async with in_background(embedded(tmp_path, working=False, max_file_bytes=1000)) as forebay:
        yield forebay


async def upload(client, name, text, **fields):
    return await client.post("/files", files={"file": (name, text.encode())}, data=fields)


async def test_an_upload_is_a_job_that_can_be_followed(forebay, client):
    reply = await upload(client, "../../a.rep", track((0, 1), (1, "deep")))
    assert (reply.status_code, reply.json()["file"]) == (202, "a.rep")
    await forebay.ended(job_id := reply.json()["id"])
    job = (await client.get(f"/jobs/{job_id}")).json()
    assert (job["status"], job["counts"]["states"], job["tables"]) == ("rejected", 0, {})
    assert set(job["errors"][0]) == {"line", "field", "rule", "message"}
    report = await client.get(f"/jobs/{job_id}/report")
    assert report.headers["content-type"].startswith("text/plain")
    assert "line 2" in report.text


async def test_uploads_of_one_name_are_not_versions_of_each_other(forebay, client):
    for depth in (1, 2):
        await forebay.ended((await upload(client, "a.rep", track((0, depth)))).json()["id"])
    assert sorted(await forebay.depths()) == [(0, 1), (0, 2)]


async def test_an_upload_takes_settings_as_fields_or_json(forebay, client):
    fields = {"folder": "inbox", "location": "weir", "settings": '{"timezone": "-01:00"}'}
    job = await forebay.ended((await upload(client, "a.csv", BARE_TABLE, **fields)).json()["id"])
    assert (job.folder, await forebay.levels()) == ("inbox", [(60, 1)])


async def test_a_question_is_answered_and_a_job_retried(forebay, client):
    held = await forebay.ingest("a.csv", BARE_TABLE + "2024-05-01 00:00,2\n")
    answers = {"answers": {"timezone": "UTC", "location": "weir"}}
    assert (await client.post(f"/jobs/{held.id}/answers", json=answers)).status_code == 202
    assert (await forebay.ended(held.id)).status == "rejected"
    assert (await client.post(f"/jobs/{held.id}/retry")).status_code == 202
    assert (await forebay.ended(held.id)).status == "rejected"
    await client.post(f"/jobs/{held.id}/retry", json={"settings": {"on_repeat": "first"}})
    assert (await forebay.ended(held.id)).status == "committed"
    assert (await client.post(f"/jobs/{held.id}/answers", json=answers)).status_code == 409


async def test_jobs_are_filtered_and_paged_newest_first(forebay, client):
    first = await forebay.ingest("north/100%.rep", track((0, 1)), folder="inbox")
    second = await forebay.ingest("North/b.rep", "nonsense\n")
    third = await forebay.ingest("south/c.csv", gauge((0, 1)))

    async def listed(**wanted):
        return [job["id"] for job in (await client.get("/jobs", params=wanted)).json()["items"]]

    assert await listed(status="committed") == [third.id, first.id]
    assert await listed(status=["rejected", "held"]) == [second.id]
    assert await listed(folder="inbox") == await listed(name="%") == [first.id]
    assert await listed(name="north/*.rep") == [second.id, first.id]
    assert await listed(name="'\0") == []
    assert await listed(since=second.received_at.isoformat()) == [third.id, second.id]
    assert await listed(until=second.received_at.isoformat()) == [first.id]
    assert await listed(search="SOUTH") == await listed(search=third.id[:8]) == [third.id]
    assert await listed(search=third.sha256.upper()) == [third.id]
    walked, cursor = [], {}
    while cursor is not None:
        wanted = {"limit": 1, "attention_first": True, **cursor}
        page = (await client.get("/jobs", params=wanted)).json()
        walked += [job["id"] for job in page["items"]]
        cursor = page["next"] and {"cursor": page["next"]}
    assert walked == await listed(attention_first=True) == [second.id, third.id, first.id]
    summary = (await client.get("/jobs/summary")).json()
    assert (summary["total"], summary["attention"], summary["statuses"]["committed"]) == (3, 1, 2)
    assert summary["folders"] == [{"name": "inbox", "accepts_uploads": True}]
    page = (await client.get("/jobs", params={"limit": 2})).json()
    last_page = (await client.get("/jobs", params={"cursor": page["next"]})).json()
    assert ([job["id"] for job in last_page["items"]], last_page["next"]) == ([first.id], None)


async def test_wrong_requests_are_refused_in_words(idle):
    async with client_of(idle) as client:
        for reply, code, words in [
            (await client.get("/jobs/none%00"), 404, "no job"),
            (await client.get("/jobs?status=lost"), 422, "committed"),
            (await upload(client, "a.csv", "x", timzone="UTC"), 400, "Did you mean 'timezone'"),
            (await upload(client, "a.csv", "x", folder="inbx"), 404, "Did you mean 'inbox'"),
            (await upload(client, "a.csv", "x", settings="[]"), 400, "JSON object"),
            (await upload(client, "a.csv", "x" * 1001), 413, "max_file_bytes"),
            (await upload(client, "a.csv", "x" * 2_000_000), 413, "larger than"),
        ]:
            assert (reply.status_code, words in reply.text) == (code, True), reply.text
    assert await idle.jobs() == []


async def test_the_original_is_the_jobs_own_bytes_under_a_harmless_name(tmp_path):
    async with embedded(tmp_path) as forebay, client_of(forebay) as client:
        name, start = 'north/"é;<b>.rep', track((0, 1))
        first = await forebay.ingest(name, start, companions={"notes.txt": "beside"})
        await forebay.ingest(name, start + track((1, 2)))
        address = f"/jobs/{first.id}/original"
        reply = await client.get(address)
        assert (reply.text, reply.headers["content-type"]) == (start, "application/octet-stream")
        assert reply.headers["content-disposition"] == (
            "attachment; filename=\"____b_.rep\"; filename*=UTF-8''%22%C3%A9%3B%3Cb%3E.rep"
        )
        assert (await client.get(address, params={"companion": "notes.txt"})).text == "beside"
        assert (await client.get(address, params={"companion": "../site"})).status_code == 404


async def test_no_name_or_setting_leads_to_a_path_on_the_server(idle, tmp_path):
    async with client_of(idle) as client:
        for name, kept in [("..", "upload"), ("/srv/a.csv", "a.csv"), ("..\\..\\a.csv", "a.csv")]:
            assert (await upload(client, name, "x")).json()["file"] == kept
        for key in ("registry", "edits", "reset", "format_files", "plugins", "path", "url"):
            assert (await upload(client, "a.csv", "x", **{key: "a"})).status_code == 400
        (path := tmp_path / "own.yaml").write_text("name: Kept\n")
        job = (await upload(client, "a.csv", "x", format=str(path))).json()
        assert job["settings"] == {"format": str(path)}


async def test_openapi_describes_the_endpoints(idle):
    async with client_of(idle) as client:
        paths = (await client.get("/openapi.json")).json()["paths"]
    assert {"/jobs", "/jobs/{job_id}", "/jobs/{job_id}/report", "/files", "/healthz"} < set(paths)


def test_only_loopback_is_served_without_a_token(tmp_path):
    with listen(load_settings({"home": tmp_path, "port": 0})) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"
    with pytest.raises(UsageError, match="token"):
        listen(load_settings({"home": tmp_path, "host": "0.0.0.0"}))


async def test_health_follows_the_database(tmp_path, postgres_server, postgres_url):
    async with (
        embedded(tmp_path, postgres_url, working=False) as forebay,
        client_of(forebay) as client,
    ):
        postgres_server.stop()
        assert (await client.get("/healthz")).status_code == 503
        postgres_server.start()
        assert (await client.get("/healthz")).status_code == 200


async def test_platforms_are_added_edited_merged_loaded_and_listed(forebay, client):
    first = (await client.post("/platforms", json={"name": "Heron"})).json()
    assert (await client.post("/platforms", json={"name": "HERON"})).status_code == 409
    table = {"file": b"name,type\nTern,Sloop\nGull,\n"}
    tern, gull = (await client.post("/platforms/csv", files=table)).json()
    await client.patch(f"/platforms/{first['id']}", json={"nationality": "UK"})
    await client.post(f"/platforms/{tern['id']}/merge", json={"into": first["id"]})
    page = (await client.get("/platforms", params={"limit": 1})).json()
    assert page["items"] == [first | {"nationality": "UK", "type": "Sloop", "synonyms": ["Tern"]}]
    assert (await client.get("/platforms", params={"cursor": page["next"]})).json()["items"] == [
        gull
    ]
    assert (await client.get(f"/platforms/{tern['id']}")).json() == page["items"][0]
    assert (await client.get(f"/platforms/{10**30}")).status_code == 404
    assert {change["who"] for change in (await client.get("/changes")).json()["items"]} == {"api"}


async def test_malformed_requests_are_no_server_errors(idle):
    async with client_of(idle) as client:
        two = [("file", ("a.csv", b"a")), ("file", ("b.csv", b"b"))]
        assert (await client.post("/files", files=two)).status_code == 400
        assert (await client.post("/files", files={"upload": b"a"})).status_code == 422
        assert (await client.post("/jobs/x/answers", content=b"\xff")).status_code == 422


async def test_a_property_that_is_named_like_a_credential_is_not_shown(forebay, client):
    given = {"property.api_key": "hunter2", "property.station": "weir"}
    job = await forebay.retry(await forebay.ingest("a.csv", gauge((0, 1)), **given), **given)
    for path in ("/jobs", "/changes", f"/jobs/{job.id}/report"):
        text = (await client.get(path)).text
        assert ("property.station" in text, "hunter2" in text) == (True, False), path

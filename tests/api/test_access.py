import io
import itertools
import re
import tomllib
import zipfile

import httpx
import pytest
from click.testing import CliRunner

from forebay.errors import UsageError
from forebay.settings import load_settings
from forebay.tokens import digest_of
from forebay_api.app import create_app
from forebay_cli.main import main
from tests.api.test_api import BARE_TABLE, client_of, upload
from tests.api.test_series import GRID
from tests.graph_storage.releases import released
from tests.harness import embedded, gauge, in_background, track

OWNER = "0123456789abcdef"
TOKENS = [
    {"name": name, "sha256": digest_of(name), "access": access, "privacy": privacy}
    for name, access, privacy in [
        ("guest", "read", "Public"),
        ("sender", "write", "Public"),
        ("staff", "write", "private"),
        ("auditor", "read", "all"),
        ("misspelt", "read", "Privat"),
    ]
]
OPEN = {"/session", "/healthz", "/livez", "/readyz"}
MARKER = "zebra"
FOLDERS = f"""
[[folders]]
name = "open"
path = "open"
privacy = "Public"

[[folders]]
name = "{MARKER}s"
path = "closed"
privacy = "Very Private"
"""
#: Its file is Public, but one row is not.
MIXED_IMPORTER = """
from datetime import datetime

from forebay.sdk import Importer


class Mixed(Importer):
    def __init__(self):
        super().__init__("Mixed", "basic", "Mixed", default_privacy="Public")

    def can_load_this_type(self, suffix):
        return suffix == ".mixed"

    def can_load_this_file(self, anything):
        return True

    can_load_this_filename = can_load_this_header = can_load_this_file

    def _load_this_line(self, data_store, line_number, line, datafile, change_id):
        privacy, text = line.text.split()
        platform = data_store.get_platform("HERON")
        comment = datafile.create_comment(
            data_store, platform, datetime(2024, 5, 1, 0, line_number), text, "note", "Mixed"
        )
        comment.privacy = privacy
"""


def bearing(secret):
    return {"Authorization": f"Bearer {secret}"}


def client_with(forebay, secret):
    client = client_of(forebay)
    client.headers.update(bearing(secret))
    return client


def guarded(home, db=None, **options):
    home.mkdir(exist_ok=True)
    (home / "forebay.toml").write_text(FOLDERS)
    return in_background(embedded(home, db, token=OWNER, tokens=TOKENS, **options))


@pytest.fixture
async def idle(tmp_path):
    async with guarded(tmp_path, working=False) as forebay:
        yield forebay


def operations(forebay):
    paths = create_app(forebay.runtime).openapi()["paths"]
    return [(method, path, paths[path][method]) for path in paths for method in paths[path]]


async def test_every_route_needs_a_token_and_every_write_one_that_may_write(idle):
    async with client_of(idle) as client:
        for method, path, _ in [*operations(idle), ("get", "/openapi.json", None)]:
            if path in OPEN:
                continue
            address = re.sub(r"\{.*?\}", "1", path)
            for headers in ({}, bearing("wrong"), bearing(digest_of("staff"))):
                reply = await client.request(method, address, headers=headers)
                assert reply.status_code == 401, (method, path)
            if method != "get":
                reply = await client.request(method, address, headers=bearing("auditor"))
                assert (reply.status_code, "read-only" in reply.text) == (403, True), path
        for path in ("/", "/console/app.js", "/livez", "/session"):
            assert (await client.get(path)).status_code == 200
        assert "not known" in (await client.get("/jobs", headers=bearing("misspelt"))).text
        for reply in (await client.get("/jobs"), await client.get("/jobs", headers=bearing(OWNER))):
            assert reply.headers["x-content-type-options"] == "nosniff"
            assert reply.headers["cache-control"] == "no-store"
            assert reply.headers["content-security-policy"] == "frame-ancestors 'none'"


async def test_a_browser_signs_in_and_out_behind_a_tls_proxy(idle):
    transport = httpx.ASGITransport(create_app(idle.runtime))
    site = "https://forebay.example"
    async with httpx.AsyncClient(transport=transport, base_url=site) as client:
        client.headers["Origin"] = site
        assert (await client.post("/session", json={"token": "wrong"})).status_code == 401
        reply = await client.post("/session", json={"token": "guest"})
        assert reply.json() == {
            "signed_in": True,
            "needs_token": True,
            "name": "guest",
            "may_write": False,
            "privacy": "Public",
        }
        cookie, *attributes = reply.headers["set-cookie"].split("; ")
        assert {"HttpOnly", "SameSite=strict", "Secure"} <= set(attributes)
        assert (await client.get("/jobs")).status_code == 200
        assert (await upload(client, "a.csv", "x")).status_code == 403
        assert not (await client.delete("/session")).json()["signed_in"]
        assert (await client.get("/jobs", headers={"Cookie": cookie})).status_code == 401


async def test_a_sign_in_holds_for_every_process_that_has_its_token(tmp_path, db_target):
    def process(name, tokens):
        return embedded(tmp_path / name, db_target, working=False, tokens=tokens)

    renewed = [{**TOKENS[0], "sha256": digest_of("another")}]
    async with process("a", TOKENS) as one, client_of(one) as first:
        await first.post("/session", json={"token": "guest"})
        cookies = dict(first.cookies)
        for tokens, code in [(TOKENS, 200), (TOKENS[1:], 401), (renewed, 401)]:
            async with process("b", tokens) as other, client_of(other) as second:
                second.cookies = cookies
                assert (await second.get("/jobs")).status_code == code
        async with client_of(one) as second:
            second.cookies = cookies
            await second.delete("/session")
        assert (await first.get("/jobs")).status_code == 401


@pytest.mark.parametrize("token", [None, OWNER])
async def test_other_web_sites_cannot_use_a_visitors_browser(tmp_path, token):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    async with embedded(tmp_path, working=False, token=token) as idle, client_of(idle) as client:
        await client.post("/session", json={"token": OWNER})
        for headers, reading, writing in [
            ({"Origin": "http://elsewhere.example"}, 403, 403),
            ({"Origin": "http://127.0.0.1:8001"}, 403, 403),
            ({"Origin": "null"}, 403, 403),
            ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}, 403, 403),
            (link, 200, 403),
            ({"Origin": "http://127.0.0.1:8000"}, 200, 404),
            ({"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.example"}, 200, 404),
            ({"Host": "rebound.example", **bearing(OWNER)}, *((200, 404) if token else (403, 403))),
            ({"X-Forwarded-For": "192.0.2.1"}, *((200, 404) if token else (403, 403))),
        ]:
            read = await client.get("/jobs", headers=headers)
            written = await client.post("/jobs/1/answers", json={"answers": {}}, headers=headers)
            assert (read.status_code, written.status_code) == (reading, writing), headers


def test_the_command_makes_a_token_that_the_settings_accept(tmp_path):
    def made(*words):
        return CliRunner().invoke(main, ["token", *words, "--home", str(tmp_path)])

    result = made("ops", "--write", "--privacy", "Private")
    secret = re.search(r"forebay_\S{43}", result.stderr)[0]
    assert "up to the privacy Public" in made("guest").stderr
    assert tomllib.loads(result.stdout)["tokens"] == [
        {"name": "ops", "sha256": digest_of(secret), "access": "write", "privacy": "Private"}
    ]
    (tmp_path / "forebay.toml").write_text(result.stdout)
    assert [made(*words).exit_code for words in (["ops"], ["a", "--privacy", "x"])] == [2, 2]
    (tmp_path / "forebay.toml").write_text(result.stdout * 2)
    with pytest.raises(UsageError, match="same name"):
        load_settings({"home": tmp_path})


def zipped(name, text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return packed.getvalue()


async def everything_read(forebay, secret, jobs):
    """The path and text of every GET, with the ids of things hidden and shown."""
    tables = await forebay.db.read("SELECT id, sql_name FROM made_tables")
    async with client_with(forebay, OWNER) as owner:
        grids = (await owner.get("/grids")).json()["items"]
    ids, kinds = [job.id for job in jobs], ["states", "comments", "readings"]
    in_paths = {
        "job_id": ids,
        "table_id": [*kinds, "graph-toy", *(table["id"] for table in tables)],
        "grid_id": [grid["id"] for grid in grids],
    }
    in_queries = {
        "job": ids,
        "kind": kinds,
        "graph": ["toy"],
        "track": ["states-1", "states-2"],
        "table": [table["sql_name"] for table in tables],
    }
    read = []
    async with client_with(forebay, secret) as client:
        for method, path, operation in operations(forebay):
            taken = {one["name"] for one in operation.get("parameters", [])}
            queries = [{key: one} for key in taken & in_queries.keys() for one in in_queries[key]]
            names = next((in_paths[key] for key in taken if key in in_paths), "123")
            addresses = {re.sub(r"\{.*?\}", str(name), path) for name in names if method == "get"}
            for address, query in itertools.product(addresses, [{}, *queries]):
                reply = await client.get(address, params=query)
                assert reply.status_code < 500, address
                assert secret != "guest" or reply.headers.get("content-type") != "image/png"
                asked = [*address.split("/"), *query.values()]
                text = reply.text.lower()
                # A refusal may repeat the id that was asked for.
                for word in set(asked) & set(ids) if reply.is_error else ():
                    text = text.replace(word, "")
                read.append((path, text))
    return read


async def test_a_public_token_sees_no_trace_of_private_files(tmp_path, db_target):
    (home := tmp_path / "home").mkdir()
    (home / "plugins").mkdir()
    (home / "plugins" / "mixed.py").write_text(MIXED_IMPORTER)
    mixed, public = f"Public plain\nPrivate {MARKER}\n", {"folder": "open"}
    async with guarded(home, db_target) as forebay:
        files = [
            (f"{MARKER}.rep", track((0, 1), platform=MARKER), {}),
            (f"{MARKER}.csv", gauge((0, 1), location=MARKER), {"folder": f"{MARKER}s"}),
            (f"{MARKER}2.csv", gauge((1, 7654321)), {}),
            ("rows.csv", f"{MARKER}\n{MARKER}\n", {"domain": "t"}),
            ("rejected.rep", track((0, 1), (1, MARKER)), {"folder": "inbox"}),
            (f"{MARKER}-held.csv", BARE_TABLE, {"privacy": "ask"}),
            (f"{MARKER}.mixed", mixed, public),
            (f"{MARKER}.zip", zipped("in.mixed", f"{mixed}Public more\n"), public),
        ]
        files[:0] = [
            (
                f"{MARKER}.asc",
                GRID.format(7654321),
                {"variable": MARKER, "time": "2024-05-01T00:00Z"},
            ),
            ("more.csv", f"n,{MARKER}\n1,2\n", {"domain": "t", "table": "both"}),
        ]
        hidden = [await forebay.ingest(name, text, **given) for name, text, given in files]
        hidden.insert(6, await released(forebay, [("ex:a", "ex:likes", f"ex:{MARKER}")]))
        expected = [*["committed"] * 7, "rejected", "held", "committed", "committed"]
        assert [job.status for job in hidden] == expected, [job.errors for job in hidden]
        await forebay.ingest("some.csv", "n\n3\n", domain="t", table="both", **public)
        await forebay.ingest("weir.csv", gauge((0, 1)), **public)
        await forebay.ingest("bad.rep", track((0, 1), (1, "deep")), **public)
        # The last two have Public rows, which name their job.
        traces = [MARKER, "7654321", *(job.id for job in hidden[:-2])]
        for path, text in await everything_read(forebay, "guest", hidden):
            assert not [trace for trace in traces if trace in text], path
        found = {p for p, text in await everything_read(forebay, "auditor", []) if MARKER in text}
        assert {"/jobs", "/platforms", "/feeds", "/aggregates", "/series", "/export"} <= found
        assert {"/grids/{grid_id}", "/tables", "/tables/{table_id}/rows"} <= found
        async with client_with(forebay, "guest") as guest:
            listed = (await guest.get("/jobs")).json()["items"]
            assert [job["file"] for job in listed] == ["bad.rep", "weir.csv", "some.csv"]
            assert (await guest.get("/jobs/summary")).json()["total"] == 3
            both = await guest.get("/export", params={"table": "t.both"})
            assert [line[:2] for line in both.text.splitlines()] == ["n,", "3,"]
            days = (await guest.get("/aggregates", params={"period": "day"})).json()["items"]
            assert [(day["location"], day["count"]) for day in days] == [("weir", 1)]
        async with client_with(forebay, "staff") as staff:
            assert MARKER in (await staff.get("/export", params={"graph": "toy"})).text
            assert (await staff.get(f"/jobs/{hidden[3].id}")).status_code == 404
            assert (await staff.get(f"/jobs/{hidden[5].id}")).json()["privacy"] == "Private"


async def test_a_limited_token_follows_its_upload_and_changes_nothing_hidden(tmp_path):
    async with guarded(tmp_path) as forebay, client_with(forebay, "sender") as sender:

        async def sent(name, text, **fields):
            job = await forebay.ended((await upload(sender, name, text, **fields)).json()["id"])
            return (await sender.get(f"/jobs/{job.id}")).json()

        stored = await forebay.ingest("a.csv", gauge((0, 1)))
        own = await sent("b.csv", gauge((0, 2), (1, 3)))
        assert (own["privacy"], own["received_by"]) == ("Private", "token sender")
        assert await forebay.levels() == [(0, 1), (1, 3)]
        assert (await sender.get(f"/jobs/{own['id']}", headers=bearing("guest"))).status_code == 404
        twin = await sent("c.csv", gauge((0, 1)))
        assert (twin["status"], twin["duplicate_of"]) == ("committed", None)

        local = gauge((0, 9)).replace("+00:00", "").replace("Z", "")
        others = await forebay.ingest("local.csv", local, folder="open")
        await sender.post(f"/jobs/{others.id}/answers", json={"answers": {"timezone": "UTC"}})
        assert (others.status, (await forebay.ended(others.id)).status) == ("held", "committed")
        assert await forebay.levels() == [(0, 1), (1, 3)]

        for nationality in ("UK", "FR"):
            ship = {"name": "HERON", "nationality": nationality, "identifier": MARKER}
            await sender.post("/platforms", json=ship, headers=bearing(OWNER))
        asking = await sent("d.rep", track((0, 1)))
        assert (asking["status"], MARKER in str(asking)) == ("held", False)

        await forebay.ingest("rows.csv", "n\n1\n", domain="t")
        for text in ("n\n2\n", "n\n3\n"):
            assert (await sent("rows.csv", text, domain="own"))["status"] == "committed"

        held = await sent("e.csv", BARE_TABLE, folder=f"{MARKER}s")
        answers = f"/jobs/{held['id']}/answers"
        for reply, code in [
            (await upload(sender, "f.csv", "x", on_conflict="replace"), 403),
            (await upload(sender, "f.csv", "x", folder=f"{MARKER}s", privacy="public"), 403),
            (await sender.post(answers, json={"answers": {"privacy": "Public"}}), 403),
            (await sender.post(answers, json={"answers": {"year": 1}, "for_folder": True}), 403),
            (
                await sender.post(
                    f"/jobs/{held['id']}/retry", json={"settings": {"privacy": "Public"}}
                ),
                403,
            ),
            (await sender.post(f"/jobs/{stored.id}/answers", json={"answers": {}}), 404),
            (await sender.post(f"/jobs/{stored.id}/retry"), 404),
            (await sender.post(f"/jobs/{stored.id}/undo"), 404),
            (await upload(sender, "rows.csv", "n\n2\n", domain="T"), 403),
            (await sender.post(answers, json={"answers": {"domain": "t", "table": "rows"}}), 403),
            (await sender.patch("/platforms/1", json={"privacy": "Public"}), 403),
            (await sender.post(answers, json={"answers": {"timezone": "UTC"}}), 202),
        ]:
            assert reply.status_code == code, (reply.url, reply.text)

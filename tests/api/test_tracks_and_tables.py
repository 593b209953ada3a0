import pytest

from forebay.errors import UsageError
from forebay.settings import load_settings
from forebay_api.tables import paging
from forebay_api.tracks import points
from tests.api.test_series import TOKENS, getter
from tests.graph_storage.releases import released
from tests.harness import embedded, in_background, minute_of, track

OTHERS = (
    ";SENSOR: 240501 000000 HERON @A 50 11 00.00 N 001 21 00.00 W 45.0 1000 RADAR a label\n"
    ";SENSOR: 240501 000000 HERON @A NULL 45.0 1000 SONAR no position\n"
    ";NARRATIVE: 240501 000000 HERON <b>seen</b>\n"
)
ODD = (
    'select,"a""; DROP $1",big,exact,ratio,ok,day,long\n'
    "<i>,,9007199254740993,0.12345678901234567890123,1e-300,true,2024-05-01T00:00:01Z,{}\n"
    "b,x,-1,2,inf,false,,short\n"
)


@pytest.fixture
async def forebay(tmp_path, db_target):
    async with in_background(embedded(tmp_path / "home", db_target, tokens=TOKENS)) as running:
        yield running


async def test_tracks_are_listed_read_in_parts_and_kept_private(forebay, monkeypatch):
    monkeypatch.setattr(points, "PART_ROWS", 2)
    fixes = track((0, 1), (1, 1), (1, 2), (2, 1))
    first = await forebay.ingest("a.rep", fixes, privacy="Public")
    grown = await forebay.ingest("a.rep", fixes + track((3, 1), (500, 1)), privacy="Public")
    hidden = await forebay.ingest("b.rep", track((600, 1)) + track((0, 1), platform="SPY") + OTHERS)
    get, public = getter(forebay, "staff"), getter(forebay, "guest")

    async def listed(get, **params):
        items = (await get("/tracks", **params))["items"]
        return [(one["platform"], one["kind"], minute_of(one["end"])) for one in items]

    async def shown(get, name, **params):
        return (await get("/tracks/points", track=name, **params))["items"][0]

    spy = ("SPY", "states", 0)
    assert await listed(get) == [("HERON", "states", 600), ("HERON", "contacts", 0), spy]
    assert await listed(get, platform="sp") == [spy]
    assert await listed(public) == await listed(get, job=grown.id) == [("HERON", "states", 500)]
    heron, contacts, _ = (one["id"] for one in (await get("/tracks"))["items"])

    seen = await shown(public, heron)
    assert seen == await shown(get, heron, job=grown.id)
    assert (seen["count"], seen["line"]) == (6, [1, 2, 3, 4, 5, 6])
    assert seen["job_id"] == [first.id] * 4 + [grown.id] * 2
    assert seen["joined"] == [False, True, True, True, True, False]
    assert (seen["latitude"][0], seen["longitude"][0]) == (50.1666667, -1.3333333)
    within = await shown(get, heron, since="2024-05-01T00:01", until="2024-05-01T01:03+01:00")
    assert list(map(minute_of, within["time"])) == [1, 1, 2]
    assert (await shown(get, heron, west=10, east=-10))["line"] == []
    assert (await shown(get, contacts))["line"] == [3]
    assert (await shown(public, contacts))["count"] == 0
    assert (await shown(get, "geometries-999"))["count"] == 0
    await public("/tracks/points", 404, track=heron, job=hidden.id)

    # A row's own privacy comes before its job's, either way.
    await forebay.db.execute("UPDATE states_rows SET privacy = 'Private' WHERE line = 6")
    await forebay.db.execute("UPDATE contacts_rows SET privacy = 'Public' WHERE line = 4")
    assert await listed(public) == [("HERON", "states", 3)]
    assert (await shown(public, heron))["line"] == [1, 2, 3, 4, 5]
    assert [one["id"] for one in (await public("/tables"))["items"]] == ["contacts"]
    assert [row["line"] for row in (await public("/tables/contacts/rows"))["items"]] == [4]
    (comment,) = (await get("/tables/comments/rows"))["items"]
    assert comment["cells"][:2] + comment["cells"][3:] == [
        "2024-05-01T00:00:00Z",
        "HERON",
        "<b>seen</b>",
    ]
    await public("/tables/comments/rows", 404)
    assert (await get("/tables/comments/rows", job=comment["job_id"]))["items"] == [comment]
    await get("/tables/contacts/rows", 404, job=grown.id)

    outline = "LINESTRING (1 2, 3 4)"
    await forebay.db.execute(
        "INSERT INTO geometries_rows (sensor_id, line, time, job, wkt)"
        " SELECT sensor_id, line, time, job, $1 FROM comments_rows",
        outline,
    )
    await forebay.db.execute("UPDATE spans SET kind = 'geometries' WHERE kind = 'comments'")
    (drawn,) = (one["id"] for one in (await get("/tracks"))["items"] if one["kind"] == "geometries")
    assert [shape["wkt"] for shape in (await shown(get, drawn))["shapes"]] == [outline]
    assert (await shown(public, drawn))["shapes"] == []


async def test_tables_come_as_pages_with_every_digit_and_no_hidden_row(forebay, monkeypatch):
    monkeypatch.setattr(paging, "FIRST_WINDOW", 3)

    async def load(name, numbers, privacy):
        text = "n\n" + "".join(f"{number}\n" for number in numbers)
        return await forebay.ingest(name, text, domain="d", table="all", privacy=privacy)

    await load("a.csv", range(5), "Public")
    hidden = await load("b.csv", range(1000, 1400), "Private")
    await load("c.csv", range(5, 7), "Public")
    grown = await load("c.csv", range(5, 10), "Public")
    odd = await forebay.ingest("o'dd \"$1.csv", ODD.format("x" * 10_001), domain="order")
    get, public = getter(forebay, "staff"), getter(forebay, "guest")

    gathered, other = (await get("/tables"))["items"]
    assert gathered["row_count"] == 410
    assert (await public("/tables"))["items"] == [gathered | {"row_count": 10}]
    assert (await get("/tables", job=odd.id))["items"] == [other]
    path = f"/tables/{gathered['id']}/rows"

    async def page(get, **params):
        found = await get(path, limit=4, **params)
        return [int(row["cells"][0]) for row in found["items"]], found["previous"], found["next"]

    numbers, previous, after = await page(public)
    assert (numbers, previous) == ([0, 1, 2, 3], None)
    numbers, previous, after = await page(public, after=after)
    assert (numbers, (await page(public, before=previous))[0]) == ([4, 5, 6, 7], [0, 1, 2, 3])
    assert (await page(public, after=after))[::2] == ([8, 9], None)
    assert (await page(public, at=1))[::2] == ([6, 7, 8, 9], None)
    assert (await page(get, job=grown.id))[:2] == ([5, 6, 7, 8], None)
    await public(path, 404, job=hidden.id)
    await public(f"/tables/{other['id']}/rows", 404)

    one, two = (await get(f"/tables/{other['id']}/rows"))["items"]
    assert (one["job_id"], one["line"], one["cut"], len(one["cells"][7])) == (
        odd.id,
        2,
        [7],
        10_000,
    )
    exact = ["9007199254740993", "0.12345678901234567890123", "1e-300"]
    assert one["cells"][:6] == ["<i>", None, *exact, "true"]
    assert one["cells"][6].startswith("2024-05-01T00:00:01")
    assert two["cells"][4:] == ["inf", "false", None, "short"]
    async with forebay.db.transaction() as transaction:
        await transaction.user_tables().run(f"DROP TABLE {other['sql_name']}")
    await get(f"/tables/{other['id']}/rows", 409)

    await released(forebay, [("ex:a", "ex:likes", f"ex:{name}") for name in "bcd"])
    last = await get("/tables/graph-toy/rows", at=1, limit=2)
    first = await get("/tables/graph-toy/rows", limit=1)
    assert sorted(row["cells"][2][-1] for row in first["items"] + last["items"]) == list("bcd")
    assert (last["table"]["row_count"], last["next"]) == (3, None)
    await public("/tables/graph-toy/rows", 404)


@pytest.mark.parametrize("tiles", ["https://a.test/tile.png", "https://a.test; x/{z}/{x}/{y}"])
def test_tiles_need_a_plain_host_and_a_template(tmp_path, tiles):
    with pytest.raises(UsageError, match="write an address such as"):
        load_settings({"home": tmp_path, "tiles": tiles})

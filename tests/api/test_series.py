import struct
import zlib
from datetime import timedelta
from itertools import pairwise

import httpx
import numpy as np
import pytest

from forebay.grids import packed
from forebay.tokens import digest_of
from forebay_api.app import create_app
from forebay_api.viewing.gaps import gaps_among
from forebay_api.viewing.grid_image import png_of
from forebay_writer import blocks
from tests.harness import START, embedded, gauge, minute_of

RULES = "[variables.level]\nmaximum = 50\nsoft_maximum = 20\n"
TOKENS = [
    {"name": name, "sha256": digest_of(name), "privacy": privacy, "access": "read"}
    for name, privacy in (("staff", "Private"), ("guest", "Public"))
]
GRID = "ncols 3\nnrows 2\nxllcorner 100\nyllcorner 200\ncellsize 10\n1 2.5 {}\n4 -9999 6\n"


def getter(forebay, token):
    client = httpx.AsyncClient(
        transport=httpx.ASGITransport(create_app(forebay.runtime)),
        base_url="http://127.0.0.1",
        headers={"Authorization": f"Bearer {token}"},
    )

    async def get(path, status=200, **params):
        reply = await client.get(path, params=params)
        assert reply.status_code == status, reply.text
        return reply.content if path.endswith("/image") else reply.json()

    return get


def shades_of(png):
    width, height = struct.unpack(">II", png[16:24])
    pixels = zlib.decompressobj().decompress(png.partition(b"IDAT")[2])
    return np.frombuffer(pixels, np.uint8).reshape(height, width + 1)[:, 1:]


def by_minute(plot):
    return {minute_of(point["time"]): point for point in plot["points"]}


def gaps_of(plot):
    return [(minute_of(gap["start"]), minute_of(gap["end"])) for gap in plot["gaps"]]


async def test_series_and_grids_are_listed_thinned_and_kept_private(
    tmp_path, db_target, monkeypatch
):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 10)
    monkeypatch.setattr(blocks, "FEWEST_ROWS", 20)
    (home := tmp_path / "home").mkdir()
    (home / "forebay.toml").write_text(RULES)
    async with embedded(home, db_target, tokens=TOKENS) as forebay:
        everyone, public = getter(forebay, "staff"), getter(forebay, "guest")
        await check_series(forebay, everyone, public)
        await check_grids(forebay, everyone, public)
        await check_peaks_follow_changes(forebay, everyone)


async def check_series(forebay, everyone, public):
    levels = {minute: 5 + minute % 3 for minute in range(3000) if not 1000 < minute < 1700}
    levels |= {333: 15, 334: 99, 335: 25, 336: 30, 777: -4, 2500: 21}
    ours = await forebay.ingest("open.csv", gauge(*levels.items()), privacy="Public")
    theirs = await forebay.ingest("secret.csv", gauge((1300, 70), (1301, -9), (4000, 1)))
    await forebay.ingest("other.csv", gauge((0, 1), location="Dam 100%"))

    first = await everyone("/series", limit=1)
    second = await everyone("/series", cursor=first["next"])
    dam, weir = first["items"] + second["items"]
    assert (dam["location"], weir["unit"], minute_of(weir["last_time"])) == ("Dam 100%", "m", 4000)
    assert (await everyone("/series", search="LEV dam %"))["items"] == [dam]
    assert (await everyone("/series", search="_\0"))["items"] == []
    assert (await everyone("/series", job=theirs.id))["items"] == [weir]
    [seen] = (await public("/series"))["items"]
    assert minute_of(seen["last_time"]) == 2999
    await public("/series", 404, job=theirs.id)
    await public(f"/series/{dam['id']}/points", 404)

    points = f"/series/{weir['id']}/points"
    plot = await public(points, slices=10)
    shown, lines = by_minute(plot), {minute: n + 2 for n, minute in enumerate(levels)}
    assert plot["thinned"] and len(shown) < 80
    for minute, point in shown.items():
        traced = (point["value"], point["job_id"], point["line"])
        assert traced == (levels[minute], ours.id, lines[minute])
    qualities = [shown[minute]["quality"] for minute in (334, 336, 777, 2500)]
    assert qualities == ["bad", "doubtful", "good", "doubtful"]
    assert "50" in shown[334]["reason"]
    assert (gaps_of(plot), plot["after"]) == ([(1000, 1700)], None)
    assert {1300, 1301, 4000} <= by_minute(await everyone(points, slices=10)).keys()

    close = await public(points, since="2024-05-01T16:39", until="2024-05-01T23:00+01:00")
    assert (close["thinned"], list(by_minute(close))) == (False, [999, 1000])
    assert (gaps_of(close), minute_of(close["after"]["time"])) == ([(1000, 1700)], 1700)
    assert (await public(points, until="0001-01-01T00:00+05:00"))["points"] == []
    await public(points, 400, since="2025-01-01", until="2024-01-01")


async def check_peaks_follow_changes(forebay, get):
    def table(rows):
        lines = gauge(*rows.items(), location="lock").splitlines()
        qualities = ["quality", *("doubtful" if minute == 222 else "good" for minute in rows)]
        return "".join(
            f"{line},{quality}\n" for line, quality in zip(lines, qualities, strict=True)
        )

    async def standing_out():
        [series] = (await get("/series", search="lock"))["items"]
        shown = by_minute(await get(f"/series/{series['id']}/points", slices=4)).items()
        return {at for at, point in shown if point["value"] != 1 or point["quality"] != "good"}

    levels = dict.fromkeys(range(1998, -1, -2), 1) | {304: 9, 404: 8, 1204: -5}
    original = await forebay.ingest("lock.csv", table(levels))
    assert len(await forebay.db.read("SELECT 1 FROM reading_blocks WHERE lowest = -5")) == 1
    assert await standing_out() == {222, 304, 1204}
    correction = await forebay.ingest("fix.csv", table({304: 1}))
    assert await standing_out() == {222, 404, 1204}
    await forebay.ingest("between.csv", table({1705: 7}))
    assert await standing_out() == {222, 404, 1204, 1705}
    await forebay.undo(correction)
    assert await standing_out() >= {222, 304, 1204, 1705}
    await forebay.undo(original)
    assert await standing_out() == {1705}
    assert not await forebay.db.read("SELECT 1 FROM reading_blocks WHERE lowest = -5")


async def check_grids(forebay, everyone, public):
    ours = await forebay.ingest("a/Rain_20071010231500Z.asc", GRID.format(3), privacy="Public")
    await forebay.ingest("b/Rain_20071010231500Z.asc", GRID.format(9))
    await forebay.ingest("Rain_20071010233000Z.asc", GRID.format(0))
    [series] = (await everyone("/series", kind="grids"))["items"]
    first = await everyone("/grids", series=series["id"], limit=1)
    rest = await everyone("/grids", cursor=first["next"])
    hidden, _ = first["items"] + rest["items"]
    assert (await everyone(f"/grids/{hidden['id']}"))["maximum"] == 9
    [grid] = (await public("/grids"))["items"]
    assert (await everyone("/grids", job=ours.id))["items"] == [grid]
    legend = await public(f"/grids/{grid['id']}")
    assert (legend["minimum"], legend["maximum"], legend["job_id"]) == (1, 6, ours.id)
    image = await public(f"/grids/{grid['id']}/image")
    assert shades_of(image).tolist() == [[1, 77, 103], [153, 0, 255]]
    for path in ("", "/image"):
        await public(f"/grids/{hidden['id']}{path}", 404)


def test_a_thinned_image_keeps_peaks_and_pits_and_leaves_missing_cells_clear():
    cells = np.zeros((100, 201))
    cells[:10, :10], cells[3, 200], cells[55, 55], cells[99, 7] = np.nan, 10, -10, 5
    expected = np.full((10, 21), 128)
    expected[0, 0], expected[0, 20], expected[5, 5], expected[9, 0] = 0, 255, 1, 191
    assert shades_of(png_of(packed(cells), 21)).tolist() == expected.tolist()
    assert not shades_of(png_of(packed(cells * np.nan), 21)).any()


@pytest.mark.parametrize(
    ("minutes", "gaps"),
    [
        ([0, 1, 2, 4, 5], [2]),
        ([*range(30), *range(30, 600, 15)], []),
        ([0, 1, 4, 6, 13, 17, 22, 200], [22]),
    ],
    ids=["one is missing", "the rate changes", "no beat"],
)
def test_a_gap_is_a_silence_that_is_unusual_for_its_time(minutes, gaps):
    steps = list(pairwise(START + timedelta(minutes=minute) for minute in minutes))
    assert [minute_of(start) for start, _ in gaps_among(steps, steps)] == gaps

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.async_api import expect

from forebay.grids import packed
from forebay.platforms.edits import merge_platforms
from forebay_api.viewing.grid_image import png_of

CROSSING = "".join(
    f"240501 0{hour}0000 <b>TERN</b> @C 17 00 00.00 S {longitude} 90.0 10.0 0\n"
    for hour, longitude in enumerate(["179 50 00.00 E", "180 00 00.00 E", "179 50 00.00 W"])
)


class Tiles(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(png_of(packed(np.zeros((2, 2))), 2))


@pytest.fixture
def options():
    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield {"tiles": address + "/{z}/{x}/{y}.png", "tiles_credit": "Our tiles"}
        server.shutdown()


async def test_a_point_on_the_map_and_a_row_of_a_table_lead_to_their_lines(forebay, page):
    await page.goto("/#/tracks")
    await expect(page.get_by_text("No tracks yet")).to_be_visible()
    job = await forebay.ingest("a.rep", CROSSING)
    canvas = page.locator("canvas")
    async with page.expect_response(re.compile(r"/\d+/0/\d+\.png")):
        await page.goto(f"/#/tracks?job={job.id}")
    await expect(page.get_by_text("Our tiles · Coastline: GSHHG")).to_be_visible()
    await page.get_by_label("From (UTC)").fill("2024-05-01T00:30")
    await expect(canvas).to_have_attribute("data-points", "2")
    await canvas.press(",")
    await expect(page.locator(".tracks-tip")).to_contain_text(
        "<b>TERN</b>2024-05-01 02:00:00 UTC17.00000°S 179.83333°W"
    )
    # The view was fitted across the antimeridian, so its middle is the second fix.
    await canvas.click()
    await page.wait_for_url(f"**/jobs/{job.id}?line=2")
    await page.go_back()
    await expect(canvas).to_have_attribute("data-points", "2")
    await page.get_by_role("checkbox").uncheck()
    await expect(canvas).to_have_attribute("data-points", "0")

    text = "name\n" + "".join(f"<i>{number}</i>\n" for number in range(120))
    job = await forebay.ingest("names.csv", text, domain="d")
    await page.goto("/#/tables")
    await page.get_by_role("link", name="d.names").click()
    await page.get_by_role("button", name="Next").click()
    await expect(page.get_by_text("<i>50</i>")).to_be_visible()
    await page.get_by_role("button", name="Last").click()
    await page.get_by_text("<i>119</i>").click()
    await page.wait_for_url(f"**/jobs/{job.id}?line=121")


async def test_the_map_explains_unplaced_contacts_and_numbers_merged_tracks(forebay, page):
    contact = ";SENSOR: 240501 000000 AUK @A NULL 45 2000 SONAR\n"
    job = await forebay.ingest("a.rep", CROSSING + CROSSING.replace("<b>TERN</b>", "AUK") + contact)
    async with forebay.db.transaction() as transaction:
        await merge_platforms(transaction, 1, 2, "test")
    await page.goto(f"/#/tracks?job={job.id}")
    for place in ("(1 of 2)", "(2 of 2)"):
        await expect(page.get_by_label(place)).to_be_checked()
    await expect(page.get_by_text("only if it has a position of its own")).to_be_visible()
    await page.get_by_role("link", name="Show the contacts as rows").click()
    await expect(page.get_by_text("SONAR")).to_be_visible()

import re

from playwright.async_api import expect

from tests.harness import gauge

GRID = "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 {}\n"


async def test_a_plot_zooms_to_a_reading_and_grids_step_through_time(forebay, page):
    levels = ((minute, 9 if minute == 2000 else 1) for minute in range(4001))
    job = await forebay.ingest("weir.csv", gauge(*levels, location="<b>weir</b>"))
    await page.goto("/#/series")
    await expect(page.get_by_role("heading", name="level at <b>weir</b>")).to_be_visible()
    await expect(page.get_by_text("Thinned")).to_be_visible()
    plot = page.locator("canvas.plot[data-points]")
    for _ in range(6):
        await page.get_by_role("button", name="Zoom in").click()
    await plot.press("ArrowLeft")
    await plot.press("ArrowRight")
    await expect(page.get_by_text("63 readings")).to_be_visible()
    await page.reload()
    await expect(plot).to_have_attribute("data-points", "63")
    peak = {"x": (await plot.bounding_box())["width"] / 2, "y": 40}
    await plot.hover(position=peak)
    await expect(page.locator(".plot-tip")).to_contain_text("9 m2024-05-02 09:20:00 UTC")
    await plot.click(position=peak)
    await expect(page).to_have_url(re.compile(rf"#/jobs/{job.id}\?line=2002$"))

    for hour in (10, 11):
        await forebay.ingest(f"Rain_20240501{hour}0000Z.asc", GRID.format(hour))
    await page.goto("/#/grids")
    await expect(page.locator(".grid-legend")).to_contain_text("10")
    await page.get_by_role("button", name="Later").click()
    await expect(page.locator(".grid-legend")).to_contain_text("11")
    await expect(page.get_by_role("link", name="Rain_20240501110000Z.asc")).to_be_visible()

from playwright.async_api import expect

LOG = "Station Weir\nyear;doy;hhmm;<b>level</b>\n2024;122;0000;1.5\n2024;122;0010;1.6\n"


async def test_an_unmatched_file_is_taught_saved_and_retried(forebay, page):
    job = await forebay.ingest("weir 1.log", LOG)
    await page.goto(f"/#/jobs/{job.id}")
    editor, preview = page.get_by_label("Format", exact=True), page.locator(".teach-preview")
    await expect(preview).to_contain_text("Forebay will ask")
    await expect(preview.get_by_role("cell", name="<b>level</b>")).to_have_count(2)
    suggested = await editor.input_value()

    await editor.fill(f"timezon: UTC\n{suggested}")
    await expect(preview).to_contain_text("Line 1 timezon: there is no such key")
    await page.get_by_role("button", name="Save and retry").click()
    await expect(page.get_by_role("alert")).to_contain_text("The format is not saved")

    await editor.fill(f"timezone: '-01:00'\nlocation: weir\n{suggested}")
    await page.get_by_label("Name", exact=True).fill("Weir loggers")
    await expect(preview).to_contain_text("2024-05-01 01:10:00")
    await page.get_by_role("button", name="Save and retry").click()
    await expect(editor).to_have_count(0)

    assert (await forebay.ended(job.id)).importers == ["Weir loggers"]
    assert await forebay.levels() == [(60, 1.5), (70, 1.6)]
    assert (forebay.settings.formats / "Weir loggers.yaml").exists()

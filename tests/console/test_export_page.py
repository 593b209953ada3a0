from playwright.async_api import expect

from tests.harness import gauge


async def test_the_form_gives_a_download_and_its_command(forebay, page):
    await forebay.ingest("a.csv", gauge((0, 1.5), location="O'Neil <b>"))
    await page.goto("/#/export?location=O'Neil <b>&since=soon")
    await page.get_by_role("button", name="Download").click()
    await expect(page.get_by_role("alert")).to_contain_text("write a time")
    await page.get_by_label("From (UTC)").fill("")
    await expect(page.locator("main code")).to_contain_text("--location 'O'\\''Neil <b>'")
    async with page.expect_download() as started:
        await page.get_by_role("button", name="Download").click()
    assert ",O'Neil <b>,level,1.5," in (await (await started.value).path()).read_text()

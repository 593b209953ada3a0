"""The pages for jobs, used as an operator would."""

import pytest
from playwright.async_api import expect

from tests.harness import gauge, track

BARE_TABLE = "time,level\n2024-05-01 00:00,1.5\n2024-05-01 00:10,2.5\n2024-05-01 00:20,2\n"
GRID = "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n"
MARKUP = "<img src=x onerror=alert(1)>"


def files(named):
    return [
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        for name, text in named.items()
    ]


async def upload(page, named):
    async with page.expect_file_chooser() as chooser:
        await page.get_by_role("button", name="Upload files").click()
    await (await chooser.value).set_files(files(named))


async def drop(page, name, text):
    dropping = """([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    await page.evaluate(dropping, [name, text])


async def agree(page, verb):
    await page.get_by_role("button", name=verb).click()
    await page.get_by_role("dialog").get_by_role("button", name=verb).click()


async def has_status(page, status):
    await expect(page.locator(".heading .badge")).to_have_text(status)


async def test_a_file_is_uploaded_answered_plotted_traced_undone_and_retried(forebay, page):
    await page.goto("/")
    await expect(page.get_by_text("No files yet")).to_be_visible()
    await upload(page, {"weir.csv": BARE_TABLE})
    await page.get_by_role("table").get_by_role("link", name="weir.csv").click()

    await has_status(page, "held")
    await expect(page.locator("[name=location]")).to_have_value("weir")
    await page.locator("[name=timezone]").fill("Nowhere/Land")
    await page.get_by_role("button", name="Answer").click()
    await expect(page.get_by_role("alert")).to_contain_text("Nowhere/Land")
    await page.locator("[name=timezone]").fill("-01:00")
    await page.get_by_label("from now on").check()
    await page.get_by_role("button", name="Answer").click()
    await has_status(page, "committed")
    assert await forebay.levels() == [(60, 1.5), (70, 2.5), (80, 2)]
    remembered = await forebay.db.read("SELECT key FROM folder_answers WHERE folder = 'inbox'")
    assert {row["key"] for row in remembered} == {"location", "timezone"}

    await page.get_by_role("link", name="Show series").click()
    plot = page.locator("canvas.plot[data-points='3']")
    await plot.click(position={"x": 70, "y": 100})
    chosen = page.locator(".source-line[aria-current]")
    await expect(chosen.locator("code")).to_have_text("2024-05-01 00:00,1.5")
    await expect(chosen).to_be_in_viewport()

    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download original").click()
    assert (await (await download.value).path()).read_text() == BARE_TABLE

    await agree(page, "Undo")
    await has_status(page, "undone")
    assert await forebay.levels() == []
    await agree(page, "Retry")
    await has_status(page, "committed")
    assert len(await forebay.levels()) == 3


@pytest.mark.parametrize("options", [{"max_file_bytes": 50_000}])
async def test_bad_files_are_found_and_read_and_their_markup_stays_text(forebay, page):
    await forebay.ingest("good.csv", gauge((0, 1)))
    name = f"{MARKUP}.rep"
    fixes = [(minute, "<b>deep</b>" if minute in (1, 249) else 5) for minute in range(260)]
    await page.goto("/")
    await page.get_by_role("link", name="good.csv").focus()
    await drop(page, name, track(*fixes))
    await expect(page.locator("tbody tr").first).to_contain_text("rejected")
    await expect(page.get_by_role("link", name="good.csv")).to_be_focused()
    await upload(page, {"big.csv": "x" * 50_001, "rain.asc": GRID, "rain.prj": "EPSG:4326"})
    await expect(page.get_by_role("alert")).to_contain_text("big.csv was not uploaded")
    assert (await forebay.jobs())[-1].companions == ["rain.prj"]

    search = page.get_by_label("Search")
    await search.fill("onerror")
    await expect(page.locator("tbody tr")).to_have_count(1)
    await expect(search).to_be_focused()
    await page.reload()
    await expect(search).to_have_value("onerror")
    await agree(page, "Retry")
    await expect(page.get_by_text("Retrying 1 job.")).to_be_visible()
    await page.get_by_role("table").get_by_role("link").click()

    await expect(page.get_by_role("heading", level=1)).to_have_text(name)
    wrong = page.locator(".source-line.wrong")
    await expect(wrong).to_have_attribute("data-line", "2")
    await expect(wrong.locator("mark.wrong")).to_have_text("<b>deep</b>")
    await expect(wrong.locator(".error")).to_contain_text("'<b>deep</b>' is not a number")
    await page.get_by_role("link", name="Line 250").click()
    await expect(wrong).to_have_attribute("data-line", "250")
    await expect(wrong).to_be_in_viewport()
    assert page.url.endswith("?line=250")
    await expect(page.locator("main img, main b")).to_have_count(0)

    await page.set_viewport_size({"width": 390, "height": 800})
    assert await page.evaluate("document.documentElement.scrollWidth") <= 390
    await page.get_by_role("link", name="Feeds", exact=True).click()
    await expect(page.locator(".feeds")).to_contain_text("inbox")
    await expect(page.locator("main img")).to_have_count(0)

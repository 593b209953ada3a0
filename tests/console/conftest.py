"""A running Forebay, and a page of headless Chromium that shows its console."""

import contextlib
import os
import shutil
import socket

import pytest
from playwright.async_api import async_playwright, expect

from forebay_api.server import run_api
from forebay_cli import assembly
from tests.harness import embedded, in_background

FLAGS = ["--disable-gpu", "--disable-quic"]
PATIENCE_MS = 30_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path and os.environ.get("CI") == "true":
        pytest.fail("CI must not skip these tests: chromium is not on PATH.", pytrace=False)
    return path or pytest.skip("chromium is not on PATH.")


@pytest.fixture
def options():
    """Forebay's settings. Parametrize or override this for others."""
    return {}


@contextlib.asynccontextmanager
async def served(home, **options):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with (
            embedded(home, **options) as forebay,
            assembly.running(run_api(forebay.runtime, listener)),
        ):
            forebay.address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            yield forebay


@pytest.fixture
async def forebay(chromium, tmp_path, options):
    async with in_background(served(tmp_path / "home", **options)) as running:
        yield running


def faults_of(page, address, tiles):
    """A list that fills with what no page should do. The API may refuse, but not break."""
    faults = []
    allowed = tuple(filter(None, [f"{address}/", (tiles or "").partition("{")[0]]))

    def on_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith(allowed):
            faults.append(f"Asked another host: {request.url}")

    def on_response(reply):
        if reply.status >= (400 if reply.url.startswith(f"{address}/console/") else 500):
            faults.append(f"{reply.status}: {reply.url}")

    page.on("console", on_message)
    page.on("pageerror", lambda error: faults.append(error.stack or error.message))
    page.on("request", on_request)
    page.on("response", on_response)
    return faults


@pytest.fixture
async def page(chromium, forebay):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        size = {"width": 1400, "height": 900}
        opened = await browser.new_page(base_url=forebay.address, viewport=size)
        opened.set_default_timeout(PATIENCE_MS)
        faults = faults_of(opened, forebay.address, forebay.settings.tiles)
        yield opened
        await browser.close()
    assert faults == []

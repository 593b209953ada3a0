"""Signing in, and how the console's files are served."""

import pytest
from playwright.async_api import expect

from forebay.tokens import digest_of
from tests.console.test_jobs import BARE_TABLE

TOKENS = [
    {"name": name, "sha256": digest_of(name), "access": access, "privacy": "all"}
    for name, access in {"guest": "read", "operator": "write"}.items()
]


async def sign_in(page, token):
    await page.get_by_label("Token").fill(token)
    await page.keyboard.press("Enter")


@pytest.mark.parametrize("options", [{"tokens": TOKENS}])
async def test_a_token_signs_in_and_only_one_that_may_write_gets_the_controls(forebay, page):
    held = await forebay.ingest("weir.csv", BARE_TABLE)
    reply = await page.goto(f"/#/jobs/{held.id}")
    policy = reply.headers["content-security-policy"]
    assert policy.startswith("default-src 'none';")
    assert "unsafe" not in policy and "http" not in policy

    await sign_in(page, "wrong")
    await expect(page.get_by_role("alert")).to_be_visible()
    await sign_in(page, "guest")
    await expect(page.get_by_role("heading", name="Questions")).to_be_visible()
    for control in ("Answer", "Retry"):
        await expect(page.get_by_role("button", name=control)).to_have_count(0)

    await page.get_by_role("button", name="Sign out").click()
    await sign_in(page, "operator")
    await expect(page.get_by_role("button", name="Answer")).to_be_visible()

    await page.context.clear_cookies()
    await page.get_by_role("link", name="Feeds").click()
    await expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

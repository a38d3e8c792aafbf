import re

import pytest
from browsing import CHROMIUM
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def tab(browser):
    """Opens an address. Afterwards, no script may have failed, and nothing may have been asked of another host."""
    context, errors, asked = browser.new_context(viewport={"width": 1366, "height": 768}), [], []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("request", lambda request: asked.append(request.url))

    def opened(address):
        page = context.new_page()
        page.goto(address)
        expect(page.locator("#reviewed")).to_contain_text("reviewed")
        return page

    yield opened
    context.close()
    assert not errors
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:|file:", url) for url in asked)

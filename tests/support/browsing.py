"""Works the review page in Chromium."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect
from reels import FIRST, HEIGHT, WIDTH

CHROMIUM = shutil.which("chromium")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=60_000)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def shows(page, index):
    expect(page.locator("#viewer")).to_have_attribute("data-frame", str(FIRST + index))


def go(page, index):
    page.keyboard.press("f")
    page.keyboard.type(f"{FIRST + index}\n")
    shows(page, index)


def on_screen(page, row, column):
    """Of a pixel's centre, in the fitted view."""
    box = page.locator("#viewer").bounding_box()
    zoom = min((box["width"] - 16) / WIDTH, (box["height"] - 16) / HEIGHT)
    across, down = (column + 0.5 - WIDTH / 2) * zoom, (row + 0.5 - HEIGHT / 2) * zoom
    return box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2 + down


def drag(page, start, *through):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    for point in through:
        page.mouse.move(*on_screen(page, *point), steps=3)
    page.mouse.up()


def sees(page, row, column, colour):
    """Waits until the viewer shows this pixel in exactly this colour."""
    script = """([x, y]) => {
        const canvas = document.getElementById("viewer"), box = canvas.getBoundingClientRect();
        return [...canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data.slice(0, 3)];
    }"""
    for _ in range(300):
        if (seen := page.evaluate(script, on_screen(page, row, column))) == np.rint(255 * colour).tolist():
            return
        page.wait_for_timeout(50)
    assert seen == np.rint(255 * colour).tolist()


def write(page):
    page.keyboard.press("Control+s")
    expect(page.locator("#notice")).to_contain_text("Wrote")
    expect(page.locator("#apply")).to_have_text("Output is up to date")


def looked_at(page):
    """Waits until every crop is shown, and for as long as a glance takes."""
    expect(page.locator(".crop:not([style])")).to_have_count(0)
    page.wait_for_timeout(220)


def says(page, words):
    expect(page.locator("#notice")).to_contain_text(words)

"""The real page, in Chromium, against a real `wetgate review`."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from reels import FIRST, HEIGHT, WIDTH, clean_clip, contents, dirty_clip, read_dpx_reel, speck_at, write_dpx_reel
from reviewed import BOTH, DIRT, SCRATCH_COLUMN, restored, scratched, served, snowy
from scenes import filmed, scenery, speck

import wetgate

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=60_000)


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


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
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


def test_viewer_shows_the_exact_pixels_and_moves_by_the_reels_own_numbers(tmp_path, tab):
    scan = write_dpx_reel(tmp_path / "scan", dirty_clip(7), [FIRST + index for index in (0, 1, 2, 3, 4, 10, 11)])
    wetgate.restore(scan, tmp_path / "clean", **DIRT)
    before, after = (read_dpx_reel(each)[2][speck_at(2)] for each in (scan, tmp_path / "clean"))
    with served(tmp_path / "clean") as (address, _):
        page = tab(address)
        go(page, 2)
        sees(page, *speck_at(2), after)
        press(page, "b")
        sees(page, *speck_at(2), before)
        press(page, "e", "e")
        sees(page, *speck_at(2), before * 2 ** (1 / 2.2))
        press(page, "d")
        sees(page, 90, 5, np.zeros(3))
        press(page, "d", "ArrowRight", "ArrowRight", "ArrowRight")
        shows(page, 10)
        press(page, "Home", "l", "Space")
        shows(page, 11)
        expect(page.locator("#play")).to_have_text("Play")
        press(page, "?")
        expect(page.locator("#keys")).to_contain_text("Trace a scratch")


def test_rejecting_from_the_keyboard_survives_a_kill_and_reaches_the_disk(tmp_path, tab):
    scan, session = restored(tmp_path)
    expected, source = contents(session.record.out), contents(scan)
    with served(session.record.out) as (address, server):
        page, other = tab(address), tab(address)
        page.select_option("[name=order]", "frame")
        expect(page.locator("#chosen")).to_contain_text(f"frame {FIRST}")
        press(page, "a", "r", "r", "r", "Control+z", "Control+z", "Control+Shift+z")
        for each in (page, other):
            expect(each.locator("#apply")).to_have_text("Apply to 2 frames")
            expect(each.locator(".card[data-verdict=reject]")).to_have_count(2)
        server.kill()
        expect(page.locator("#notice")).to_contain_text("is not running")
    with served(session.record.out) as (address, _):
        page = tab(address)
        expect(page.locator("#reviewed")).to_contain_text("3 of")
        write(page)
    expected.update({name: source[name] for name in ("reel.0086401.dpx", "reel.0086402.dpx")})
    assert contents(session.record.out) == expected


def test_rejecting_everything_gives_back_the_source_exactly(tmp_path, tab):
    scan, session = restored(tmp_path, scratched(dirty_clip(7)), **BOTH)
    assert contents(session.record.out) != contents(scan)
    with served(session.record.out) as (address, _):
        page = tab(address)
        page.get_by_role("button", name="All matching").click()
        page.get_by_role("button", name="Reject all").click()
        expect(page.locator(".card")).to_have_count(0)
        write(page)
    assert contents(session.record.out) == contents(scan)


def test_damage_is_painted_out_before_anything_is_written(tmp_path, tab):
    scan, session = restored(tmp_path, scratched(dirty_clip(6)), **DIRT, strength=0, detect_only=True)
    with served(session.record.out) as (address, _):
        page = tab(address)
        expect(page.locator("#apply")).to_have_text("Write the output")
        for index, tool, start, end in [
            (1, "c", speck_at(1), speck_at(1)),
            (2, "v", speck_at(2), speck_at(2)),
            (3, "c", (80, 22), (76, 30)),
            (4, "t", (0, SCRATCH_COLUMN - 2), (HEIGHT - 1, SCRATCH_COLUMN + 1)),
        ]:
            go(page, index)
            press(page, tool)
            drag(page, start, end)
            press(page, *(["p"] if tool == "v" else []))
            expect(page.locator("#about")).to_contain_text("1 repair")
        press(page, "i", "o", "k")
        drag(page, (0, 40), (40, 90))
        expect(page.locator("#notice")).to_contain_text(f"Kept out on frame {FIRST + 4}")
        assert not session.record.out.exists()
        write(page)
        result, source = read_dpx_reel(session.record.out), read_dpx_reel(scan)
        sees(page, 70, SCRATCH_COLUMN, result[4, 70, SCRATCH_COLUMN])
    error = np.abs(result - clean_clip(6)).mean(3)
    assert [error[index][speck_at(index)] < 0.2 for index in range(6)] == [False, True, True, True, False, False]
    assert error[4, 42:, SCRATCH_COLUMN].mean() < 0.05 and (result[4, 1:40] == source[4, 1:40]).all()


def test_teaching_asks_for_enough_decisions_and_then_disputes_the_false_alarms(tmp_path, tab):
    _, session = restored(tmp_path, snowy(12))
    with served(session.record.out) as (address, _):
        page = tab(address)
        press(page, "a", "Shift+T")
        expect(page.locator("#notice")).to_contain_text("too few")
        press(page, "Control+z")
        expect(page.locator("#notice")).to_contain_text("Undid")
        for _ in range(4):  # the operator knows that only dark specks are dirt
            cards = page.evaluate("import('./queue.js').then(({queue}) => queue.cards.map((c) => [c.frame, c.place]))")
            bright = [session.source_cache.found(frame)[place].features["bright"] for frame, place in cards]
            for order, at in enumerate(np.flatnonzero(bright).tolist()):
                page.locator(".card").nth(at).click(modifiers=["Control"] * (order > 0))
            expect(page.locator(".crop:not([style])")).to_have_count(0)
            left = page.locator("#count").text_content()
            press(page, *["r"] * any(bright), *["Enter"] * (not all(bright)))
            expect(page.locator("#count")).not_to_have_text(left)
        page.get_by_role("button", name="Teach").click()
        expect(page.locator("#effects")).to_contain_text("cross-validated")
        page.get_by_role("button", name="Show where it disagrees").click()
        expect(page.locator("[name=show]")).to_have_value("disputed")
        expect(page.locator(".card:not(.disputed), .card:not([data-verdict=''])")).to_have_count(0)
        first = page.evaluate("import('./queue.js').then(({queue}) => queue.cards.map((c) => [c.frame, c.place]))")
    assert np.mean([session.source_cache.found(frame)[place].features["bright"] for frame, place in first]) > 0.75


def test_file_names_stay_text(tmp_path, tab):
    name = "<img src=x onerror=alert(1)>"
    scan = write_dpx_reel(tmp_path / "scan", dirty_clip(3), name=name + ".{}.dpx")
    wetgate.restore(scan, tmp_path / name, **DIRT)
    with served(tmp_path / name) as (address, _):
        page = tab(address)
        expect(page.locator("#name")).to_have_text(name)
        expect(page.locator("#about")).to_contain_text(f"{name}.864")
    page.goto(wetgate.report(tmp_path / name)[0].as_uri())
    expect(page.locator("h1")).to_have_text(name)
    assert page.evaluate("document.images.length > 0 && [...document.images].every((each) => each.naturalWidth)")


def test_a_long_queue_opens_without_its_sure_dust(tmp_path, tab):
    film, rng = filmed(scenery(6, pan=2, shape=(480, 640))), np.random.default_rng(0)
    for frame in film:
        for seed, (y, x) in enumerate(rng.integers((460, 620), size=(260, 2)).tolist()):
            speck(frame[y : y + 20, x : x + 20], 10, 10, radius=2, tone=(0.03, 0.98)[seed % 2], seed=seed)
    _, session = restored(tmp_path, film)
    index = session.index
    doubtful = np.count_nonzero(~index.applied | (index.confidence < 0.95) | (index.pixels >= 400))
    assert doubtful < len(index.heads) / 2
    with served(tmp_path / "clean") as (address, _):
        page = tab(address)
        expect(page.locator("#count")).to_contain_text(f"of {doubtful}")
        page.select_option("[name=show]", "undecided")
        expect(page.locator("#count")).to_contain_text(f"of {len(index.heads):,}")

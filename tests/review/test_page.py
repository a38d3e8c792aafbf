"""The real page, in Chromium, against a real `wetgate review`."""

import numpy as np
from browsing import drag, go, looked_at, needs_chromium, press, sees, shows, write
from playwright.sync_api import expect
from reels import FIRST, HEIGHT, clean_clip, contents, dirty_clip, read_dpx_reel, speck_at, write_dpx_reel
from reviewed import BOTH, DIRT, SCRATCH_COLUMN, restored, scratched, served, snowy
from scenes import filmed, scenery, speck

import wetgate

pytestmark = needs_chromium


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
        looked_at(page)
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
        looked_at(page)
        press(page, "a", "Shift+T")
        expect(page.locator("#notice")).to_contain_text("too few")
        press(page, "Control+z")
        expect(page.locator("#notice")).to_contain_text("Undid")
        for _ in range(4):  # the operator knows that only dark specks are dirt
            cards = page.evaluate("import('./queue.js').then(({queue}) => queue.cards.map((c) => [c.frame, c.place]))")
            bright = [session.source_cache.found(frame)[place].features["bright"] for frame, place in cards]
            for order, at in enumerate(np.flatnonzero(bright).tolist()):
                page.locator(".card").nth(at).click(modifiers=["Control"] * (order > 0))
            looked_at(page)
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

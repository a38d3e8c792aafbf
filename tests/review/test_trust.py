"""On the page, nothing is decided unseen, what it says is so, and a shot can be tuned. One server does for all."""

import re
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import pytest
from browsing import drag, go, looked_at, needs_chromium, on_screen, press, says, sees, shows, write
from playwright.sync_api import expect
from reels import FIRST, HEIGHT, contents, read_dpx_reel, speck_at
from reviewed import BOTH, SCRATCH_COLUMN, on, restored, scratched, served, speck_row, two_shots

from wetgate.record.decisions import Act
from wetgate.review.session import ReviewSession

pytestmark = needs_chromium
NEAR_MISS = 6  # the frame whose speck is left
SLOW_TO_APPLY = """
import time, wetgate.__main__, wetgate.review.applying
wetgate.review.applying.applying = lambda repairs: time.sleep(0.3) or []
wetgate.__main__.main()
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Shots of frames 0-6 and 7-13. A scratch runs through 0-3, and is repaired on two of them."""
    clip = two_shots(7)
    clip[:4] = scratched(clip[:4])
    ranges = [{"frames": str(on(2, 3)), "scratch_strength": 0}, {"frames": str(on(NEAR_MISS)), "strength": 0}]
    scan, session = restored(tmp_path_factory.mktemp("trust"), clip, **BOTH, range=ranges)
    with served(session.record.out) as (address, _):
        yield address, scan, session.record


@pytest.fixture
def session(server):
    decisions = server[2].decisions
    decisions.discard([each.id for each in decisions.standing()])
    return ReviewSession(server[2].out)


@pytest.fixture
def page(server, session, tab):
    opened = tab(server[0])
    choose(opened, order="frame")
    return opened


def choose(page, **filters):
    for name, value in filters.items():
        with page.expect_response(re.compile("api/queue")):
            page.select_option(f"[name={name}]", value)
    looked_at(page)


def acts(session):
    return [each.act for each in session.record.decisions.standing()]


def test_only_what_is_shown_can_be_decided(page, session):
    go(page, 8)
    choose(page, where="frame")
    press(page, "ArrowRight", "ArrowRight", "r")
    shows(page, 10)
    choose(page, where="shot")
    press(page, "Control+a", "Home", "r", "/", "r", "a", "p", "s")
    expect(page.locator("[name=show]")).to_be_focused()
    expect(page.locator("[name=show]")).not_to_have_value("undecided")
    assert not acts(session)


def test_keys_that_come_before_their_cards_or_frame_are_refused(page, session):
    count = page.locator(".card").count()
    press(page, *["a"] * (count - 1))
    expect(page.locator(".card[data-verdict=accept]")).to_have_count(count - 1)
    page.route("**/blink/**", lambda route: route.abort())
    press(page, "r", "r")
    says(page, "not been shown")
    expect(page.locator(".card[data-verdict=accept]")).to_have_count(0)
    page.wait_for_timeout(220)
    press(page, "Control+a", "a", "Control+z")
    says(page, "Undid “reject”")
    expect(page.locator(".card[aria-selected=true][data-verdict='']")).to_have_count(1)
    assert acts(session) == [Act.ACCEPT] * (count - 1)
    page.unroute("**/blink/**")
    go(page, 12)
    looked_at(page)  # the crops that failed are fetched again
    press(page, "s", "s")
    says(page, "not been shown")
    assert session.decision_state().signed_off == {FIRST + 12}
    go(page, 12)
    page.get_by_role("button", name="Withdraw sign-off").click(delay=220)
    says(page, "no longer signed off")
    assert not session.decision_state().signed_off and not session.decision_state().verdicts(speck_row(session, 12))


def test_another_tabs_decision_is_left_alone_and_no_card_is_skipped(page, session):
    page.route("**/api/state*", lambda route: None)  # so that it has not heard
    heads, count = session.index.heads, page.locator(".card").count()
    session.decide(Act.REJECT, heads[1:2])
    press(page, "Enter")
    says(page, "another tab")
    expect(page.locator("#count")).to_contain_text(f"of {len(heads) - count}")
    assert session.decision_state().verdict[heads].tolist() == [1, 2] + [1] * (count - 2) + [0] * (len(heads) - count)
    page.unroute_all(behavior="ignoreErrors")


def test_marks_are_saved_only_where_they_repair(page, session):
    go(page, NEAR_MISS)
    press(page, "c")
    page.mouse.dblclick(*on_screen(page, *speck_at(NEAR_MISS)))
    expect(page.locator("#chosen")).to_contain_text("By hand")
    press(page, "v")
    page.mouse.click(*on_screen(page, *speck_at(NEAR_MISS)))
    press(page, "r", "k")
    drag(page, (55, 40), (95, 90))
    says(page, "Kept out")
    press(page, "v")
    page.mouse.click(*on_screen(page, *speck_at(NEAR_MISS)))
    press(page, "p")
    says(page, "not promoted")
    press(page, "c")
    drag(page, (80, 50), (84, 56))
    says(page, "not saved")
    assert acts(session) == [Act.CLICK, Act.ERASE, Act.KEEP_OUT]
    go(page, 2)
    press(page, "i", "t")
    expect(page.locator("#hint")).to_contain_text(f"frames {FIRST + 2}\N{EN DASH}{FIRST + 6}")
    drag(page, (0, SCRATCH_COLUMN), (HEIGHT - 1, SCRATCH_COLUMN))
    says(page, f"left alone: {FIRST + 4}\N{EN DASH}{FIRST + 6}")


def test_page_says_what_is_so_and_keeps_its_place(page, session):
    expect(page.locator(".card .what", has_text="Scratch")).to_have_text("Scratch 2 of 4")
    expect(page.locator(".card").first).to_have_class(re.compile("first"))
    go(page, NEAR_MISS)
    choose(page, where="frame", kind="found=near misses", show="all")
    expect(page.locator(".card.near.last .what")).to_have_text("Dirt, left")
    press(page, "p")
    expect(page.locator(".card:not(.near) .what")).to_have_text("Dirt")
    expect(page.locator("#chosen")).not_to_contain_text("left alone")
    page.route("**/api/teach", lambda route: route.fulfill(json={"effects": ["no model did better"], "model": None}))
    press(page, "Shift+T")
    expect(page.locator("#taught")).to_have_text(
        re.compile(r"^Nothing was learnt\s+No model did better.\s+Close$", re.I), use_inner_text=True
    )
    min(session.record.out.iterdir()).rename(session.record.out / "stray.txt")
    page.reload()
    shows(page, NEAR_MISS)
    expect(page.locator("[name=where]")).to_have_value("frame")
    expect(page.locator("#apply")).to_have_text("Write 1 missing frame, and apply")
    (session.record.out / "stray.txt").unlink()
    write(page)
    page.get_by_role("button", name="Export").click()
    page.get_by_label("Operator").fill("Night shift")
    with page.expect_download() as download:
        page.get_by_role("button", name="Report", exact=True).click()
    assert (
        download.value.suggested_filename == "clean.report.html" and "Night shift" in download.value.path().read_text()
    )


def test_shot_is_split_locked_previewed_and_kept(page, server, session):
    out, source = session.record.out, read_dpx_reel(server[1])
    go(page, 11)
    press(page, "Shift+S")
    for name, count in (("Split here", 3), ("Join to previous", 2), ("Split here", 3)):
        page.get_by_role("button", name=name).click()
        expect(page.locator("#shots-list button")).to_have_count(count)
    page.get_by_role("button", name="Lock", exact=True).click()
    sees(page, *speck_at(11), source[11][speck_at(11)])
    page.get_by_role("button", name="Unlock").click()
    expect(page.locator("#about")).to_contain_text("1 repair")
    before = contents(out)
    page.locator("#strengths [name=dirt]").fill("0")
    sees(page, *speck_at(11), source[11][speck_at(11)])
    assert contents(out) == before
    with page.expect_navigation():
        page.get_by_role("button", name="Keep", exact=True).click()
    expect(page.locator("#shots-list [aria-current=true]")).to_contain_text("irt-strength 0")
    after = contents(out)
    assert [before[name] != after[name] for name in sorted(before)] == [False] * 11 + [True] * 3
    assert np.array_equal(read_dpx_reel(out)[11:], source[11:])
    assert page.request.post(f"{server[0]}api/undo", headers={"Edition": session.edition}).status == 400


def test_attention_then_ctrl_c_during_apply_then_a_restart(tmp_path, tab):
    _, session = restored(tmp_path, two_shots(4)[:6], detect_only=True, only="dirt")
    with served(session.record.out, program=[sys.executable, "-c", SLOW_TO_APPLY], stderr=subprocess.PIPE) as (
        address,
        process,
    ):
        page = tab(address)
        expect(page.locator("#attention-count")).to_have_text("1")
        press(page, "j")
        shows(page, 4)
        expect(page.locator("#attention-list")).to_contain_text("No dirt could be sought")
        with page.expect_response(re.compile("api/apply")):
            press(page, "Control+s")
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0 and "Traceback" not in process.stderr.read()
    with served(session.record.out, "--port", urlsplit(address).port):
        says(page, "has been started again")

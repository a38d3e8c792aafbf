"""Rebuilding, revealing and gate dirt, by hand and by promotion, on film that ran either way."""

import shutil

import cv2
import numpy as np
import pytest
from browsing import drag, go, needs_chromium, on_screen, press, says, write
from playwright.sync_api import expect
from reels import FIRST, HEIGHT, WIDTH, clean_clip, read_dpx_reel, wetgate_says, write_dpx_reel
from reviewed import apply, assert_undoes_exactly, on, restored, served
from scenes import error_left, filmed, lay, scenery, scratch, speck, stroke, visible

import wetgate
from wetgate.findings.speck import Speck
from wetgate.image.box import Box
from wetgate.kinds import Kind
from wetgate.record.decision_state import DecisionState
from wetgate.record.decisions import Act
from wetgate.review.marking import save_mark
from wetgate.review.session import ReviewSession

HAIR, SPOT, SCRATCH_ROW, RUINED = [(20, 95), (22, 80), (28, 66)], (100, 76), 12, 7
TEXTURE = 0.25  # of the damage's energy: no frame of a locked-off shot shows the rough picture that the dirt hid
BY_HAIR, AT_SPOT, BY_SCRATCH = np.s_[58:, 8:42], np.s_[74:79, 98:103], np.s_[SCRATCH_ROW - 4 : SCRATCH_ROW + 5]
BLOTCH = Box(36, 58, 52, 78)
LASSO = [(54, 32), (82, 32), (82, 56), (54, 56)]
PIXELS = np.indices((HEIGHT, WIDTH))
SWEPT = cv2.polylines(np.zeros((HEIGHT, WIDTH), np.uint8), [np.array(HAIR)], False, 1, 6) > 0
CLEAN = np.concatenate([clean_clip(5), clean_clip(5, seed=1), clean_clip(3, seed=2)])


def damaged():
    """Three locked-off shots, of frames 0-4, 5-9 and 10-12. A trembling hair is on the first two, and a spot and a
    sideways scratch on the first. Frames 2 and 3 have a blotch, and one is ruined."""
    film = CLEAN.copy()
    for frame, sway in zip(film[:10], np.random.default_rng(0).uniform(-2, 2, 10), strict=True):
        stroke(frame, np.array(HAIR) + sway * np.array([(0, 0), (0.5, 0), (1, 0)]), 1, 0.05)
    for frame in film[:5]:
        lay(frame, cv2.circle(np.zeros((HEIGHT, WIDTH)), SPOT, 1, 1, -1), 0)
        scratch(frame.swapaxes(0, 1), SCRATCH_ROW, tone=1, opacity=0.6)
    film[2:4, *BLOTCH.slices] = np.array([0.9, 0.3])[:, None, None, None]
    film[RUINED] = 0.95 + np.random.default_rng(0).normal(0, 0.01, film[RUINED].shape)
    return film


DAMAGED = damaged()


def left(result, frames, where=np.s_[:]):
    return max(error_left(*(each[index][where] for each in (result, DAMAGED, CLEAN))) for index in frames)


def applied(session):
    apply(session)
    return read_dpx_reel(session.record.out)


@pytest.fixture(scope="module")
def unrepaired(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    options = {"only": "scratches", "scratch_detector": "orientation", "strength": 0, "transport": "horizontal"}
    assert restored(folder, DAMAGED, **options)[1].queue  # so that the index is written before the folder is copied
    return folder


@pytest.fixture
def session(unrepaired, tmp_path):
    return ReviewSession(shutil.copytree(unrepaired, tmp_path / "copy") / "clean")


def mark(session, act, index, points=(), frames=None, **how):
    return save_mark(session, act, FIRST + index, frames or on(index), points, 3, **how)


def test_a_frame_lends_itself_as_it_was_mended_and_its_borrower_follows_an_undoing(session):
    first = mark(session, Act.REVEAL, 2, LASSO, shape="lasso", offset=-1)
    mark(session, Act.REBUILD, 3, LASSO, shape="lasso")
    result = applied(session)
    assert left(result, (2, 3), BLOTCH.slices) < 0.01
    outside = np.ones(result.shape, bool)
    outside[2:4, 32:57, 54:83] = False
    assert (result == read_dpx_reel(session.source_cache.source))[outside].all()
    assert_undoes_exactly(session.record.out, session.source_cache.source)
    session.erase(first.id)
    assert session.unapplied() == 2


def test_a_ruined_frame_is_rebuilt_across_its_cuts_but_no_other_cut_is_crossed(session):
    assert session.decision_state().shot_of(FIRST + RUINED) == on(RUINED)
    mark(session, Act.REBUILD, RUINED, shape="frame")
    assert left(applied(session), [RUINED], np.s_[:, 45:]) < 0.01
    with pytest.raises(wetgate.BadInput, match="no such frame after"):
        mark(session, Act.REVEAL, 4, LASSO, shape="lasso", offset=1)
    session.cut(FIRST + 4, starts=True)
    with pytest.raises(wetgate.BadInput, match="a shot of its own"):
        mark(session, Act.REBUILD, 4, shape="frame")


def test_the_whole_frame_keeps_no_rim_of_a_blotch_between_neighbours_that_flicker(tmp_path):
    clean = CLEAN[:3] + np.float32([-0.04, 0, 0.04])[:, None, None, None]
    film = clean.copy()
    lay(film[1], np.hypot(PIXELS[0] - 44, PIXELS[1] - 68) < 9, 0.98)
    _, session = restored(tmp_path, film, only="scratches", strength=0, detect_only=True)
    mark(session, Act.REBUILD, 1, shape="frame")
    frame = session.mended(FIRST + 1)
    assert visible(frame.values(frame.box), clean[1]) < 10


def test_gate_dirt_goes_on_every_frame_that_has_it_unless_that_is_signed_off(session, monkeypatch):
    session.sign_off(FIRST + 9)
    mark(session, Act.GATE, 1, HAIR, on(0, 12))
    with monkeypatch.context() as patch:
        asked, on_frame = [], DecisionState.on
        patch.setattr(DecisionState, "on", lambda self, number: asked.append(number) or on_frame(self, number))
        assert session.unapplied() == 12 and len(asked) == 2  # once for each run of frames
    result = applied(session)
    assert left(result, (0, 1, 2, 3, 4, 5, 6, 8), BY_HAIR) < TEXTURE
    assert (result[9:] == read_dpx_reel(session.source_cache.source)[9:]).all()


@pytest.mark.parametrize("pan", [0, 3])
def test_a_click_or_a_brush_on_dirt_that_stays_in_the_gate_removes_it(tmp_path, pan):
    clean = filmed(scenery(5, pan=pan, shape=(HEIGHT, 320)), weave=0.4)
    film = clean.copy()
    for frame in film:
        speck(frame, 100, 50, radius=3)
    _, session = restored(tmp_path, film, only="scratches", strength=0, detect_only=True)
    save_mark(session, Act.CLICK, FIRST + 1, on(1), [(102, 49)], 1)
    save_mark(session, Act.BRUSH, FIRST + 2, on(2), [(99, 50), (101, 50)], 6)
    for index in (1, 2):
        frame = session.mended(FIRST + index)
        assert error_left(frame.values(frame.box), film[index], clean[index]) < 0.05


def test_sideways_scratch_is_promoted_and_pictured_along_its_length(session):
    (head,) = (row for row in session.index.heads if session.index.box(row).shape[1] > WIDTH / 2)
    session.decide(Act.PROMOTE, np.array([head]))
    assert left(applied(session), range(5), BY_SCRATCH) < 0.2
    repair = session.repairs(FIRST).repairs[0]
    assert session.source_cache.crop_around(repair).holds(SCRATCH_ROW, WIDTH // 2)


def found(matte, frames, confidence=0.3):
    """A detector that finds just this, whatever the networks were taught."""
    box = Box.around(*np.nonzero(matte))
    return lambda window: [Speck(box, matte[box.slices], False, confidence)] * (window.frame.number - FIRST in frames)


def test_large_and_gate_near_misses_are_promoted(tmp_path, monkeypatch):
    monkeypatch.setattr("wetgate.large.detector.detect", found(BLOTCH.grown(2).holds(*PIXELS), [2]))
    monkeypatch.setattr("wetgate.gate.detector.DETECTOR", found(SWEPT, [0, 1, 2]))
    monkeypatch.setattr("wetgate.dirt.detector.detect", lambda window: [])
    _, session = restored(tmp_path, DAMAGED[[0, 1, 2, 4]], scratch_strength=0)
    session.decide(Act.PROMOTE, np.flatnonzero(~session.index.of_kind(Kind.SCRATCH)))
    result = applied(session)
    assert left(result, [2], BLOTCH.slices) < 0.01 and left(result, range(3), BY_HAIR) < TEXTURE


@pytest.mark.parametrize("radius", [3, 6])  # the larger is too thick to pass for gate dirt
def test_gate_dirt_and_paint_on_it_are_made_anew_when_what_lay_under_them_is_rejected(tmp_path, monkeypatch, radius):
    monkeypatch.setattr("wetgate.large.detector.detect", found(PIXELS[0] >= 60, [1], 0.9))
    monkeypatch.setattr("wetgate.gate.detector.DETECTOR", found(SWEPT, [1], 0.9))
    monkeypatch.setattr("wetgate.dirt.detector.detect", lambda window: [])
    cv2.imwrite(str(tmp_path / "mask.png"), cv2.circle(np.zeros((HEIGHT, WIDTH), np.uint8), SPOT, radius, 255, -1))
    scan = write_dpx_reel(tmp_path / "scan", DAMAGED[[0, 1, 4]])
    said = wetgate_says("restore", scan, tmp_path / "clean", "--mask", tmp_path / "mask.png", "--scratch-strength", 0)
    assert "Made 3 dirt repairs, 0 scratch repairs, 1 large repair and 1 gate repair." in said
    session = ReviewSession(tmp_path / "clean")
    session.decide(Act.REJECT, np.flatnonzero(session.index.of_kind(Kind.LARGE)))
    result = applied(session)
    assert left(result, [1], BY_HAIR) < TEXTURE and left(result, [1], AT_SPOT) < TEXTURE


@needs_chromium
def test_each_tool_on_the_page(session, tab):
    with served(session.record.out) as (address, _):
        page = tab(address)
        go(page, 2)
        press(page, "Shift+Y")
        page.get_by_label("Draw with").select_option("brush")
        page.get_by_label("Reveal from").select_option("2")
        drag(page, (44, 60), (44, 76))
        says(page, f"Taken from frame {FIRST + 4}.")
        press(page, "Control+z", "y")
        page.get_by_label("Draw with").select_option("lasso")
        drag(page, *(point[::-1] for point in LASSO))
        says(page, f"Taken from frames {FIRST + 1} and {FIRST + 3}.")
        go(page, RUINED)
        for _ in range(2):  # the same mark again is another decision, and can be erased
            page.get_by_role("button", name="Whole frame").dblclick()
            expect(page.locator("#chosen")).to_contain_text(f"large · {HEIGHT * WIDTH:,} px")
            page.wait_for_timeout(220)
            press(page, "r")
            expect(page.locator("#about")).to_contain_text("0 repairs")
        go(page, 1)
        press(page, "Shift+C")
        expect(page.locator("#hint")).to_contain_text(f"frames {FIRST}\N{EN DASH}{FIRST + 4}")
        page.get_by_label("Frames with this dirt").select_option("reel")
        expect(page.locator("#hint")).to_contain_text(f"frames {FIRST}\N{EN DASH}{FIRST + 12}")
        drag(page, *(point[::-1] for point in HAIR))
        says(page, f"Marked on frames {FIRST}\N{EN DASH}{FIRST + 12}.")
        press(page, "t")
        drag(page, (SCRATCH_ROW + 2, 0), (SCRATCH_ROW - 1, WIDTH - 1))
        says(page, f"Repaired on frame {FIRST + 1}.")
        press(page, "v")
        page.mouse.click(*on_screen(page, 40, 110))
        expect(page.locator("#chosen")).to_have_text("Nothing selected")
        page.mouse.click(*on_screen(page, SCRATCH_ROW, 110))
        expect(page.locator("#chosen")).to_contain_text("By hand · scratch")
        write(page)
    result = read_dpx_reel(session.record.out)
    assert left(result, [1], BY_SCRATCH) < 0.2 and left(result, (0, 4, 9), BY_HAIR) < TEXTURE
    acts = [each.act for each in session.record.decisions.standing()]
    assert acts == [Act.REBUILD, *[Act.REBUILD, Act.ERASE] * 2, Act.GATE, Act.LINE]

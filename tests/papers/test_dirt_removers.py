from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import film, line, soiled

import wetgate
from wetgate.findings.speck import Speck
from wetgate.kinds import METHODS
from wetgate.lab.evaluation.single_method import gain_db, restored, windows_of, with_line
from wetgate.papers.elgharib import bbm, btbr_f, btbr_s, btbr_t, btlr, temporal

removers = pytest.mark.parametrize("name", sorted(METHODS["dirt_remover"].keys() - {"default"}))


def window_with(frames, place, damaged):
    return windows_of([damaged if t == place else frame for t, frame in enumerate(frames)], 4)[place]


@removers
@pytest.mark.parametrize(("count", "place"), [(3, 1), (3, 0), (2, 1), (1, 0)])
@pytest.mark.parametrize(("channels", "bright"), [(1, True), (3, False)])
def test_a_speck_is_removed_anywhere_in_a_shot_and_from_a_still(name, count, place, channels, bright):
    frames = film(count, (96, 128), channels)
    damaged, _, speck = soiled(frames[place], 50, 60, bright)
    result = restored(window_with(frames, place, damaged), METHODS["dirt_remover"][name].load(), [speck])
    assert gain_db(frames[place], damaged, result) > 12


@removers
@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 3), st.sampled_from([0, 0.1, 0.9, 1]), st.booleans())
def test_any_matte_on_any_frame_gives_a_sound_patch(name, height, width, count, share, flat):
    window = windows_of(film(count, (height, width), 3, pan=0) * (not flat))[0]
    matte = np.random.default_rng(0).random((height, width)) < share
    patch = METHODS["dirt_remover"][name].load()(window, Speck(window.frame.box, matte, False))
    assert np.array_equal((patch.rows, patch.columns), np.nonzero(matte))
    assert patch.values.shape == (matte.sum(), 3)
    assert np.isfinite(patch.values).all()
    assert ((patch.opacity >= 0) & (patch.opacity <= 1)).all()


@pytest.mark.parametrize("bright", [False, True])
def test_the_opacity_is_recovered(bright):
    frames = film(3, (96, 128), 3)
    damaged, opacity, speck = soiled(frames[1], 50, 60, bright, depth=0.5)
    patch = btbr_f.remove(window_with(frames, 1, damaged), speck)
    assert np.abs(patch.opacity - opacity[patch.rows, patch.columns]).mean() < 0.03


@pytest.mark.parametrize("name", ["temporal", "bbm", "btbr-s", "btbr-t", "btbr-f"])
def test_nothing_is_taken_from_under_the_next_speck(name):
    frames, patches = film(3, (96, 128), 3), []
    damaged, _, speck = soiled(frames[1], 50, 60)
    for depth in (0.3, 0.9):
        frame = damaged.copy()
        window = window_with(frames, 1, frame)
        frame[:], _, other = soiled(damaged, 50, 72, depth=depth)
        patches.append(METHODS["dirt_remover"][name].load()(replace(window, damage=[speck, other]), speck))
    assert np.array_equal(patches[0].values, patches[1].values)


@pytest.mark.parametrize("painted", [False, True])
def test_a_restore_tells_the_remover_of_all_the_pictures_dirt(painted, monkeypatch):
    frames, mask, told, remove = film(3, (96, 128), 3), np.zeros((3, 96, 128), bool), [], bbm.remove
    frames[1] = soiled(soiled(frames[1], 50, 40)[0], 50, 60)[0]
    mask[1, 20:25, 90:95] = True
    monkeypatch.setattr(bbm, "remove", lambda window, speck: told.append(len(window.damage)) or remove(window, speck))
    wetgate.restore(frames, only="dirt", dirt_detector="srod", dirt_remover="bbm", mask=mask if painted else None)
    assert told == [2 + painted] * (2 + painted)


def test_matting_spares_a_bright_object_that_was_taken_for_dark_dirt():
    frames = film(3, (96, 128), 1)
    truth, _, speck = soiled(frames[1], 50, 60, bright=True, depth=0.3)
    window, mistake = window_with(frames, 1, truth), replace(speck, bright=False)
    matted, pasted = (np.abs(restored(window, each.remove, [mistake]) - truth).sum() for each in (btbr_t, temporal))
    assert matted < 0.7 * pasted


def test_fusion_takes_time_where_motion_holds_and_space_where_it_fails():
    frames = film(3, (96, 160), 3, detail=3, pan=0)
    frames[:, :, 100:] = film(3, (96, 60), 3, detail=40, pan=0, seed=1) / 4 + 0.4
    frames[2] = soiled(frames[2], 50, 130, radius=6, depth=0.9)[0]
    damaged, _, on_texture = soiled(frames[1], 50, 40, depth=0.9)
    damaged, _, on_failure = soiled(damaged, 50, 130, bright=True, depth=0.9)
    window = window_with(frames, 1, damaged)
    spatial, in_time, fused = (
        gain_db(frames[1], damaged, restored(window, each.remove, [on_texture, on_failure]))
        for each in (btbr_s, btbr_t, btbr_f)
    )
    assert fused > max(spatial, in_time) + 2


@pytest.mark.parametrize("course_is_given", [False, True])
def test_btlr_carries_texture_in_from_the_frames_before_and_after_a_scratch(course_is_given):
    frames, planted = film(5, (96, 128), 1, pan=1, detail=2.5), line(60, width=5, bright=False, bottom=96)
    damaged = [with_line(frame, planted, 0.9 if 0 < t < 4 else 0) for t, frame in enumerate(frames)]
    window = windows_of(damaged, 4)[2]
    given_line = replace(planted, course={-1: planted, 1: planted}) if course_is_given else planted
    recursive, alone = (restored(each, btlr.REMOVER, [given_line]) for each in (window, replace(window, neighbours=())))
    assert gain_db(frames[2], damaged[2], recursive) > gain_db(frames[2], damaged[2], alone) + 3

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import film, line, through_pipeline
from scipy.optimize import minimize

from wetgate.kinds import METHODS
from wetgate.lab.evaluation.single_method import gain_db, restored, windows_of, with_line
from wetgate.papers.elgharib import btlr
from wetgate.papers.haindl import scratch_remover as haindl
from wetgate.papers.joyeux import remover as joyeux
from wetgate.papers.orientation import remover as sinc

REMOVERS = sorted(METHODS["scratch_remover"].keys() - {"default"})


@pytest.mark.parametrize("name", REMOVERS)
@pytest.mark.parametrize(("channels", "bright"), [(1, True), (3, False)])
def test_a_curved_line_on_a_still_is_removed(name, channels, bright):
    truth = film(channels=channels)[0]
    planted = line(100.3, 0.05, bright=bright)
    planted = replace(planted, centres=planted.centres + 3 * np.sin(np.arange(192, dtype=np.float32) / 30))
    damaged = with_line(truth, planted, 0.4)
    result = restored(windows_of([damaged])[0], METHODS["scratch_remover"][name].load(), [planted])
    # On a still btlr is btbr-s. In grey its one equation has two unknowns, so every cluster of nearby tones fits
    # exactly, and a pixel can only take one of their four means. The paper too finds luma worse than colour.
    assert gain_db(truth, damaged, result) > (7 if (name, channels) == ("btlr", 1) else 12)


@pytest.mark.parametrize("name", REMOVERS)
@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), st.floats(0, 1), st.floats(0.5, 12), st.booleans())
def test_any_line_on_any_frame_gives_a_sound_patch(name, height, width, across, down, thickness, flat):
    frame = film(1, (height, width), 3)[0] * (not flat)
    planted = line(across * (width - 1), width=thickness, top=int(down * (height - 1)), bottom=height)
    window = windows_of([frame])[0]
    patch = METHODS["scratch_remover"][name].load()(window, planted)
    assert window.frame.box.holds(patch.rows, patch.columns).all()
    assert (np.diff(patch.rows * width + patch.columns) > 0).all()
    assert patch.values.shape == (len(patch.rows), 3)
    assert np.isfinite(patch.values).all()
    assert ((patch.opacity >= 0) & (patch.opacity <= 1)).all()


@pytest.mark.parametrize("remover", METHODS["scratch_remover"])
@pytest.mark.parametrize("detector", ["kalman", "orientation"])
def test_every_detector_drives_every_remover_to_both_ends_of_a_shot(detector, remover):
    truth = film(3, channels=3)
    damaged = np.stack([with_line(frame, line(90 + 0.6 * t, bright=False), 0.4) for t, frame in enumerate(truth)])
    given_frames = np.rint(65535 * damaged).astype(np.uint16)
    result, repairs = through_pipeline(given_frames, "scratches", scratch_detector=detector, scratch_remover=remover)
    assert min(gain_db(*each) for each in zip(truth, damaged, result / 65535, strict=True)) > 10
    assert (result[:, :, 110:] == given_frames[:, :, 110:]).all()
    assert repairs[2][0].follows == (1, 0)


@pytest.mark.parametrize("remover", REMOVERS)
def test_the_default_detector_drives_each_papers_remover(remover):
    truth = film(5, channels=3)
    damaged = np.stack([with_line(frame, line(90 + 0.6 * t, bright=False), 0.4) for t, frame in enumerate(truth)])
    assert gain_db(truth[2], damaged[2], through_pipeline(damaged, "scratches", scratch_remover=remover)[0][2]) > 10


def test_btlr_does_not_take_the_next_scratch_for_picture():
    truth, planted = film(3, (96, 128), 3), [line(x, bright=False, bottom=96) for x in (60, 67)]
    damaged = [with_line(with_line(frame, planted[0], 0.6), planted[1], 0.6) for frame in truth]
    window = windows_of(damaged)[1]
    together = restored(window, btlr.REMOVER, planted)
    apart = sum(restored(window, btlr.REMOVER, [each]) for each in planted) - damaged[1]
    assert gain_db(truth[1], damaged[1], together) > gain_db(truth[1], damaged[1], apart) + 3


def test_joyeux_keeps_the_grain_that_was_under_the_line():
    truth, planted = film(grain=0.03, detail=30)[0], line(100)
    result = restored(windows_of([with_line(truth, planted, 0.2)])[0], joyeux.remove, [planted])
    assert np.corrcoef(np.diff(result[:, 100, 0]), np.diff(truth[:, 100, 0]))[0, 1] > 0.99


def test_joyeux_carries_the_profile_over_from_the_picture_before():
    frames, planted = film(2), line(100)
    depths = np.full((2, 192, 1, 1), 0.3)
    depths[1, 3:] = 0
    window = windows_of([with_line(frame, planted, depth) for frame, depth in zip(frames, depths, strict=True)])[1]
    alone, following = (
        restored(window, joyeux.remove, [each]) for each in (planted, replace(planted, course={-1: planted}))
    )
    assert np.abs(following - frames[1])[:3].max() < np.abs(alone - frames[1])[:3].max() / 2


def test_joyeux_solves_equation_17():
    rng = np.random.default_rng(1)
    offsets, prior, alpha = rng.normal(0, 3, 7), rng.normal(0, 1, 7), 0.8

    def cost(b):
        return (
            np.sum((offsets - b) ** 2 + (b - prior) ** 2 * joyeux.MEMORY / (1 - joyeux.MEMORY)) / 2
            + alpha * np.abs(np.diff(b, 2)).sum()
        )

    ours = joyeux.map_profiles(offsets.astype(np.float32)[None, :, None], prior[:, None], alpha)[0, :, 0]
    assert cost(ours) <= minimize(cost, prior, method="Powell").fun + 1e-3


def test_sinc_removes_side_lobes_whose_strength_changes_on_every_row():
    truth, planted = film(detail=30, grain=0.002)[0], line(100.2, 0.1, 4)
    shape = sinc.profile(np.arange(256) - planted.centres[:, None], 7.2, 0.8, 1.0)
    damaged = truth + (np.random.default_rng(0).uniform(0.05, 0.3, (192, 1)) * shape)[..., None].astype(np.float32)
    assert gain_db(truth, damaged, restored(windows_of([damaged])[0], sinc.remove, [planted])) > 20


def test_haindl_uses_nothing_from_under_the_line():
    frame, planted = film(channels=3)[0], line(100)
    scenes = [windows_of([frame])[0] for _ in range(2)]
    before = haindl.remove(scenes[0], planted).values
    frame[:, 97:104] = 1
    assert np.allclose(haindl.remove(scenes[1], planted).values, before, atol=1e-6)

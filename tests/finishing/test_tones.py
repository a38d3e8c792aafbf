"""Flicker goes and the scene's light stays; faded film is balanced; the kernel does what plain NumPy does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from overscan import HEIGHT, WIDTH, scanned, still, unrest
from scans import loaded, saved

import wetgate
from wetgate.finishing import flicker
from wetgate.finishing.balance import unchanged
from wetgate.finishing.pose import centre_of, shifts
from wetgate.finishing.resampling import Tones, resampled
from wetgate.image.box import Box


def finished(tmp_path, frames, **options):
    wetgate.finish(saved(tmp_path / "scan", frames), tmp_path / "out", steady=False, workers=1, **options)
    return loaded(tmp_path / "out") / 255


def quarters(frames):
    """The logarithm of each colour's mean, in each quarter of each frame."""
    return np.log(frames.reshape(len(frames), 2, HEIGHT // 2, 2, WIDTH // 2, -1).mean((2, 4)))


def test_flicker_goes_locally_and_from_each_colour_while_a_fade_stays(tmp_path):
    rng = np.random.default_rng(0)
    clean = scanned(still(16), weave=0)[..., None] * (1, 0.9, 0.7) * np.linspace(1, 0.5, 16)[:, None, None, None]
    whole, tilt = rng.normal(0, 0.04, (2, 16, 1, 1, 3))
    frames = clean * (1 + whole + tilt * np.linspace(-1, 1, WIDTH)[:, None])
    left = quarters(finished(tmp_path, frames)) - quarters(clean)
    assert unrest(quarters(frames) - quarters(clean)) > 0.03
    assert unrest(left) < 0.004 and np.abs(left).mean() < 0.03


def test_a_sky_that_is_clipped_to_white_is_not_made_to_flicker(tmp_path):
    frames = scanned(still(8), weave=0) * np.random.default_rng(0).normal(1, 0.04, (8, 1, 1))
    frames[:, :40] = 1
    result = finished(tmp_path, frames)
    assert (result[:, :38] == 1).all() and unrest(np.log(result[:, 45:].mean((1, 2, 3)))) < 0.005


@pytest.mark.parametrize("light", [0.25 * (np.arange(40) >= 20), 0.7 * np.isin(np.arange(40), (12, 13, 25))])
def test_a_lamp_and_lightning_survive(light):
    wobble = np.random.default_rng(0).normal(0, 0.02, 40)
    levels = np.diff(light + wobble, prepend=wobble[0])
    changes = np.zeros((40, flicker.TERMS, 1))
    changes[:, 0, 0] = levels
    left = wobble - flicker.flicker(changes, levels)[:, 0, 0]
    assert np.abs(left).max() < 0.05 and unrest(left[28:]) < 0.002


def test_balance_gives_each_faded_shot_its_own_black_white_and_grey(tmp_path):
    full = (scanned(np.vstack([still(6), still(6, seed=1)]), weave=0)[..., None] - 0.25) * 2
    faded = np.vstack([(0.3, 0.1, 0.15) + full[:6] * (0.6, 0.55, 0.5), (0.1, 0.2, 0.3) + full[6:] * (0.5, 0.6, 0.65)])
    for result in np.split(finished(tmp_path, faded, balance=True), 2):
        dark, middle, bright = np.quantile(result, (0.003, 0.5, 0.997), axis=(0, 1, 2))
        assert dark.max() < 0.05 and bright.min() > 0.92 and np.ptp(middle) < 0.02


def test_with_every_step_off_the_samples_are_the_sources(tmp_path):
    frames = scanned(still(3))
    result = finished(tmp_path, frames, deflicker=False, crop="7,5,101,63")
    assert np.array_equal(result, loaded(tmp_path / "scan")[:, 5:68, 7:108] / 255)


@settings(max_examples=25)
@given(st.floats(-60, 60), st.floats(-60, 60), st.floats(-0.02, 0.02), st.sampled_from([1, 3]))
def test_resampling_moves_a_smooth_picture_as_its_formula_does(dx, dy, turn, channels):
    def picture(x, y):
        return 0.5 + 0.3 * (np.sin(x / 3) * np.cos(y / 4))[..., None] * np.linspace(1, 0.5, channels)

    shape, box, pose = (40, 50), Box(3, 4, 36, 45), np.array([dx, dy, turn])
    points = np.stack(np.mgrid[box.slices][::-1], -1).reshape(-1, 2)
    x, y = (points + shifts(pose, points - centre_of(shape))).T
    tones = Tones(np.ones((2, box.shape[1], channels), np.float32), unchanged(channels), unchanged(channels), (8, 9))
    result = resampled(picture(*np.indices(shape)[::-1]).astype(np.float32), 1, box, pose, tones)
    assert np.abs(result.reshape(-1, channels) - picture(x.clip(0, 49), y.clip(0, 39))).max() < 0.02

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import film

from wetgate.papers.haindl.prediction import margin, predict_band, predict_hole


def slanted_stripes(slant, width):
    """Random along one diagonal and constant along the other, which interpolation along a row cannot follow."""
    tones = np.random.default_rng(0).uniform(0.2, 0.8, 1000).astype(np.float32)
    return tones[400 + np.arange(200)[:, None] + slant * np.arange(width)][..., None]


def test_the_predictor_learns_the_direction_of_a_texture():
    strip = slanted_stripes(1, 1 + 2 * margin(1))
    error = np.abs(predict_band(strip, 1, 0.001)[:, 0] - strip[:, margin(1)])
    assert error[30:-1].max() < 0.01


@pytest.mark.parametrize("side", [np.s_[:2], np.s_[-2:]])
def test_the_model_from_the_side_that_can_be_predicted_is_chosen(side):
    strip = slanted_stripes(-1, 1 + 2 * margin(1))
    noisy = strip.copy()
    noisy[:, side] = np.random.default_rng(1).uniform(0, 1, (200, 2, 1))
    noisy[:, 2 if side.start is None else -3] = np.random.default_rng(2).uniform(0, 1, (200, 1))
    assert np.abs(predict_band(noisy, 1, 0.001)[:, 0] - strip[:, margin(1)])[30:-1].mean() < 0.01


def test_an_isolated_pixel_is_predicted_from_its_own_column():
    picture = np.repeat(np.random.default_rng(0).uniform(0.2, 0.8, (1, 30, 3)), 60, 0).astype(np.float32)
    hole = np.zeros((60, 30), bool)
    hole[50, [5, 15, 16, 17]] = True
    assert np.abs(predict_hole(picture * ~hole[..., None], hole, 0.002) - picture).max() < 0.01


@settings(max_examples=20, derandomize=True, deadline=None)
@given(seed=st.integers(0, 999), share=st.floats(0.01, 0.6), channels=st.sampled_from([1, 3]))
def test_any_hole_is_filled_without_reading_it_or_touching_the_rest(seed, share, channels):
    picture = film(1, (24, 31), channels, seed=seed, grain=0.002)[0]
    field = film(1, (24, 31), seed=seed + 1, detail=1.5)[0, ..., 0]
    hole = field < np.quantile(field, share)
    black, white = (predict_hole(np.where(hole[..., None], np.float32(tone), picture), hole, 0.01) for tone in (0, 1))
    assert (black == white).all()
    assert (black[~hole] == picture[~hole]).all()
    assert np.abs(black - picture)[hole].mean() < 0.05

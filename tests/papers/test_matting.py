import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import film, soiled

from wetgate.image.box import Box
from wetgate.lab.evaluation.single_method import windows_of
from wetgate.papers.elgharib.block_matching import SEARCH, matched
from wetgate.papers.elgharib.clusters import SAMPLES, Gaussians, nearby_colours
from wetgate.papers.elgharib.fusion import FLAT, TEXTURED, weights_by_texture
from wetgate.papers.elgharib.matting import Site, layer_hypotheses
from wetgate.papers.elgharib.speck_estimates import estimates

seeds = given(st.integers(0, 10**6))
quick = settings(max_examples=15, derandomize=True, deadline=None)


def square_hole(side=40):
    hole = np.zeros((side, side), bool)
    hole[17:23, 17:23] = True
    return hole


def test_four_colours_round_a_hole_become_its_four_clusters():
    colours = np.array([[200.0, 30, 30], [30, 180, 40], [20, 20, 120], [240, 240, 220]])
    picture = colours[np.random.default_rng(0).integers(4, size=(40, 40))]
    picture[square_hole()] = 0
    found = nearby_colours(picture, square_hole(), ~square_hole())
    assert np.linalg.norm(found.means[:, :, None] - colours, axis=3).min(1).max() < 1e-6
    assert np.allclose(found.shares.sum(1), 1)


def test_the_samples_are_the_nearest_clean_pixels():
    hole, picture = square_hole(), np.zeros((40, 40, 3))
    picture[..., 0] = np.hypot(*(np.indices((40, 40)) - 17))
    clean = ~hole
    clean[10:30, 12:17] = False
    found = nearby_colours(picture, hole, clean)
    assert found.shares[0] @ found.means[0, :, 0] == pytest.approx(np.sort(picture[clean, 0])[:SAMPLES].mean())


@quick
@seeds
def test_a_candidate_satisfies_equations_4_and_5_for_dark_and_bright_damage(seed):
    rng = np.random.default_rng(seed)
    damage, mean, root = np.full(3, rng.choice([0.0, 255])), rng.uniform(60, 200, 3), rng.normal(0, 6, (3, 3))
    covariance, opacity = root @ root.T + np.eye(3), rng.uniform(0.1, 0.9)
    seen = opacity * damage + (1 - opacity) * rng.multivariate_normal(mean, covariance / 4)
    site = Site(Box(0, 0, 1, 1), seen[None, None], np.ones((1, 1), bool), np.zeros((1, 1), bool), damage, 3, 1, 2.0)
    found = layer_hypotheses(site, Gaussians(mean[None, None], covariance[None, None], np.ones((1, 1))))
    (a, picture, cost), inverse = (each[0, 0] for each in found), np.linalg.inv(covariance)
    assert np.allclose(
        (4 * inverse + np.eye(3) * (1 - a) ** 2) @ picture, 4 * inverse @ mean + (1 - a) * (seen - a * damage)
    )
    residual = seen - a * damage - (1 - a) * picture
    assert cost == pytest.approx(residual @ residual / 8 + (picture - mean) @ inverse @ (picture - mean) / 2)
    assert a == pytest.approx(opacity, abs=0.1)


@quick
@seeds
def test_fusion_lowers_the_energy_of_the_likeliest_candidates(seed):
    damaged, _, speck = soiled(film(1, (48, 48), 3, seed=seed, detail=2)[0], 24, 24)
    found = estimates(windows_of([damaged])[0], speck)
    assert found.field.energy(found.spatial) < found.field.energy(found.matting)


def test_only_flat_blocks_have_their_picture_smoothed():
    picture = np.full((32, 64, 3), 100.0)
    picture[:, 40:] = 160
    hole = np.zeros((32, 64), bool)
    hole[8, [8, 36]] = True
    site = Site(Box(0, 0, 32, 64), picture, hole, ~hole, np.zeros(3), 3, 1, 1)
    assert np.array_equal(weights_by_texture(site, site.untouched()), [FLAT, TEXTURED])


@quick
@given(st.integers(-SEARCH, SEARCH), st.integers(-SEARCH, SEARCH))
def test_block_matching_sees_through_a_hole_a_shift_and_a_change_of_light(dy, dx):
    there, hole = np.random.default_rng(0).uniform(0, 200, (40 + 2 * SEARCH, 40 + 2 * SEARCH, 3)), square_hole()
    truth = there[SEARCH + dy :, SEARCH + dx :][:40, :40] + 9
    assert np.allclose(matched(truth * ~hole[..., None], there, hole, ~hole, SAMPLES), truth)

import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import film, soiled, through_pipeline
from scipy.special import logit
from sklearn.svm import SVC

from wetgate.findings.components import specks_in
from wetgate.kinds import METHODS
from wetgate.lab.evaluation.single_method import gain_db, windows_of
from wetgate.lab.licsar import examples
from wetgate.lab.simulation.stock import Stock
from wetgate.papers.licsar import detector as licsar
from wetgate.papers.licsar import srod
from wetgate.papers.licsar.region_motion import motion_in_regions
from wetgate.papers.licsar.training import afresh
from wetgate.papers.rank_difference import rank_difference

DETECTORS = sorted(METHODS["dirt_detector"].keys() - {"default"})
detectors = pytest.mark.parametrize("name", DETECTORS)


def found(name, window):
    return [speck for speck in METHODS["dirt_detector"][name].load()(window) if speck.confidence >= 0.5]


@detectors
@pytest.mark.parametrize(("place", "bright"), [(0, False), (1, True), (2, False)])
def test_only_the_speck_is_found_on_a_flickering_pan(name, place, bright):
    frames = film(3, channels=3, pan=5) * np.float32([1, 0.9, 1.08])[:, None, None, None]
    frames[place], opacity, _ = soiled(frames[place], 90, 120, bright, radius=3, depth=0.9)
    (speck,) = found(name, windows_of(frames)[place])
    assert speck.bright == bright
    assert opacity[speck.box.slices][speck.matte].sum() > 0.97 * opacity.sum()


@detectors
@pytest.mark.parametrize(("count", "shape"), [(1, (96, 96)), (2, (96, 96)), (3, (12, 9)), (3, (1, 40)), (3, (67, 101))])
def test_nothing_is_found_on_clean_film_of_any_size_or_length(name, count, shape):
    assert not any(found(name, window) for window in windows_of(film(count, shape, pan=0)))


@detectors
def test_a_speck_in_the_corner_of_a_large_frame_is_given_in_the_frames_own_pixels(name):
    frames = film(3, (201, 1501), pan=0, detail=20)
    frames[1] = soiled(frames[1], 190, 1490, radius=8, depth=0.9)[0]
    window = windows_of(frames)[1]
    (speck,) = found(name, window)
    assert speck.box == speck.box.cut_to(window.frame.box)
    assert speck.matte.shape == speck.box.shape
    assert speck.matte[190 - speck.box.top, 1490 - speck.box.left]


@pytest.mark.parametrize(
    ("detector", "remover"),
    [
        *((name, "default") for name in DETECTORS if name != "licsar"),
        *(("licsar", name) for name in METHODS["dirt_remover"]),
    ],
)
def test_detectors_and_removers_mix_and_give_the_same_on_any_number_of_workers(detector, remover):
    truth = film(3, (96, 128), 3)
    damaged = np.stack([soiled(frame, 50, 30 + 30 * t, radius=3, depth=0.9)[0] for t, frame in enumerate(truth)])
    one, two = (through_pipeline(damaged, "dirt", n, dirt_detector=detector, dirt_remover=remover)[0] for n in (1, 2))
    assert (one == two).all()
    assert min(gain_db(*each) for each in zip(truth, damaged, one, strict=True)) > 10


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(0, 1))
def test_the_rank_difference_is_equation_1(seed, radius):
    here, *others = (
        np.random.default_rng(seed).random((3, 5, 5), np.float32) + np.float32([seed % 3 - 1, 0, 0])[:, None, None]
    )
    cross = [
        each[2 + dy, 2 + dx] for each in others for dy in (-1, 0, 1) for dx in (-1, 0, 1) if abs(dy) + abs(dx) <= radius
    ]
    expected = max(here[2, 2] - max(cross), 0) - max(min(cross) - here[2, 2], 0)
    assert rank_difference(here, others, radius)[2, 2] == pytest.approx(expected)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.floats(-9, 9), st.floats(-9, 9))
def test_motion_is_found_to_a_fraction_of_a_pixel_in_a_region(dx, dy):
    here = film(detail=5, grain=0)[0, ..., 0]
    there = cv2.warpAffine(here, np.array([[1, 0, dx], [0, 1, dy]]), (256, 192), borderMode=cv2.BORDER_REFLECT)
    regions = np.zeros(here.shape, bool)
    regions[80:100, 100:130] = True
    (motion,) = motion_in_regions(here, [there], regions, 0.001)
    assert np.abs(motion[regions] - (dx, dy)).mean() < 0.2


def test_the_second_test_clears_a_moving_object_that_the_first_flagged():
    frames = film(3, pan=0, detail=20)
    for t, frame in enumerate(frames):
        frame[60:120, 60 + 4 * t : 130 + 4 * t] = film(1, (60, 70), detail=3, seed=5)[0]
    window = windows_of(frames)[1]
    least = 0.05 * window.proxy.contrast
    first, second = rank_difference(window.proxy.luma, srod.steadied(window), 0), srod.response(window, least)
    assert (np.abs(second) > least).sum() < (np.abs(first) > least).sum() / 20


def test_the_features_of_a_plain_square_are_its_step_and_its_perimeter():
    frame = np.full((64, 64, 1), 0.8, np.float32)
    frame[20:30, 20:30] = 0.2
    proxy = windows_of([frame])[0].proxy
    (row,) = licsar.features_of(specks_in(frame[..., 0] < 0.5, frame[..., 0]), proxy)
    step = 0.6 / proxy.contrast
    assert row == pytest.approx([step / 2, 0, 0, 0, 0, -step, 0, np.log(36)], abs=1e-5)


def test_classifiers_stored_as_plain_numbers_learn_a_curved_boundary_and_the_machine_is_libsvms():
    features = np.random.default_rng(0).normal(3, 2, (900, 8))
    labels = features[:, 5] > 1 + (features[:, 0] - 3) ** 2 / 4
    network, svm = afresh(features[:700], labels[:700])
    stored = licsar.Classifiers.of(json.loads(json.dumps(network.plain() | svm.plain())))
    for classify in (stored.network, stored.svm):
        assert np.mean((classify(features[700:]) >= 0.5) == labels[700:]) > 0.8
    standard = (features - svm.mean) / svm.deviation
    margins = SVC(gamma=0.2).fit(standard[:700], labels[:700]).decision_function(standard[700:])
    assert logit(stored.svm(features[700:])) / 2 == pytest.approx(margins, abs=0.01)


def test_the_trained_classifiers_tell_dirt_from_false_alarms_on_new_film():
    features, labels = map(np.array, zip(*examples(np.random.default_rng(77), Stock(), 10), strict=True))
    for classify in (licsar.trained().network, licsar.trained().svm):
        kept = classify(features) >= 0.5
        assert kept[labels].mean() > 2 * kept[~labels].mean()

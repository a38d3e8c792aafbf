"""Lost emulsion, stains, tears and splices, end to end on arrays."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import HEIGHT, WIDTH, as_bytes, error_left, filmed, lay, repairs, restored, scenery, speck, stroke, visible

import wetgate
from wetgate.fill.holes import Hole
from wetgate.fill.large_holes import large_fill
from wetgate.image.box import Box
from wetgate.lab.evaluation.single_method import windows_of

DOWN, ACROSS = np.mgrid[:HEIGHT, :WIDTH]


def pool(radius=45):
    ragged = cv2.resize(np.random.default_rng(1).normal(0, 5, (24, 32)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return np.hypot(DOWN - 110, ACROSS - 170) + ragged < radius


def blotch(frame):
    lay(frame, pool(), 0.98)


def stain(frame):
    lay(frame, 0.3 * pool(60), np.float32([0.9, 0.6, 0.1]))
    lay(frame, 0.4 * (pool(61) & ~pool(59)), 0.1)


def tear(frame):
    xs = np.arange(-5, WIDTH + 9, 8)
    stroke(frame, np.column_stack([xs, 60 + 0.3 * xs + np.random.default_rng(0).normal(0, 4, len(xs))]), 3, 0.97)


def splice(frame, row=170):
    away = np.abs(DOWN - row - 0.08 * (ACROSS - 160))
    lay(frame, 0.35 * (away < 10), 0.05)
    lay(frame, 0.7 * (np.abs(away - 10) < 1), 0.95)


def struck(damage, pan=3, count=5, at=2):
    clean = filmed(scenery(count, pan=pan), weave=0.4)
    film = clean.copy()
    damage(film[at])
    return film, clean


@pytest.mark.parametrize("pan", [0, 4])
@pytest.mark.parametrize("damage", [blotch, stain, tear, splice])
def test_it_is_repaired_and_the_other_frames_keep_their_bytes(damage, pan):
    film, clean = struck(damage, pan)
    result = restored(film)
    assert error_left(result[2], film[2], clean[2]) < 0.06
    assert np.array_equal(as_bytes(result[[0, 1, 3, 4]]), as_bytes(film[[0, 1, 3, 4]]))


def test_it_is_a_kind_of_its_own():
    film = as_bytes(struck(blotch)[0])
    assert [each.kind for each in repairs(film, only="large")[2]] == ["large"]
    assert np.array_equal(wetgate.restore(film, large_strength=0, dirt_strength=0), film)


def test_a_splice_on_both_sides_of_a_cut_is_removed_from_both():
    clean = filmed(np.concatenate([scenery(4, pan=2), scenery(4, pan=-2, seed=3)]))
    film = clean.copy()
    splice(film[3], 205)
    splice(film[4], 35)
    result = restored(film)
    assert max(error_left(result[t], film[t], clean[t]) for t in (3, 4)) < 0.1


def test_dirt_beside_a_blotch_on_the_next_frame_still_goes():
    film, clean = struck(blotch)
    speck(film[3], 170, 110)
    assert visible(restored(film)[3], clean[3]) < 14


def test_what_is_too_doubtful_to_repair_is_recorded():
    results = list(wetgate.restore_frames(as_bytes(struck(blotch)[0]), only="large", strength=0.02))
    assert [(each.kind, each.state) for each in results[2].repairs] == [("large", "near miss")]


def passer(shot):
    for t, frame in enumerate(shot):
        cover = np.hypot((DOWN - 170) / 170, (ACROSS - 160 - 150 * (t - 2)) / 45) < 1
        lay(frame, cv2.blur(cover.astype(np.float32), (25, 7)), 0.1)


def flash(shot):
    shot[2] += 0.25 * cv2.GaussianBlur(pool(70).astype(np.float32), (0, 0), 12)[..., None]


@pytest.mark.parametrize("event", [passer, flash])
def test_real_picture_on_one_frame_stays(event):
    shot = scenery(5)
    event(shot)
    film = as_bytes(filmed(shot, weave=0.4))
    assert np.array_equal(wetgate.restore(film), film)


def test_a_large_painted_hole_gets_the_moving_picture_and_its_grain():
    film, clean = struck(blotch, pan=4)
    mask = np.zeros(film.shape[:3], bool)
    mask[2] = pool(49)
    result = restored(film, mask=mask, strength=0)
    assert error_left(result[2], film[2], clean[2]) < 0.01
    true, got = (np.diff(each[2, ..., 0], 2, axis=0, prepend=0, append=0)[pool(40)] for each in (clean, result))
    assert 0.8 < np.median(np.abs(got)) / np.median(np.abs(true)) < 1.2


def test_the_frames_own_grain_is_kept_under_a_stain():
    film, clean = struck(stain)
    mask = np.zeros(film.shape[:3], bool)
    mask[2] = pool(65)
    grain = clean[2] - cv2.GaussianBlur(clean[2], (0, 0), 1)
    result = restored(film, mask=mask, strength=0)[2]
    assert (
        np.corrcoef(grain[pool(50)].ravel(), (result - cv2.GaussianBlur(result, (0, 0), 1))[pool(50)].ravel())[0, 1]
        > 0.9
    )


def test_a_whole_frame_is_rebuilt_from_its_neighbours():
    clean = filmed(scenery(3, pan=4), grain=0.004)
    window = windows_of(as_bytes(clean))[1]
    window.frame.array[:] = 0
    (patch,) = large_fill(window, [Hole(window.frame.box, np.ones((HEIGHT, WIDTH), bool), False)])
    assert np.abs(patch.values.reshape(clean[1].shape) - clean[1])[:, 8:-8].mean() < 0.008


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(12, 70), st.integers(12, 70), st.integers(2, 3), st.randoms(use_true_random=True))
def test_any_hole_in_any_frame_gets_a_finite_value_for_each_of_its_pixels(height, width, count, random):
    window = windows_of(as_bytes(filmed(scenery(count, shape=(height, width)), grain=0.02)))[0]
    top, left = random.randrange(height), random.randrange(width)
    box = Box(top, left, random.randint(top + 1, height), random.randint(left + 1, width))
    if window.neighbours:
        (patch,) = large_fill(window, [Hole(box, np.ones(box.shape, bool), False)])
        assert patch.values.shape == (box.area, 3) and np.isfinite(patch.values).all()

"""The default dirt path, end to end on arrays."""

import cv2
import numpy as np
import pytest
from scenes import HEIGHT, WIDTH, as_bytes, error_left, filmed, lay, repairs, restored, scenery, speck, stroke, visible

import wetgate

PLACES = [(60, 50), (250, 190), (110, 170), (280, 40), (30, 200), (190, 90), (140, 30), (220, 140)]


def speckled(clean, frames=None):
    film = clean.copy()
    for t in range(len(film)) if frames is None else frames:
        speck(film[t], *PLACES[t % 8], radius=3 + t % 3, tone=(0.03, 0.98)[t % 2], seed=t)
    return film


def ball(shot):
    for t, frame in enumerate(shot):
        stroke(frame, [(60 + 24 * t, 150 - 8 * t + t * t)] * 2, 8, 0.97)


def sword(shot):
    for t, frame in enumerate(shot):
        angle = 0.35 * t - 2.6
        stroke(frame, [(160, 200), (160 + 110 * np.cos(angle), 200 + 110 * np.sin(angle))], 2, 0.95)


def cartoon(shot):
    rng, turns = np.random.default_rng(1), np.linspace(0, 2 * np.pi, 14, endpoint=False)
    for frame in shot:
        for x, radius in ((100, 55), (230, 30)):
            rim = np.stack([x + radius * np.cos(turns), 120 + radius * np.sin(turns)], 1)
            stroke(frame, rim + rng.normal(0, 1.2, rim.shape), 2, 0.05, closed=True)


def rain(shot):
    rng = np.random.default_rng(2)
    for frame in shot:
        cover = np.zeros((HEIGHT, WIDTH), np.uint8)
        for x, y in rng.integers((WIDTH, HEIGHT), size=(60, 2)).tolist():
            cv2.line(cover, (x, y), (x + 3, y + 16), 170, 1, cv2.LINE_AA)
        lay(frame, cover / 255, 0.95)


def whole_flash(shot):
    shot[3] = 0.25 + 0.95 * shot[3]


def part_flash(shot):
    shot[3, 40:170, 150:290] += 0.22


@pytest.mark.parametrize("action", [ball, sword, cartoon, rain, whole_flash, part_flash])
def test_brief_or_fast_picture_is_left_alone(action):
    shot = scenery()
    action(shot)
    film = as_bytes(filmed(shot, weave=0.3))
    assert np.array_equal(wetgate.restore(film), film)


def test_specks_go_at_the_ends_and_on_both_sides_of_a_cut_with_nothing_borrowed_across_it():
    clean = filmed(np.concatenate([scenery(4, pan=3), scenery(4, pan=-4, seed=5)]))
    assert visible(restored(speckled(clean, (0, 3, 4, 7))), clean) < 14


def test_a_speck_on_a_repeated_frame_goes_from_both_copies_alike():
    clean = filmed(scenery(3, pan=2))
    film, order = speckled(clean, [1]), [0, 1, 1, 2]
    codec = np.random.default_rng(0).integers(-1, 2, (4, HEIGHT, WIDTH, 1)) / 255
    _, first, second, _ = repairs(as_bytes(film[order] + codec))
    assert len(first) == len(second) == 1
    assert np.array_equal(first[0].new, second[0].new)
    assert second[0].follows == (1, 0)
    assert visible(restored(film[order] + codec), clean[order]) < 14


def test_a_speck_in_the_last_column_of_a_tiny_odd_frame_goes():
    clean = filmed(scenery(5, shape=(67, 101)))
    film = clean.copy()
    speck(film[2], 100, 30, radius=3)
    assert visible(restored(film), clean) < 14


def test_4k_with_a_cut_is_cleaned_like_any_size():
    small = np.concatenate([scenery(3, pan=1), scenery(3, pan=1, seed=5)]).mean(3)
    grain = cv2.resize(np.random.default_rng(0).normal(0, 3, (1600, 2100)).astype(np.int16), (4200, 3200))
    film, truths = np.empty((6, 3112, 4096), np.uint8), []
    for t, frame in enumerate(small):
        film[t] = cv2.resize(as_bytes(frame), (4096, 3112)) + grain[13 * t :, 17 * t :][:3112, :4096]
        x, y = np.array(PLACES[t]) * 12
        site = np.s_[t, y - 50 : y + 50, x - 50 : x + 50, None]
        truths.append((site, film[site] / np.float32(255)))
        dirty = truths[-1][1].copy()
        speck(dirty, 50, 50, radius=12, seed=t)
        film[site] = as_bytes(dirty)
    result = wetgate.restore(film)
    assert max(visible(result[site] / 255, truth) for site, truth in truths) < 14
    assert np.count_nonzero(result != film) < 6 * 60 * 60


CODINGS = {
    "10-bit": lambda film: np.rint(film * 1023).astype(np.uint16) << 6,
    "12-bit, unscaled": lambda film: np.rint(film * 4095).astype(np.uint16),
    "16-bit": lambda film: np.rint(film * 65535).astype(np.uint16),
    "float": lambda film: film,
    "log": lambda film: np.rint(65535 * (0.09 + 0.58 * np.log1p(6 * film) / np.log(7))).astype(np.uint16),
    "negative": lambda film: as_bytes(1 - film),
}


@pytest.mark.parametrize("coding", CODINGS)
def test_depth_and_tone_scale_do_not_change_the_repairs(coding):
    film = speckled(filmed(scenery(5, pan=2)))
    for usual, other in zip(repairs(as_bytes(film)), repairs(CODINGS[coding](film)), strict=True):
        assert len(usual) == len(other) == 1
        assert np.abs(np.subtract(usual[0].box, other[0].box)).max() <= 2


def test_hairs_and_soft_stains_go():
    clean = filmed(scenery(5, pan=2))
    film = clean.copy()
    stroke(film[1], [(60, 60), (70, 75), (66, 92), (80, 104), (98, 100)], 1, 0.05)
    stain = cv2.GaussianBlur(cv2.circle(np.zeros((HEIGHT, WIDTH)), (220, 150), 11, 0.55, -1), (0, 0), 3)
    lay(film[3], stain, 0.02)
    result = restored(film)
    assert error_left(result[1], film[1], clean[1]) < 0.05
    assert error_left(result[3], film[3], clean[3]) < 0.05


def test_a_filthy_picture_is_not_taken_for_rain():
    clean = filmed(scenery(3, pan=2, shape=(600, 900)))
    film, rng = clean.copy(), np.random.default_rng(0)
    for seed, (y, x) in enumerate(rng.integers((570, 870), size=(400, 2)).tolist()):
        speck(
            film[1, y : y + 30, x : x + 30], 15, 15, radius=rng.integers(2, 6), tone=rng.choice([0.03, 0.98]), seed=seed
        )
    assert error_left(restored(film)[1], film[1], clean[1]) < 0.15


def test_a_fill_has_the_grain_of_its_surround_and_no_halo():
    plain = np.full((5, HEIGHT, WIDTH, 3), 0.55, np.float32) + np.linspace(-0.2, 0.2, WIDTH, dtype=np.float32)[:, None]
    clean = filmed(plain, grain=0.02)
    film = clean.copy()
    speck(film[2], 160, 120, radius=14)
    result = restored(film)[2]
    inside = np.s_[112:128, 152:168, 0]
    fine = [cv2.Laplacian(np.ascontiguousarray(each[inside]), -1).std() for each in (result, clean[2])]
    assert 0.8 < fine[0] / fine[1] < 1.2
    assert np.abs(cv2.blur(result - plain[2], (7, 7))[95:145, 135:185]).max() < 4 / 255


def test_only_the_recorded_pixels_change():
    film = as_bytes(speckled(filmed(scenery(5, pan=2))))
    for given, result in zip(film, wetgate.restore_frames(film), strict=True):
        assert not np.array_equal(result.frame, given)
        for repair in reversed(result.repairs):
            result.frame[repair.rows, repair.columns] = repair.old
        assert np.array_equal(result.frame, given)


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 3), (9, 9), (33, 2100)])
@pytest.mark.parametrize("fill", ["noise", "black"])
def test_frames_of_any_size_come_back_whole(shape, fill):
    film = np.random.default_rng(0).integers(120, 136, (4, *shape, 3), np.uint8) * np.uint8(fill == "noise")
    assert np.mean(wetgate.restore(film) != film) < 0.01

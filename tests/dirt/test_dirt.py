"""The default dirt path, end to end on arrays."""

import cv2
import numpy as np
import pytest
from scenes import HEIGHT, WIDTH, as_bytes, error_left, filmed, lay, repairs, restored, scenery, speck, stroke, visible

import wetgate
from wetgate.dirt.rank_order import rank_order
from wetgate.lab.evaluation.single_method import windows_of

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


def snow(shot):
    rng = np.random.default_rng(3)
    starts, speeds = rng.uniform(0, (WIDTH, HEIGHT), (400, 2)), rng.normal((3, 9), 1.5, (400, 2))
    for t, frame in enumerate(shot):
        cover = np.zeros((HEIGHT, WIDTH), np.uint8)
        for x, y in ((starts + t * speeds) % (WIDTH, HEIGHT)).astype(int).tolist():
            cv2.circle(cover, (x, y), 1, 220, -1, cv2.LINE_AA)
        lay(frame, cover / 255, 0.97)


def muzzle_flash(shot):
    flame = cv2.fillPoly(np.zeros((HEIGHT, WIDTH)), [np.array([(150, 120), (166, 111), (188, 118), (170, 128)])], 1)
    glow = cv2.GaussianBlur(flame, (0, 0), 22)
    lay(shot[3], 0.45 * glow / glow.max(), 0.98)
    lay(shot[3], cv2.GaussianBlur(flame, (0, 0), 1), 1.0)


def cue_dot(shot):
    for frame in shot[2:6]:
        stroke(frame, [(280, 35)] * 2, 16, 0.04)


def leader(shot):
    for t, frame in enumerate(shot):
        numeral = cv2.putText(np.zeros((HEIGHT, WIDTH), np.uint8), str(9 - t // 2), (115, 165), 0, 4, 255, 12)
        lay(frame, cv2.GaussianBlur(numeral / 255, (0, 0), 1), 0.04)


def whole_flash(shot):
    shot[3] = 0.25 + 0.95 * shot[3]


def part_flash(shot):
    shot[3, 40:170, 150:290] += 0.22


@pytest.mark.parametrize(
    "action", [ball, sword, cartoon, rain, snow, muzzle_flash, cue_dot, leader, whole_flash, part_flash]
)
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


@pytest.mark.parametrize("pan, second", [(0, 1), (0, 0.5), (2, 0.7)])
def test_dirt_on_two_frames_goes_from_both(pan, second):
    clean = filmed(scenery(8, pan=pan))
    film = clean.copy()
    for seed, (x, y) in enumerate(PLACES):
        for frame, share in ((2 + seed % 3, 1), (3 + seed % 3, second)):
            dirty = film[frame].copy()
            speck(dirty, x, y, radius=4, tone=(0.03, 0.98)[seed % 2], seed=seed)
            film[frame] += share * (dirty - film[frame])
    assert error_left(restored(film), film, clean) < 0.15


def test_dirt_on_the_second_and_third_frames_is_not_copied_onto_the_first():
    clean = filmed(scenery(6))
    film = clean.copy()
    for seed, (x, y) in enumerate(PLACES):
        for frame in film[1:3]:
            speck(frame, x, y, radius=5, tone=(0.03, 0.98)[seed % 2], opacity=0.5, seed=seed)
    assert visible(restored(film)[0], clean[0]) < 10


def test_a_short_scratch_that_is_barely_deeper_than_the_grain_is_one_blob():
    film = filmed(
        np.full((5, HEIGHT, WIDTH, 1), 0.5, np.float32) * np.linspace(0.6, 1.4, WIDTH, dtype=np.float32)[:, None],
        grain=0.03,
    )
    film[2, 100:140, 160:162] -= 0.04
    boxes = rank_order(windows_of(as_bytes(film))[2]).blobs.corners()
    assert any(bottom - top > 20 and 157 <= left < right <= 165 for top, left, bottom, right in boxes)


def test_short_scratches_in_bunches_go():
    clean, rng = filmed(scenery(5, pan=2)), np.random.default_rng(0)
    film = clean.copy()
    for frame in film:
        for tone, (x, y) in zip(
            [0.03, 0.03, 0.98] * 2, rng.integers(20, (WIDTH - 30, HEIGHT - 60), (6, 2)), strict=True
        ):
            cover = np.zeros((HEIGHT, WIDTH))
            for left, top, length in rng.integers((x, y, 12), (x + 16, y + 12, 40), (3, 3)):
                cover[top : top + length, left] = rng.uniform(0.3, 0.7, length)
            lay(frame, cv2.GaussianBlur(cover, (0, 0), 0.6), tone)
    assert error_left(restored(film), film, clean) < 0.25


@pytest.mark.parametrize("width", [2048, 4096])
def test_dust_a_few_pixels_across_goes_from_a_large_frame(width):
    clean, rng = filmed(scenery(5, pan=2, shape=(300, width))), np.random.default_rng(0)
    film = clean.copy()
    for frame in film:
        for seed, (y, x) in enumerate(rng.integers((280, width - 20), size=(30, 2)).tolist()):
            speck(frame[y : y + 20, x : x + 20], 10, 10, radius=2, tone=(0.03, 0.98)[seed % 2], seed=seed)
    assert error_left(restored(film), film, clean) < 0.15


def test_dirt_past_the_largest_size_is_left_for_review():
    film = filmed(scenery(5, pan=2))
    speck(film[2], 80, 80, radius=3)
    speck(film[2], 220, 150, radius=12, seed=1)
    _, _, found, *_ = wetgate.restore_frames(as_bytes(film), largest_dirt=16)
    assert sorted((each.box.left > 150, each.state.name) for each in found.repairs) == [
        (False, "APPLIED"),
        (True, "NEAR_MISS"),
    ]


@pytest.mark.parametrize(
    "options, kinds",
    [({}, {"dirt", "scratch"}), ({"dirt_strength": 0}, {"scratch"}), ({"scratch_strength": 0}, {"dirt"})],
)
def test_each_kind_has_a_strength_of_its_own(options, kinds):
    film = speckled(filmed(scenery(5, pan=3)))
    film[:, :, 165:167] *= 0.5
    found = [each for result in wetgate.restore_frames(as_bytes(film), **options) for each in result.repairs]
    assert {each.kind for each in found if each.state.name == "APPLIED"} == kinds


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

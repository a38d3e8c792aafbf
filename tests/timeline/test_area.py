import cv2
import numpy as np
import pytest
from reels import clean_clip, cleaned, dirty_clip

import wetgate
from wetgate.image.box import Box
from wetgate.timeline.area import picture_area

SIZE = 260, 360
PICTURE = Box(28, 84, 232, 318)


def overscanned(picture, seed=0, perforations=True, track="area"):
    """A print with its edges: dark film, clear perforations, a sound track, and slices of the frames around."""
    rng = np.random.default_rng(seed)
    film = np.full(SIZE, 0.04, np.float32)
    film[:22, PICTURE.slices[1]], film[238:, PICTURE.slices[1]] = picture[-22:], picture[:22]
    for top in range(rng.integers(3), 260, 52) if perforations else ():
        film[top : top + 22, 10:38] = film[top : top + 22, 328:354] = 1
    sound = cv2.GaussianBlur(rng.normal(size=(260, 1)), (0, 0), 1) * 1.8
    if track == "area":
        film[:, 48:76] = np.where(np.abs(np.arange(28) - 14) < 7 + 3 * sound, 0.95, 0.04)
    elif track == "density":
        film[:, 48:76] = 0.5 + 0.15 * sound
    film = cv2.GaussianBlur(film, (0, 0), 0.6) + rng.normal(0, 0.006, SIZE).astype(np.float32)
    film[PICTURE.slices] = picture
    return film


def picture(shape=PICTURE.shape):
    return clean_clip(1, *shape)[0, ..., 0].copy()


@pytest.mark.parametrize("negative", [False, True])
@pytest.mark.parametrize(("perforations", "track"), [(True, "area"), (True, "density"), (True, None), (False, "area")])
def test_the_picture_is_found_inside_an_overscan(negative, perforations, track):
    film = overscanned(picture(), perforations=perforations, track=track)
    assert picture_area(0.7 - 0.6 * film if negative else film) == pytest.approx(PICTURE, abs=2)


def test_perforations_and_track_are_left_out_beside_a_picture_too_dark_to_have_an_edge():
    area = picture_area(overscanned(0.04 + 0.03 * picture()))
    assert 72 <= area.left <= PICTURE.left
    assert PICTURE.right <= area.right <= 328


@pytest.mark.parametrize("tone", [0, 1])
def test_bars_are_left_out(tone):
    framed = np.pad(picture(), ((30, 31), (0, 12)), constant_values=tone)
    assert picture_area(framed) == Box(30, 0, 234, 234)


def sky(window):
    window[np.arange(260)[:, None] < 70 + 25 * np.sin(np.arange(360) / 40)] = 1


def dark_side(window):
    window *= np.clip((np.arange(360) - 40) / 150, 0, 1)


def pillar(window):
    window[:, 60:75] = 0.02


def beam(window):
    window[30:40] = 0.02


def scratch_in_the_dark(window):
    dark_side(window)
    window[:, 30:32] = 1


def title_card(window):
    window[:] = 0
    for line in range(4):
        cv2.putText(card := np.zeros(SIZE, np.uint8), "THE HILL MILL", (20, 60 + 50 * line), 0, 1.3, 255, 2)
        window += card / 255


def blank(window):
    window[:] = 0.5


@pytest.mark.parametrize("staged", [sky, dark_side, pillar, beam, scratch_in_the_dark, title_card, blank])
def test_real_picture_is_not_taken_for_overscan(staged):
    window = picture(SIZE)
    staged(window)
    assert picture_area(window) == Box(0, 0, *SIZE)


def test_an_overscan_is_unchanged_and_the_picture_in_it_is_cleaned():
    clip = np.stack([overscanned(frame, seed) for seed, frame in enumerate(dirty_clip(6, *PICTURE.shape)[..., 0])])
    clip[2, 100:106, 2:8] = 1  # dirt, but not on the picture
    restored = wetgate.restore(clip)
    assert cleaned(frame[PICTURE.slices] for frame in restored)
    assert np.mean(restored != clip) < 0.01
    restored[:, *PICTURE.grown(2).slices] = clip[:, *PICTURE.grown(2).slices]
    assert np.array_equal(restored, clip)

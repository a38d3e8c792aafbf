import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import as_bytes, filmed, scenery, speck

from wetgate.image.frame import ArrayFrame
from wetgate.lab.evaluation.single_method import windows_of
from wetgate.pipeline.pool import sliding
from wetgate.timeline.pictures import MOST_COPIES, pictures
from wetgate.timeline.proxy import Proxy
from wetgate.timeline.window import TemporalWindow


def timeline(film, numbers=None, **options):
    return list(pictures(map(ArrayFrame, numbers or range(len(film)), as_bytes(film)), **options))


def shot_starts(found):
    return [picture.frame.number for picture in found if picture.back is None]


def test_a_cut_starts_a_shot_and_a_fast_pan_or_a_flash_does_not():
    film = filmed(np.concatenate([scenery(4, pan=14), scenery(4, pan=2, seed=5)]))
    film[6] *= 1.3
    assert shot_starts(timeline(film)) == [0, 4]


@pytest.mark.parametrize(
    "place, offsets", [(0, [1, 2, 3, 4]), (1, [-1, 1, 2, 3]), (3, [-1, 1, -2, 2]), (6, [-1, -2, -3, -4])]
)
def test_a_window_holds_the_four_nearest_pictures_of_its_shot(place, offsets):
    window = TemporalWindow.of(timeline(filmed(scenery(7, pan=2))), place)
    assert [each.offset for each in window.neighbours] == offsets


def test_a_gap_in_the_numbers_or_a_known_cut_starts_a_shot():
    assert shot_starts(timeline(filmed(scenery(6, pan=2)), [1, 2, 3, 9, 10, 11], cuts={11})) == [1, 9, 11]


def test_copies_with_codec_noise_are_one_picture():
    film = filmed(scenery(4, pan=1))[[0, 1, 1, 2, 3, 3, 3]]
    film += np.random.default_rng(0).normal(0, 0.003, film.shape)
    assert [len(picture.copies) for picture in timeline(film)] == [1, 2, 1, 3]


def test_a_speck_tells_two_frames_apart_however_still_the_picture():
    film = scenery(3)
    speck(film[1], 100, 100, radius=2)
    assert len(timeline(film)) == 3


def test_a_held_picture_is_not_folded_without_limit():
    film = filmed(scenery(1))[[0] * (MOST_COPIES + 3)]
    assert [len(picture.copies) for picture in timeline(film)] == [1] * len(film)


@pytest.mark.parametrize("grain", [0.012, 0.03])
def test_grain_is_measured(grain):
    frame = ArrayFrame(0, filmed(scenery(1), grain=grain)[0])
    assert Proxy.of(frame).grain == pytest.approx(grain, rel=0.25)


def test_a_neighbour_is_moved_and_matched_through_local_flicker():
    film = filmed(scenery(3, pan=4), grain=0.002)
    film[0] *= 1.1 + 0.12 * np.sin(np.linspace(0, 4, film.shape[2], dtype=np.float32))[:, None]
    window = windows_of(film)[1]
    assert np.median(np.abs(window.neighbours[0].aligned_luma() - window.proxy.luma)) < 0.006


@given(st.lists(st.booleans(), max_size=30), st.integers(0, 4))
def test_each_item_gets_exactly_its_neighbours_within_its_shot(starts, reach):
    shot = np.cumsum(starts)
    got = list(sliding(range(len(starts)), reach, starts.__getitem__))
    assert [window[place] for window, place in got] == list(range(len(starts)))
    for item, (window, _) in enumerate(got):
        assert list(window) == [n for n in range(len(starts)) if abs(n - item) <= reach and shot[n] == shot[item]]


@pytest.mark.parametrize(("shape", "texture"), [((1556, 2048), 0), ((240, 320), 0), ((240, 320), 0.03)])
def test_frames_of_a_locked_off_shot_with_fine_grain_are_not_repeats(shape, texture):
    still = scenery(1, shape=shape) + texture * np.random.default_rng(1).standard_normal((*shape, 1), np.float32)
    film = filmed(still[[0] * 9, ..., :1], grain=(2 if shape[0] > 1000 else 1) / 255)
    for frame in film[::4]:
        speck(frame, 100, 100, radius=6)
    assert [(len(picture.copies), picture.held) for picture in timeline(film)] == [(1, False)] * 9
    assert [len(picture.copies) for picture in timeline(film[[0, 1, 2, 2, 3, 4]])] == [1, 1, 2, 1, 1]


def test_frames_that_count_in_twos_follow_each_other_and_a_cut_may_fall_between_them():
    film = filmed(scenery(6, pan=2))
    assert shot_starts(timeline(film, [0, 2, 4, 8, 10, 12], cuts={11}, step=2)) == [0, 8, 12]

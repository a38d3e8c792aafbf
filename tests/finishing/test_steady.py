"""Weave goes, the camera's own motion stays, and no border shows."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from overscan import BORDER, GAUGES, HEIGHT, WIDTH, Gauge, grey, on_film, path_of, scanned, scenery, shot, still, unrest
from reels import FOOTAGE, needs_footage
from scans import saved

import wetgate
from wetgate.finishing.crop import fitted
from wetgate.finishing.film import Film
from wetgate.finishing.pose import centre_of, shifts
from wetgate.finishing.steady import PATH
from wetgate.finishing.trend import unrest as unrest_of
from wetgate.image.box import Box


def finished(tmp_path, frames, **options):
    summary = wetgate.finish(saved(tmp_path / "scan", frames), tmp_path / "out", workers=1, **options)
    return grey(tmp_path / "out"), summary


def shows_no_border(frames):
    return frames.min() > 0.18 and frames.max() < 0.82


def test_a_pan_loses_its_weave_and_keeps_its_course(tmp_path):
    camera = np.outer(1 - np.cos(np.linspace(0, np.pi, 20)), (20, 0))
    frames, summary = finished(tmp_path, scanned(shot(camera)))
    left = path_of(frames) - camera
    assert (summary.steadied_by, summary.shots) == ("picture", 1)
    assert np.abs(left - left.mean(0)).max() < 3 and unrest(left) < 0.15


def test_a_still_camera_is_held_still_on_each_side_of_a_cut(tmp_path):
    frames, summary = finished(tmp_path, scanned(np.vstack([still(8), still(8, seed=1)]), weave=0.8))
    assert summary.shots == 2 and summary.width * summary.height > 0.92 * WIDTH * HEIGHT
    assert np.abs(path_of(frames[:8])).max() < 0.2 and np.abs(path_of(frames[8:], seed=1)).max() < 0.2


def test_someone_who_sways_in_the_middle_and_falling_snow_do_not_pull_it(tmp_path):
    pictures, rng = still(12), np.random.default_rng(0)
    flakes = rng.uniform(0, 1, (60, 2)) * (WIDTH, HEIGHT)
    for t, picture in enumerate(pictures):
        left = 55 + round(6 * np.sin(1.3 * t))
        picture[35:115, left : left + 90] = scenery(2)[:80, :90]
        for x, y in (flakes + t * np.outer(np.linspace(2, 6, 60), (0.2, 1))) % (WIDTH, HEIGHT):
            cv2.circle(picture, (int(x), int(y)), 1, 0.8, -1)
    assert np.abs(path_of(finished(tmp_path, scanned(pictures, weave=0.8))[0])).max() < 0.4


@pytest.mark.parametrize("gauge", GAUGES)
def test_overscan_is_registered_and_cropped_away_and_a_hand_held_shot_stays_so(tmp_path, gauge):
    hand = np.cumsum(np.random.default_rng(1).normal(0, 2, (10, 2)), 0)
    frames, summary = finished(tmp_path, scanned(on_film(shot(hand), GAUGES[gauge]), jumps=[5]))
    assert summary.steadied_by == ("perforations" if GAUGES[gauge].perforations else "frame's edge")
    assert np.abs(path_of(frames) - (hand - hand[0])).max() < 0.25
    assert shows_no_border(frames) and frames[0].size > 0.93 * WIDTH * HEIGHT


def test_perforations_hold_a_picture_that_has_gone_black(tmp_path):
    pictures = still(10)
    pictures[4:7] = BORDER
    frames, _ = finished(tmp_path, scanned(on_film(pictures, GAUGES["super 8"]), jumps=[5]), crop="none")
    tops = [np.argmax(frame[:, 26] > 0.5) for frame in frames]
    assert np.ptp(tops) <= 1


def test_bars_and_a_caption_on_them_are_not_taken_for_the_film(tmp_path):
    frames = np.pad(scanned(still(10)), ((0, 0), (0, 0), (40, 40)))
    for frame in frames:
        frame[10:24, 6:30:4] = frame[10:24:6, 6:30] = 1
    frames, summary = finished(tmp_path, frames)
    assert summary.steadied_by == "picture" and shows_no_border(frames)
    assert unrest(path_of(frames)) < 0.15


def test_slices_of_the_next_frames_are_cropped_away_without_a_frame_line_or_a_margin(tmp_path):
    pictures = still(8) + np.linspace(0.1, -0.1, HEIGHT, dtype=np.float32)[:, None]
    _, summary = finished(tmp_path, scanned(on_film(pictures, Gauge(0, 0, 0)), weave=0.5))
    _, top, _, height = summary.crop
    assert 22 <= top < top + height <= 22 + HEIGHT < height + 34


def test_without_steadying_the_crop_leaves_room_for_the_weave(tmp_path):
    frames, summary = finished(tmp_path, scanned(on_film(still(8), GAUGES["super 8"]), jumps=[5]), steady=False)
    assert summary.steadied_by is None and shows_no_border(frames)
    assert unrest(path_of(frames)) > 1


@given(st.integers(0, 2**32 - 1), st.floats(0, 6), st.booleans())
def test_no_pose_brings_the_scans_edge_into_the_crop(seed, weave, jumps):
    shape, rng = (300, 400), np.random.default_rng(seed)
    poses = rng.normal(0, (weave, weave, weave / 3000), (250, 3))
    poses[100, 1] += 80 * jumps
    box, held = fitted(Film(shape, 1, Box(0, 0, *shape)), shape, np.zeros_like(poses), poses)
    corners = np.array([(x, y) for x in (box.left, box.right - 1) for y in (box.top, box.bottom - 1)]) - centre_of(
        shape
    )
    assert (np.abs(corners + shifts(held, corners)) <= centre_of(shape) + 0.05).all()
    assert box.area > 0.83 * 300 * 400


def test_a_trend_keeps_a_sudden_start_and_drops_a_jump():
    path = 4.0 * np.maximum(np.arange(120) - 60, 0)
    weave = np.random.default_rng(0).normal(0, 0.5, 120) + 20 * (np.arange(120) == 25)
    left = weave - unrest_of(np.diff(path + weave, 2)[:, None], PATH, 0.5)[:, 0]
    assert np.abs(left[:40]).max() < 0.7 and np.abs(left).max() < 6


@needs_footage
def test_a_real_35_mm_print_is_registered_on_its_perforations_and_cropped_to_its_picture(tmp_path):
    scans = (cv2.imread(str(path), cv2.IMREAD_REDUCED_GRAYSCALE_4) for path in sorted(FOOTAGE.glob("scans/35mm*/*")))
    _, summary = finished(tmp_path, list(scans))
    left, top, width, height = summary.crop
    assert summary.steadied_by == "perforations"
    assert 218 < left < 235 and 755 < left + width < 782 and 165 < top < 180 and 565 < top + height < 582

"""The default fill on large frames: its colour, its grain, and very many holes."""

from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reels import quantised
from scenes import error_left, filmed, restored, scenery, speck, visible

import wetgate
from wetgate.fill.holes import Hole
from wetgate.fill.network import network_fill
from wetgate.image.box import Box
from wetgate.image.coding import YCbCr
from wetgate.image.frame import ArrayFrame
from wetgate.timeline.pictures import pictures
from wetgate.timeline.window import TemporalWindow

SHAPE = (242, 1603)  # wider than its proxy, and no multiple of the step
MANY = 60
GRID = [(x, y) for y in (0, 80, 160, 241) for x in (*range(0, 1560, 78), 1602)]


@cache
def panning():
    return filmed(scenery(5, pan=3, shape=SHAPE))


def dirtied(clean, frame, places=GRID):
    """The film, and a hole around each speck."""
    film, holes = clean.copy(), []
    for seed, (x, y) in enumerate(places):
        speck(film[frame], x, y, radius=5, tone=(0.03, 0.98)[seed % 2], seed=seed)
        box = Box(y, x, y + 1, x + 1).grown(10).cut_to(Box(0, 0, *SHAPE))
        holes.append(Hole(box, np.ones(box.shape, bool), bool(seed % 2)))
    return film, holes


def scene_of(film, frame, coding=None):
    frames = [ArrayFrame(t, coding.samples(each) if coding else each, coding=coding) for t, each in enumerate(film)]
    window = TemporalWindow.of(list(pictures(frames, (), map)), frame)
    assert window.proxy.step == 2
    return window


def patched(frame, patches):
    frame = frame.copy()
    for patch in patches:
        frame[patch.rows, patch.columns] = patch.values
    return frame


def fine(picture):
    return cv2.Laplacian(np.ascontiguousarray(picture[..., 0]), -1)[1:-1, 1:-1].std()


@pytest.mark.parametrize("count, frame, channels", [(5, 2, 3), (5, 2, 1), (4, 1, 3), (3, 0, 3)])
def test_many_holes_are_filled_with_their_picture_and_grain(count, frame, channels):
    clean = np.ascontiguousarray(panning()[:count, ..., :channels])
    film, holes = dirtied(clean, frame)
    result = patched(film[frame], network_fill(scene_of(film, frame), holes))
    assert error_left(result, film[frame], clean[frame]) < 0.02 / 1.5
    grains = [[fine(each[hole.box.slices]) for hole in holes] for each in (result, clean[frame])]
    assert 0.85 < np.median(np.divide(*grains)) < 1.15


def test_many_holes_in_video_are_filled_too():
    film, holes = dirtied(panning(), 2)
    window = scene_of(film, 2, YCbCr(np.dtype(np.uint16), 1023, (2, 2)))
    assert error_left(patched(film[2], network_fill(window, holes)), film[2], panning()[2]) < 0.04


def test_dirt_on_a_neighbour_is_outvoted():
    film, holes = dirtied(panning(), 2)
    for x, y in GRID:
        speck(film[1], x + 3, y, radius=5, tone=0.03, seed=x)
    assert error_left(patched(film[2], network_fill(scene_of(film, 2), holes)), film[2], panning()[2]) < 0.04


@settings(max_examples=8)
@given(st.integers(0, 999))
def test_any_holes_get_a_value_for_exactly_their_pixels(seed):
    rng, holes = np.random.default_rng(seed), []
    for y, x, tall, wide in rng.integers((0, 0, 1, 1), (*SHAPE, 40, 40), size=(MANY, 4)).tolist():
        box = Box(y, x, y + tall, x + wide).cut_to(Box(0, 0, *SHAPE))
        matte = rng.random(box.shape) < rng.random()
        matte[-1, -1] = True
        holes.append(Hole(box, matte, bool(seed % 2)))
    film = panning() + (rng.random((5, 1, SHAPE[1], 1), np.float32) < 0.02) * np.float32(0.2)
    for hole, patch in zip(holes, network_fill(scene_of(film, 2), holes), strict=True):
        assert np.array_equal(np.column_stack([patch.rows, patch.columns]), np.argwhere(hole.matte) + hole.box[:2])
        assert np.isfinite(patch.values).all() and 0 <= patch.opacity.min() <= patch.opacity.max() <= 1


def test_a_filthy_reel_is_cleaned_alike_by_any_number_of_workers():
    film, rng = panning().copy(), np.random.default_rng(0)
    for frame in film[2:4]:  # the same specks, shifted, would be things that drift together
        for x, y, radius, seed in rng.integers((0, 0, 2, 0), (*SHAPE[::-1], 7, 9999), (len(GRID), 4)).tolist():
            speck(frame, x, y, radius=radius, tone=(0.03, 0.98)[seed % 2], seed=seed)
    one, seven = (list(wetgate.restore_frames(quantised(film, 16), workers=count)) for count in (1, 7))
    assert min(len(each.repairs) for each in one[2:4]) >= MANY
    assert np.array_equal(*([each.frame for each in run] for run in (one, seven)))
    assert error_left(one[2].frame / 65535, film[2], panning()[2]) < 0.15


@pytest.mark.parametrize("shape", [(240, 320), SHAPE])
def test_a_fill_takes_its_own_frames_colour_when_the_dyes_flicker(shape):
    clean = filmed(scenery(5, pan=2, shape=shape))
    clean[2] += np.float32([0.05, 0, -0.05])
    film = clean.copy()
    speck(film[2], 160, 120, radius=9)
    cast = (restored(film) - clean)[2, 116:124, 156:164].mean((0, 1))
    assert abs(cast[0] - cast[2]) < 0.02
    assert visible(restored(film), clean) < 14


def test_sharp_texture_is_not_copied_into_a_fill_as_grain():
    shot = np.full((5, *SHAPE, 3), 0.5, np.float32) + np.linspace(-0.1, 0.1, SHAPE[0], dtype=np.float32)[:, None, None]
    shot[:, 60:180, 740:860] += np.random.default_rng(0).normal(0, 0.08, (120, 120, 1))
    clean = filmed(shot, grain=0.005)
    film, holes = dirtied(clean, 2, [(800, 120)])
    error = patched(film[2], network_fill(scene_of(film, 2), holes)) - clean[2]
    assert error[117:123, 797:803].std() < 0.03


def test_a_lit_face_in_a_dark_scene_keeps_its_stronger_grain():
    shot = np.full((5, *SHAPE, 3), 0.05, np.float32)
    shot[:, :, 650:950] = 0.6
    clean = shot + (filmed(shot, grain=0.03) - shot) * shot / np.float32(0.6)
    film, (hole,) = dirtied(clean, 2, [(800, 120)])
    result = patched(film[2], network_fill(scene_of(film, 2), [hole]))
    assert 0.8 < fine(result[hole.box.slices]) / fine(clean[2][hole.box.slices]) < 1.2

"""The default path's Numba kernels, each against a plain reference."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import scenery
from scipy import ndimage

from wetgate.dirt.blobs import blobs_of
from wetgate.fill.membrane import membrane
from wetgate.motion.match import mismatch
from wetgate.motion.refine import anchors, shifts_at
from wetgate.motion.warp import aligned

seeds, sides = st.integers(0, 2**16), st.integers(1, 70)


@given(seeds, sides, sides)
def test_blobs_are_the_seeded_connected_regions(seed, height, width):
    signed = np.random.default_rng(seed).standard_normal((height, width), np.float32)
    blobs, wanted = blobs_of(signed, 2, 1), set()
    for sign in (-1, 1):
        labels, _ = ndimage.label(sign * signed > 1, np.ones((3, 3)))
        wanted |= {(sign, *np.flatnonzero(labels == label)) for label in labels[sign * signed > 2]}
    places = (np.sort(np.ravel_multi_index(blobs.pixels(i), signed.shape)) for i in range(len(blobs.sign)))
    assert {(sign, *each) for sign, each in zip(blobs.sign, places, strict=True)} == wanted


@given(seeds, sides, sides, st.integers(-80, 80))
def test_mismatch_is_the_mean_difference_at_each_shift(seed, height, width, dx):
    rng = np.random.default_rng(seed)
    there, expected = rng.random((height, width), np.float32), rng.random(9, np.float32)
    rows, columns = rng.integers(height, size=9, dtype=np.int32), rng.integers(width, size=9, dtype=np.int32)
    costs = mismatch(there, rows, columns, expected, 1, dx, 2, 1)
    for y, x in np.ndindex(5, 5):
        seen = there[np.clip(rows + y - 1, 0, height - 1), np.clip(columns + dx + x - 2, 0, width - 1)]
        assert costs[y, x] == pytest.approx(np.abs(seen - expected).mean(), abs=1e-5)


@given(seeds, st.floats(-6, 6), st.floats(-6, 6))
def test_a_steady_flow_warps_as_a_plain_shift(seed, dx, dy):
    there = np.random.default_rng(seed).random((48, 64), np.float32)
    flow, lift = np.full((24, 32, 2), (dx / 2, dy / 2), np.float32), np.full((3, 4), 0.1, np.float32)
    wanted = 2 * ndimage.shift(there, (-dy, -dx), order=1, mode="nearest") + 0.1
    assert np.allclose(aligned(there, flow, 2.0, lift, 10, 17, 25, 30), wanted[10:35, 17:47], atol=1e-4)


@given(seeds, sides, sides)
def test_a_membrane_keeps_what_is_known_and_stays_within_its_range(seed, height, width):
    rng = np.random.default_rng(seed)
    values, known = rng.random((height, width, 2), np.float32), rng.random((height, width)) < 0.2
    known[0, 0] = True
    filled = membrane(values, known.astype(np.float32))
    assert np.array_equal(filled[known], values[known])
    assert values[known].min() - 1e-5 <= filled.min() and filled.max() <= values[known].max() + 1e-5


def test_motion_is_found_around_a_hole_whatever_is_in_it():
    there = scenery(1)[0, ..., 0] + cv2.blur(np.random.default_rng(0).random((240, 320), np.float32), (3, 3))
    here, hole = ndimage.shift(there, (1.5, -3.0), order=3), np.zeros(there.shape, bool)
    hole[100:112, 150:162] = True
    here[hole] = 0
    still, dark = np.zeros((240, 320, 2), np.float32), np.zeros((2, 2), np.float32)
    assert np.allclose(shifts_at(here, there, still, 1.0, dark, anchors(hole, ~hole)[1]), (3.0, -1.5), atol=0.2)


def test_the_output_does_not_depend_on_which_kernels_a_process_loaded_first():
    script = """
import sys, numpy as np, wetgate
from reels import dirty_clip, quantised
film = quantised(dirty_clip(6), 16)
if sys.argv[1] == "still first":
    wetgate.restore(film[0], mask=np.eye(*film.shape[1:3], dtype=bool))
sys.stdout.buffer.write(wetgate.restore(film).tobytes())
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", script, order], cwd=Path(__file__).parent)
        for order in ("still first", "reel only")
    )
    assert first == second

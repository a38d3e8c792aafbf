"""The default path's Numba kernels, each against a plain reference."""

import subprocess
import sys
from pathlib import Path

import cv2
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import scenery
from scipy import ndimage

from wetgate._compiled.simd import load, total
from wetgate.dirt.blobs import blobs_of
from wetgate.fill.push_pull import push_pull
from wetgate.image.box import Box
from wetgate.image.frame import ArrayFrame, RepairedFrame
from wetgate.image.repair import Repair
from wetgate.kinds import Kind
from wetgate.models.sparse_grid import SparseGrid
from wetgate.motion.block_matching import CELL
from wetgate.motion.flow import Flow, pyramid_of
from wetgate.motion.point_matching import least, sad_costs
from wetgate.motion.refine import anchors, shifts_at
from wetgate.motion.sampling import warped_difference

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


@given(seeds, sides, sides, st.integers(-80, 80) | st.integers(-3, 3), st.sampled_from([1, 8]))
def test_mismatch_is_the_mean_difference_at_each_shift(seed, height, width, dx, shrink):
    rng = np.random.default_rng(seed)
    there, expected = rng.random((height, width), np.float32), rng.random(9, np.float32)
    rows, columns = rng.integers(height, size=9, dtype=np.int32), rng.integers(width, size=9, dtype=np.int32)
    rows, columns = rows // shrink + height // 3, columns // shrink + width // 3
    costs = sad_costs(there, rows, columns, expected, 1, dx, 1, np.empty((16, 16), np.float32))
    for y, x in np.ndindex(16, 16):
        seen = there[np.clip(rows + y - 7, 0, height - 1), np.clip(columns + dx + x - 8, 0, width - 1)]
        assert costs[y, x] == pytest.approx(np.abs(seen - expected).mean(), abs=1e-5)
    assert least(costs) == costs.min()


@given(seeds, sides, sides, st.floats(-6, 6), st.floats(-6, 6))
def test_a_steady_flow_warps_as_a_plain_shift(seed, height, width, dx, dy):
    there = np.random.default_rng(seed).random((height, width), np.float32)
    flow, lift = np.full((5, 7, 2), (7 * dx / width, 5 * dy / height), np.float32), np.full((3, 4), 0.1, np.float32)
    box, part = np.array([seed % 9, -3, 60, 45]), np.s_[seed % 9 : 60, :45]
    wanted = 2 * ndimage.shift(there, (-dy, -dx), order=1, mode="nearest") + 0.1
    assert np.allclose(
        warped_difference(there, there, flow, 2.0, lift, box[None])[part], (wanted - there)[part], atol=1e-4
    )


@pytest.mark.parametrize("shift", [(0, 0), (0.4, -1.3), (-17.5, 6.2)])
def test_flow_finds_a_pan_to_a_fraction_of_a_pixel_and_is_not_bent_by_dirt(shift):
    here = scenery(1)[0, ..., 0] + cv2.blur(np.random.default_rng(0).random((240, 320), np.float32), (5, 5))
    there = ndimage.shift(here, shift[::-1], order=3, mode="nearest")
    here[110:122, 150:162] = 0
    errors = np.abs(CELL * Flow.between(pyramid_of(here), pyramid_of(there)).grid - shift).max(2)
    assert np.median(errors) < 0.1
    assert errors[26:32, 36:42].max() < 1


@given(seeds, st.integers(1, 30), st.integers(0, 3))
def test_a_sparse_grid_holds_the_cells_near_each_site_and_its_tables_name_their_neighbours(seed, count, margin):
    sites, rows, columns = np.random.default_rng(seed).integers((3, 30, 30), size=(count, 3), dtype=np.int32).T
    sparse_grid = SparseGrid.near(sites, rows, columns, margin)
    disc = [(v, u) for v in range(-3, 4) for u in range(-3, 4) if v * v + u * u <= margin * (margin + 1)]
    given = list(zip(sites.tolist(), rows.tolist(), columns.tolist(), strict=True))
    cells = sorted({(site, y // 2 + v, x // 2 + u) for site, y, x in given for v, u in disc})
    assert np.array_equal(np.column_stack([sparse_grid.sites, sparse_grid.tops // 2, sparse_grid.lefts // 2]), cells)
    numbers = [4 * cells.index((site, y // 2, x // 2)) + 2 * (y % 2) + x % 2 for site, y, x in given]
    assert sparse_grid.pixels(sites, rows, columns).tolist() == numbers
    for level, around in enumerate(sparse_grid.around):
        at = {cell: place for place, cell in enumerate(cells)}
        steps = [(v, u) for v in (-1, 0, 1) for u in (-1, 0, 1)]
        assert around.tolist() == [[at.get((s, y + v, x + u), at[s, y, x]) for v, u in steps] for s, y, x in cells]
        if level < len(sparse_grid.parents):
            fine, cells = cells, sorted({(s, y // 2, x // 2) for s, y, x in cells})
            parents = [4 * cells.index((s, y // 2, x // 2)) + 2 * (y % 2) + x % 2 for s, y, x in fine]
            assert sparse_grid.parents[level].tolist() == parents
            assert sparse_grid.children[level].ravel()[parents].tolist() == list(range(len(fine)))


@given(seeds, sides, sides, st.integers(1, 6))
def test_a_repaired_frame_reads_as_its_repairs_applied_in_order(seed, height, width, side):
    rng, repairs = np.random.default_rng(seed), []
    before = rng.integers(256, size=(height, width, 3), dtype=np.uint8)
    after = before.copy()
    for share in (0.5, 0.05):
        rows, columns = np.int32(np.nonzero(rng.random((height, width)) < share * rng.random() + 1 / before.size**0.5))
        if len(rows):
            after[rows, columns] = new = rng.integers(256, size=(len(rows), 3), dtype=np.uint8)
            repairs.append(Repair(0, Kind.DIRT, rows, columns, new[:, 0], new, new, 1.0))
    frame = RepairedFrame(ArrayFrame(0, before), repairs)
    tops, lefts = rng.integers((height, width), size=(9, 2), dtype=np.int32).T.copy()
    assert np.array_equal(frame.samples(frame.box), after)
    assert np.array_equal(frame.samples_at(tops, lefts), after[tops, lefts])
    for top, left, window in zip(tops, lefts, frame.samples_in(tops, lefts, side), strict=True):
        assert np.array_equal(window, Box(top, left, top + side, left + side).crop(after))


@given(seeds, sides, sides)
def test_a_push_pull_fill_keeps_what_is_known_and_stays_within_its_range(seed, height, width):
    rng = np.random.default_rng(seed)
    values, known = rng.random((height, width, 2), np.float32), rng.random((height, width)) < 0.2
    known[0, 0] = True
    filled = push_pull(values, known.astype(np.float32))
    assert np.array_equal(filled[known], values[known])
    assert values[known].min() - 1e-5 <= filled.min() and filled.max() <= values[known].max() + 1e-5


def test_motion_is_found_around_a_hole_whatever_is_in_it():
    there = scenery(1)[0, ..., 0] + cv2.blur(np.random.default_rng(0).random((240, 320), np.float32), (3, 3))
    here, hole = ndimage.shift(there, (1.5, -3.0), order=3), np.zeros(there.shape, bool)
    hole[100:112, 150:162] = True
    here[hole] = 0
    still, dark = np.zeros((60, 80, 2), np.float32), np.zeros((2, 2), np.float32)
    assert np.allclose(shifts_at(here, there, still, 1.0, dark, anchors(hole, ~hole, 0, 0)[1]), (-1.5, 3.0), atol=0.2)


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
        subprocess.check_output([sys.executable, "-c", script, order], cwd=Path(__file__).parents[1] / "support")
        for order in ("still first", "reel only")
    )
    assert first == second


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="it needs NUMBA_BOUNDSCHECK=1")
@pytest.mark.parametrize(("row", "column"), [(1, 1), (0, -1)])
def test_with_bounds_checks_a_vector_beyond_its_array_is_an_error(row, column):
    summed, picture = numba.njit(lambda picture, y, x: total(load(picture, y, x))), np.ones((2, 8), np.float32)
    assert summed(picture, 0, 5) == 8
    with pytest.raises(IndexError):
        summed(picture, row, column)

"""Measures of a blob that tell dirt from picture: its shape, its tone, and how well motion holds around it.

They extend the object features of Licsár's paper. Tones are shares of the contrast, turned so that the blob is
dark, which makes a negative and a print look alike. Lengths are in pixels of the sketch.
"""

from __future__ import annotations

import numpy as np

from wetgate.dirt.blobs import Blobs
from wetgate.dirt.screen import Screening
from wetgate.dirt.shapes import axes, parallels
from wetgate.kernels import STEADY, kernel
from wetgate.motion.match import NEAR, least, mismatch
from wetgate.repair import Array
from wetgate.timeline.scene import Scene, Views

_MEASURED = (
    *("area", "length", "breadth", "peak", "depth", "tone", "darkest", "tone_behind", "spread", "spread_behind"),
    *("disagreement", "stands_out", "stands_out_behind", "ring_spread", "ring_error_least", "ring_error_most"),
    *("ring_spikes", "wide_error_least", "wide_error_most", "wide_spikes", "match_least", "match_most"),
    *("travel", "tearing", "outside", "light"),
)
CLUES = (*_MEASURED, "parallel", "parallel_share", "crowd", "noise", "one_sided")

SAMPLES = 24  # points of a blob that are matched and ringed
RING = 3
WIDE = 6  # spacing of the 7 x 7 points that judge the surroundings


def clues(scene: Scene, screening: Screening, blobs: Blobs) -> Array:
    """(blobs, len(CLUES)) float32."""
    sketch, nearest = scene.sketch, scene.neighbours[:2]
    measured = _measure(
        *blobs[:5],
        sketch.luma,
        screening.spikes,
        screening.changes,
        screening.unmoved,
        sketch.black,
        sketch.white,
        sketch.contrast,
    )
    parallel, share = parallels(screening.streaks, blobs)
    shared = len(screening.blobs.sign), screening.noise / sketch.contrast, nearest[0].offset * nearest[1].offset > 0
    return np.column_stack([measured, parallel, share, np.tile(shared, (len(measured), 1))]).astype(np.float32)


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def sample(ys: Array, xs: Array, shape: tuple[int, int], reach: int) -> tuple[Array, Array, int]:
    """Up to SAMPLES pixels of a blob, then pixels about `reach` outside it; and how many are of the first sort."""
    top, left = ys.min() - reach, xs.min() - reach
    member = np.zeros((ys.max() - top + reach + 1, xs.max() - left + reach + 1), np.bool_)
    for j in range(len(ys)):
        member[ys[j] - top, xs[j] - left] = True
    rows, columns = np.empty(2 * SAMPLES, np.int32), np.empty(2 * SAMPLES, np.int32)
    inner = min(SAMPLES, len(ys))
    for j in range(inner):
        rows[j], columns[j] = ys[j * len(ys) // inner], xs[j * len(ys) // inner]
    for j in range(SAMPLES):
        y, x = rows[j % inner] - top, columns[j % inner] - left
        dy, dx = (-1, -1, 0, 1, 1, 1, 0, -1)[3 * j % 8], (0, 1, 1, 1, 0, -1, -1, -1)[3 * j % 8]
        while member[y + dy, x + dx]:
            y, x = y + dy, x + dx
        rows[inner + j] = min(max(top + y + dy * reach, 0), shape[0] - 1)
        columns[inner + j] = min(max(left + x + dx * reach, 0), shape[1] - 1)
    return rows[: inner + SAMPLES], columns[: inner + SAMPLES], inner


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _tones(rows: Array, columns: Array, luma: Array, spikes: Array, first: Array, second: Array) -> tuple[float, ...]:
    """Over some points: mean and spread here and behind; errors against each neighbour, between them; spikes."""
    here = here2 = behind = behind2 = error1 = error2 = apart = spiky = 0.0
    for j in range(len(rows)):
        y, x = rows[j], columns[j]
        g = luma[y, x]
        a, b = g + first[y, x], g + second[y, x]
        here, here2, behind, behind2 = here + g, here2 + g * g, behind + (a + b) / 2, behind2 + ((a + b) / 2) ** 2
        error1, error2, apart, spiky = (
            error1 + abs(g - a),
            error2 + abs(g - b),
            apart + abs(a - b),
            spiky + abs(spikes[y, x]),
        )
    n = len(rows)
    spread, spread_behind = np.sqrt(abs(here2 / n - (here / n) ** 2)), np.sqrt(abs(behind2 / n - (behind / n) ** 2))
    return (
        here / n,
        spread,
        behind / n,
        spread_behind,
        min(error1, error2) / n,
        max(error1, error2) / n,
        apart / n,
        spiky / n,
    )


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _measure(
    rows: Array,
    columns: Array,
    start: Array,
    stop: Array,
    signs: Array,
    luma: Array,
    spikes: Array,
    changes: tuple[Array, Array],
    neighbours: Views,
    black: float,
    white: float,
    contrast: float,
) -> Array:
    (height, width), (unmoved, flows, lifts, gains) = luma.shape, neighbours
    grid_height, grid_width = flows[0].shape[:2]
    zoom = width / grid_width
    out = np.empty((len(start), len(_MEASURED)), np.float32)
    wide_rows, wide_columns = np.empty(49, np.int32), np.empty(49, np.int32)
    expected, costs = np.empty(2 * SAMPLES, np.float32), np.empty((2 * NEAR, 2 * NEAR), np.float32)
    for i in range(len(start)):
        ys, xs, sign = rows[start[i] : stop[i]], columns[start[i] : stop[i]], signs[i]
        end, unit = white if sign > 0 else black, -sign / contrast
        length, breadth, _ = axes(ys, xs)
        peak, darkest = 0.0, 1e9
        for j in range(len(ys)):
            peak, darkest = max(peak, sign * spikes[ys[j], xs[j]]), min(darkest, (luma[ys[j], xs[j]] - end) * unit)
        point_rows, point_columns, inner = sample(ys, xs, luma.shape, RING)
        y, x = ys[len(ys) // 2], xs[len(xs) // 2]
        spacing = WIDE + int(length / 4)
        for j in range(49):
            wide_rows[j] = min(max(y + (j // 7 - 3) * spacing, 0), height - 1)
            wide_columns[j] = min(max(x + (j % 7 - 3) * spacing, 0), width - 1)
        core = _tones(point_rows[:inner], point_columns[:inner], luma, spikes, changes[0], changes[1])
        ring = _tones(point_rows[inner:], point_columns[inner:], luma, spikes, changes[0], changes[1])
        wide = _tones(wide_rows, wide_columns, luma, spikes, changes[0], changes[1])

        # If the blob, with its ring, is somewhere close by in a neighbour, then it was the motion that failed.
        lowest, most, travel, tearing, outside, light = 1e9, 0.0, 0.0, 0.0, 0.0, 0.0
        v, u = y * grid_height // height, x * grid_width // width
        for k in range(2):
            flow, lift = flows[k], lifts[k][y * lifts[k].shape[0] // height, x * lifts[k].shape[1] // width]
            dy, dx = round(flow[v, u, 1] * height / grid_height), round(flow[v, u, 0] * zoom)
            for j in range(len(point_rows)):
                expected[j] = (luma[point_rows[j], point_columns[j]] - lift) / gains[k]
            best = float(least(mismatch(unmoved[k], point_rows, point_columns, expected, dy, dx, 1, costs)))
            lowest, most, travel = min(lowest, best), max(most, best), travel + np.hypot(dy, dx)
            for j in range(4):
                b = min(max(v + (-1, 1, 0, 0)[j], 0), grid_height - 1)
                a = min(max(u + (0, 0, -1, 1)[j], 0), grid_width - 1)
                tearing += zoom * (abs(flow[b, a, 0] - flow[v, u, 0]) + abs(flow[b, a, 1] - flow[v, u, 1])) / 8
            outside += min(y + dy, x + dx, height - 1 - y - dy, width - 1 - x - dx) < 2
            light += sign * (lift + (gains[k] - 1) * core[2]) / contrast / 2

        depth, c = core[7] + 1e-6, contrast
        out[i, :7] = float(len(ys)), length, breadth, peak / c, depth / c, (core[0] - end) * unit, darkest
        out[i, 7:11] = (core[2] - end) * unit, core[1] / c, core[3] / c, core[6] / depth
        out[i, 11:13] = (core[0] - ring[0]) * sign / depth, (core[2] - ring[2]) * sign / depth
        out[i, 13:20] = ring[1] / c, ring[4] / c, ring[5] / c, ring[7] / depth, wide[4] / c, wide[5] / c, wide[7] / c
        out[i, 20:] = lowest / depth, most / depth, travel, tearing, outside, light
    return out

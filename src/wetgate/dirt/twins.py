"""Looks for a blob's twin in the neighbouring pictures, further off than motion is followed.

A ball in flight is on one frame only at any one place, just as dirt is. What gives it away is a twin in each
neighbour, the three of them evenly spaced along a line.
"""

from __future__ import annotations

import cv2
import numpy as np
from numba import njit

from wetgate.dirt.blobs import Blobs
from wetgate.dirt.clues import sample
from wetgate.dirt.screen import Screening, Unmoved
from wetgate.kernels import STEADY
from wetgate.motion.match import mismatch
from wetgate.motion.refine import motion_around
from wetgate.motion.warp import read_grid
from wetgate.repair import Array
from wetgate.timeline.scene import Scene

_SOUGHT = ("least", "most", "flight", "speed", "chance")
TWIN_CLUES = tuple(f"{kind}_{clue}" for kind in ("opaque_twin", "sheer_twin") for clue in _SOUGHT)

REACH = 24  # strides, each about a quarter of the blob's size


def twins(scene: Scene, screening: Screening, blobs: Blobs) -> Array:
    """(blobs, len(TWIN_CLUES)) float32. A mismatch of 0 is a perfect twin; where nothing is, it is about 1."""
    luma, nearest = scene.sketch.luma, scene.neighbours[:2]
    return _search(
        *blobs[:4],
        luma,
        (cv2.subtract(screening.aligned[0], luma), cv2.subtract(screening.aligned[1], luma)),
        screening.unmoved,
        nearest[1].offset // nearest[0].offset,
    )


@njit(cache=True, nogil=True, fastmath=STEADY)
def _search(
    rows: Array,
    columns: Array,
    start: Array,
    stop: Array,
    luma: Array,
    changes: tuple[Array, Array],
    neighbours: Unmoved,
    ratio: int,
) -> Array:
    out, side, shape = np.empty((len(start), len(TWIN_CLUES)), np.float32), 2 * REACH + 1, luma.shape
    unmoved, flows, lifts, gains = neighbours
    costs = np.empty((2, 2, side, side), np.float32)
    for i in range(len(start)):
        ys, xs = rows[start[i] : stop[i]], columns[start[i] : stop[i]]
        stride = max(1, round(np.sqrt(len(ys)) / 4), max(ys.max() - ys.min(), xs.max() - xs.min()) // 24)
        point_rows, point_columns, inner = sample(ys, xs, shape, 2 * stride + 1)
        inner_rows, inner_columns = point_rows[:inner], point_columns[:inner]
        tones, marks, depth = np.empty(inner, np.float32), np.zeros(len(point_rows), np.float32), 1e-6
        for j in range(inner):
            marks[j] = -(changes[0][point_rows[j], point_columns[j]] + changes[1][point_rows[j], point_columns[j]]) / 2
            depth += abs(marks[j]) / inner
        for k in range(2):
            dy, dx = motion_around(flows[k], 1.0 * ys[0], 1.0 * xs[0], 10.0 * stride, shape)
            lift = read_grid(lifts[k], ys[0], xs[0], shape)
            for j in range(inner):
                tones[j] = (luma[point_rows[j], point_columns[j]] - lift) / gains[k]
            # An opaque twin has the blob's tones, in a place that has changed. A sheer one makes the same mark.
            tone = mismatch(unmoved[k], inner_rows, inner_columns, tones, dy, dx, REACH, stride)
            change = mismatch(changes[k], inner_rows, inner_columns, 0 * tones, 0, 0, REACH, stride)
            mark = mismatch(changes[k], point_rows, point_columns, marks, 0, 0, REACH, stride)
            for y in range(side):
                for x in range(side):
                    costs[0, k, y, x] = (tone[y, x] + 0.1 * depth) / (min(change[y, x], depth) + 0.1 * depth)
                    costs[1, k, y, x] = len(marks) * mark[y, x] / (inner * depth)
        out[i, : len(_SOUGHT)], out[i, len(_SOUGHT) :] = _flight(costs[0], ratio), _flight(costs[1], ratio)
    return out


@njit(cache=True, nogil=True, fastmath=STEADY)
def _flight(costs: Array, ratio: int) -> tuple[float, float, float, float, float]:
    """The _SOUGHT clues, from the cost of every shift in two neighbours; the second is `ratio` times as far in time."""
    side, first, second = costs.shape[1], 1.0 * costs[0].min(), 1.0 * costs[1].min()
    flight, speed, alike = 4.0, 0.0, 0
    for y in range(side):
        for x in range(side):
            alike += costs[0, y, x] < first + 0.15
            if costs[0, y, x] > min(first + 0.25, flight):
                continue
            pace = np.hypot(y - REACH, x - REACH)
            v, u, slack = REACH + ratio * (y - REACH), REACH + ratio * (x - REACH), 2 + int(pace / 4)
            for b in range(max(v - slack, 0), min(v + slack + 1, side)):
                for a in range(max(u - slack, 0), min(u + slack + 1, side)):
                    if max(costs[0, y, x], costs[1, b, a]) < flight:
                        flight, speed = max(costs[0, y, x], costs[1, b, a]), pace
    return min(first, second), max(first, second), flight, speed, alike / side**2

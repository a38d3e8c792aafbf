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
from wetgate.dirt.screen import Screening
from wetgate.motion.match import mismatch
from wetgate.repair import Array
from wetgate.timeline.scene import Scene

TWIN_CLUES = ("twin_least", "twin_most", "flight", "flight_speed", "twin_chance")

REACH = 24  # strides, each about a quarter of the blob's size


def twins(scene: Scene, screening: Screening, blobs: Blobs) -> Array:
    """(blobs, len(TWIN_CLUES)) float32. A mismatch of 0 is a perfect twin; where nothing is, it is about 1."""
    luma, nearest = scene.sketch.luma, scene.neighbours[:2]
    changes = tuple(cv2.subtract(each, luma) for each in screening.aligned)
    return _search(*blobs[:4], luma, screening.aligned, changes, nearest[1].offset // nearest[0].offset)


@njit(cache=True, nogil=True, fastmath=True)
def _search(
    rows: Array,
    columns: Array,
    start: Array,
    stop: Array,
    luma: Array,
    aligned: tuple[Array, Array],
    changes: tuple[Array, Array],
    ratio: int,
) -> Array:
    out = np.empty((len(start), len(TWIN_CLUES)), np.float32)
    side = 2 * REACH + 1
    costs = np.empty((2, side, side), np.float32)
    for i in range(len(start)):
        ys, xs = rows[start[i] : stop[i]], columns[start[i] : stop[i]]
        stride = max(1, round(np.sqrt(len(ys)) / 4), (max(ys.max() - ys.min(), xs.max() - xs.min())) // 24)
        point_rows, point_columns, inner = sample(ys, xs, luma.shape, 2 * stride)
        tones, marks, depth = np.empty(inner, np.float32), np.zeros(len(point_rows), np.float32), 1e-6
        for j in range(inner):
            y, x = point_rows[j], point_columns[j]
            tones[j], marks[j] = luma[y, x], -(changes[0][y, x] + changes[1][y, x]) / 2
            depth += abs(marks[j])
        for k in range(2):
            # A twin has the blob's tones, and makes the same mark on a picture that is otherwise unchanged.
            tone = mismatch(aligned[k], point_rows[:inner], point_columns[:inner], tones, 0, 0, REACH, stride)
            mark = mismatch(changes[k], point_rows, point_columns, marks, 0, 0, REACH, stride)
            for y in range(side):
                for x in range(side):
                    costs[k, y, x] = (0.3 * inner * tone[y, x] + 0.7 * len(marks) * mark[y, x]) / depth
        first, second = costs[0].min(), costs[1].min()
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
        out[i, :2] = min(first, second), max(first, second)
        out[i, 2:] = flight, speed, alike / side**2
    return out

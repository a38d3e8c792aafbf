"""Searches for a match of each blob in the neighbouring pictures, further off than motion is followed.

A ball in flight is on one frame only at any one place, just as dirt is. What gives it away is a match in each
neighbour, the three of them evenly spaced along a line.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blob_features import SAMPLES, sample_points
from wetgate.dirt.blobs import Blobs
from wetgate.dirt.rank_order import RankOrder
from wetgate.image.box import OUTWARDS
from wetgate.motion.point_matching import least, sad_costs
from wetgate.motion.refine import motion_around
from wetgate.motion.sampling import read_grid
from wetgate.timeline.window import NeighbourArrays, TemporalWindow

REACH = 24  # strides, each about a quarter of the blob's size
OPAQUE, TRANSPARENT = 0, 1  # the two ways of matching


class _Trajectory(NamedTuple):
    least: float  # the better of the two neighbours' best costs
    most: float
    flight: float  # the cost of the best pair of matches that lie on a line through the blob, evenly spaced
    speed: float  # of that pair, in strides
    chance: float  # the share of all shifts that match nearly as well as the best


_EACH = len(_Trajectory._fields)
TRAJECTORY_FEATURES = tuple(f"{kind}_{name}" for kind in ("opaque_twin", "sheer_twin") for name in _Trajectory._fields)


def trajectory_features(window: TemporalWindow, ranked: RankOrder, blobs: Blobs) -> Array:
    """(blobs, len(TWIN_CLUES)) float32. A mismatch of 0 is a perfect match; where nothing is, it is about 1."""
    luma, nearest, boxes = window.proxy.luma, window.neighbours[:2], blobs.corners()
    extents, breadths = (boxes[:, 2:] - boxes[:, :2]).max(1) - 1, np.rint(np.sqrt(blobs.stop - blobs.start) / 4)
    strides = np.maximum(np.maximum(breadths, extents // 24), 1).astype(np.int64)
    searched = boxes + (REACH + 4) * strides[:, None] * OUTWARDS
    # The flow steers round a small thing that only the neighbour shows, and that is just what is sought.
    first, second = (replace(each, flow=each.flow.smoothed).warped_difference(luma, searched) for each in nearest)
    return _search(*blobs[:4], strides, luma, (first, second), ranked.unaligned, nearest[1].offset // nearest[0].offset)


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _search(
    rows: Array,
    columns: Array,
    start: Array,
    stop: Array,
    strides: Array,
    luma: Array,
    changes: tuple[Array, Array],
    neighbours: NeighbourArrays,
    ratio: int,
) -> Array:
    out, side, shape = np.empty((len(start), len(TRAJECTORY_FEATURES)), np.float32), 2 * REACH, luma.shape
    (unaligned, flows, lifts, gains), nothing = neighbours, np.zeros(SAMPLES, np.float32)
    costs, found = np.empty((2, 2, side, side), np.float32), np.empty((3, side, side), np.float32)
    for i in range(len(start)):
        ys, xs = rows[start[i] : stop[i]], columns[start[i] : stop[i]]
        stride = strides[i]
        point_rows, point_columns, inner = sample_points(ys, xs, shape, 2 * stride + 1)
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
            # An opaque object has the blob's tones, where something changed. A transparent one makes the same change.
            tone = sad_costs(unaligned[k], inner_rows, inner_columns, tones, dy, dx, stride, found[0])
            change = sad_costs(changes[k], inner_rows, inner_columns, nothing, 0, 0, stride, found[1])
            mark = sad_costs(changes[k], point_rows, point_columns, marks, 0, 0, stride, found[2])
            deep, slight, scale = np.float32(depth), np.float32(0.1 * depth), np.float32(len(marks) / (inner * depth))
            for y in range(side):
                for x in range(side):
                    costs[OPAQUE, k, y, x] = (tone[y, x] + slight) / (min(change[y, x], deep) + slight)
                    costs[TRANSPARENT, k, y, x] = scale * mark[y, x]
        for way in (OPAQUE, TRANSPARENT):
            out[i, way * _EACH : (way + 1) * _EACH] = _trajectory(costs[way], ratio)
    return out


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _trajectory(costs: Array, ratio: int) -> _Trajectory:
    """From the cost of every shift in two neighbours; the second is `ratio` times as far in time."""
    side, first, second = costs.shape[1], 1.0 * float(least(costs[0])), 1.0 * float(least(costs[1]))
    flight, speed, similar = 4.0, 0.0, 0
    for y in range(side):
        close = 0
        for x in range(side):
            similar += costs[0, y, x] < np.float32(first + 0.15)
            close += costs[0, y, x] <= np.float32(min(first + 0.25, flight))
        if not close:
            continue
        for x in range(side):
            if costs[0, y, x] > min(first + 0.25, flight):
                continue
            pace = np.hypot(y - REACH, x - REACH)
            v, u, tolerance = REACH + ratio * (y - REACH), REACH + ratio * (x - REACH), 2 + int(pace / 4)
            for b in range(max(v - tolerance, 0), min(v + tolerance + 1, side)):
                for a in range(max(u - tolerance, 0), min(u + tolerance + 1, side)):
                    if max(costs[0, y, x], costs[1, b, a]) < flight:
                        flight, speed = max(costs[0, y, x], costs[1, b, a]), pace
    return _Trajectory(
        least=min(first, second), most=max(first, second), flight=flight, speed=speed, chance=similar / side**2
    )

"""Searches for a match of each blob in the neighbouring pictures, further off than motion is followed.

A ball in flight is on one frame only at any one place, just as dirt is. What gives it away is a match in each
neighbour, all of them evenly spaced along a line.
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
from wetgate.motion.point_matching import SEARCH_RADIUS, least, sad_costs
from wetgate.motion.refine import motion_around
from wetgate.motion.sampling import read_grid
from wetgate.timeline.window import NeighbourArrays, TemporalWindow, padded

REACH = 24  # strides
OPAQUE, TRANSPARENT = 0, 1  # the two ways of matching


class _Trajectory(NamedTuple):
    least: float  # the better of the two neighbours' best costs
    most: float
    flight: float  # the cost of the best pair of matches that lie on a line through the blob, evenly spaced
    speed: float  # of that pair, in strides
    chance: float  # the share of all shifts that match nearly as well as the best
    down: float  # that pair's mean shift for one picture, in strides
    across: float


_FAR = ("far_twin_least", "far_twin_most")  # the costs in the other two neighbours, along the transparent pair's line
TRAJECTORY_FEATURES = (
    *(f"{kind}_{name}" for kind in ("opaque_twin", "sheer_twin") for name in _Trajectory._fields),
    *_FAR,
)


def trajectory_features(window: TemporalWindow, ranked: RankOrder, blobs: Blobs) -> Array:
    """(blobs, len(TRAJECTORY_FEATURES)) float32. A perfect match costs 0, and no match about 1."""
    luma, nearest, strides = window.proxy.luma, window.neighbours[:2], blobs.strides()
    searched = blobs.corners() + (REACH + 4) * strides[:, None] * OUTWARDS
    # The flow steers round a small thing that only the neighbour shows, and that is just what is sought.
    first, second = (replace(each, flow=each.flow.smoothed).warped_difference(luma, searched) for each in nearest)
    offsets = padded([each.offset for each in window.neighbours])
    return _search(*blobs[:4], strides, luma, (first, second, *ranked.changes[2:]), ranked.unaligned, offsets)


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _search(
    rows: Array,
    columns: Array,
    start: Array,
    stop: Array,
    strides: Array,
    luma: Array,
    changes: tuple[Array, ...],
    neighbours: NeighbourArrays,
    offsets: tuple[int, ...],
) -> Array:
    out, side, shape = np.empty((len(start), len(TRAJECTORY_FEATURES)), np.float32), 2 * REACH, luma.shape
    (unaligned, flows, lifts, gains), nothing = neighbours, np.zeros(SAMPLES, np.float32)
    costs, found = np.empty((2, 2, side, side), np.float32), np.empty((3, side, side), np.float32)
    close, far = np.empty((2 * SEARCH_RADIUS, 2 * SEARCH_RADIUS), np.float32), np.empty(2)
    for i in range(len(start)):
        ys, xs = rows[start[i] : stop[i]], columns[start[i] : stop[i]]
        stride = strides[i]
        point_rows, point_columns, inner = sample_points(ys, xs, shape, 2 * stride + 1)
        inner_rows, inner_columns = point_rows[:inner], point_columns[:inner]
        tones, marks, depth = np.empty(inner, np.float32), np.zeros(len(point_rows), np.float32), 1e-6
        for j in range(inner):
            marks[j] = -(changes[0][point_rows[j], point_columns[j]] + changes[1][point_rows[j], point_columns[j]]) / 2
            depth += abs(marks[j]) / inner
        deep, slight, scale = np.float32(depth), np.float32(0.1 * depth), np.float32(len(marks) / (inner * depth))
        for k in range(2):
            dy, dx = motion_around(flows[k], 1.0 * ys[0], 1.0 * xs[0], 10.0 * stride, shape)
            lift = read_grid(lifts[k], ys[0], xs[0], shape)
            for j in range(inner):
                tones[j] = (luma[point_rows[j], point_columns[j]] - lift) / gains[k]
            # An opaque object has the blob's tones, where something changed. A transparent one makes the same change.
            tone = sad_costs(unaligned[k], inner_rows, inner_columns, tones, dy, dx, stride, found[0])
            change = sad_costs(changes[k], inner_rows, inner_columns, nothing, 0, 0, stride, found[1])
            mark = sad_costs(changes[k], point_rows, point_columns, marks, 0, 0, stride, found[2])
            for y in range(side):
                for x in range(side):
                    costs[OPAQUE, k, y, x] = (tone[y, x] + slight) / (min(change[y, x], deep) + slight)
                    costs[TRANSPARENT, k, y, x] = scale * mark[y, x]
        path = _trajectory(costs[TRANSPARENT], offsets[0], offsets[1])
        slack = min(2 + int(path.speed / 3), SEARCH_RADIUS - 1)
        for k in range(2, 4):
            dy, dx = round(stride * offsets[k] * path.down), round(stride * offsets[k] * path.across)
            sad_costs(changes[k], point_rows, point_columns, marks, dy, dx, stride, close)
            near = slice(SEARCH_RADIUS - slack, SEARCH_RADIUS + slack + 1)
            far[k - 2] = scale * close[near, near].min()
        out[i, : len(path)] = _trajectory(costs[OPAQUE], offsets[0], offsets[1])
        out[i, len(path) : -len(far)], out[i, -len(far) :] = path, (min(far[0], far[1]), max(far[0], far[1]))
    return out


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _trajectory(costs: Array, offset: int, other_offset: int) -> _Trajectory:
    """From the cost of every shift in two neighbours, which are so many pictures away."""
    side, first, second = costs.shape[1], 1.0 * float(least(costs[0])), 1.0 * float(least(costs[1]))
    flight, speed, down, across, similar, ratio = 4.0, 0.0, 0.0, 0.0, 0, other_offset // offset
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
                        down = ((y - REACH) / offset + (b - REACH) / other_offset) / 2
                        across = ((x - REACH) / offset + (a - REACH) / other_offset) / 2
    return _Trajectory(
        least=min(first, second),
        most=max(first, second),
        flight=flight,
        speed=speed,
        chance=similar / side**2,
        down=down,
        across=across,
    )

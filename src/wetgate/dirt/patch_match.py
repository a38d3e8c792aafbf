"""Finds each outline, with the picture around it, in the two nearest neighbours, where the flow may have lost it.

The flow is too coarse for a mark on a shoe or the rim of a cup. Such a thing is found again, and dirt is not.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blob_features import sample_points
from wetgate.dirt.blobs import Blobs
from wetgate.motion.point_matching import SEARCH_RADIUS, sad_costs
from wetgate.motion.refine import motion_around
from wetgate.motion.sampling import read_grid
from wetgate.timeline.window import NeighbourArrays

REACH = 24  # strides
POINTS = 16  # of the outline, of a ring close round it, and of one further off
DEPARTURE_COST = 0.015  # of each stride away from the flow, as a share of the cost


class _Matched(NamedTuple):
    """Errors are mean differences, over the outline's depth."""

    inner_least: float
    inner_most: float
    outer_least: float
    outer_most: float
    departure: float  # from the flow, in strides, of the two together
    swerve: float  # how far they are from a steady motion, in strides


PATCH_FEATURES = tuple(f"patch_{name}" for name in _Matched._fields)


class PatchMatches(NamedTuple):
    shifts: Array  # (blobs, 2, 2): (dy, dx) into each neighbour
    features: Array  # (blobs, len(PATCH_FEATURES))


def patch_matches(luma: Array, spikes: Array, neighbours: NeighbourArrays, ratio: int, blobs: Blobs) -> PatchMatches:
    """The second neighbour is `ratio` times as far in time as the first."""
    return PatchMatches(*_search(*blobs[:4], blobs.strides(), luma, spikes, neighbours, ratio))


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _search(
    rows: Array,
    columns: Array,
    start: Array,
    stop: Array,
    strides: Array,
    luma: Array,
    spikes: Array,
    neighbours: NeighbourArrays,
    ratio: int,
) -> tuple[Array, Array]:
    shifts, out = np.empty((len(start), 2, 2), np.int64), np.empty((len(start), len(PATCH_FEATURES)), np.float32)
    wide = np.empty((2 * REACH, 2 * REACH), np.float32)
    close = np.empty((2 * SEARCH_RADIUS, 2 * SEARCH_RADIUS), np.float32)
    ys, xs, expected = np.empty(3 * POINTS, np.int32), np.empty(3 * POINTS, np.int32), np.empty(3 * POINTS, np.float32)
    errors, departures, (height, width) = np.empty((2, 2)), np.empty((2, 2)), luma.shape
    for i in range(len(start)):
        own_rows, own_columns, stride = rows[start[i] : stop[i]], columns[start[i] : stop[i]], strides[i]
        depth = 1e-6
        for j in range(POINTS):
            ys[j], xs[j] = own_rows[j * len(own_rows) // POINTS], own_columns[j * len(own_rows) // POINTS]
            depth += abs(spikes[ys[j], xs[j]]) / POINTS
        for ring, reach in ((1, stride + 2), (2, 3 * stride + 5)):
            ring_rows, ring_columns, inner = sample_points(own_rows, own_columns, luma.shape, reach)
            for j in range(POINTS):
                ys[ring * POINTS + j], xs[ring * POINTS + j] = ring_rows[inner + j], ring_columns[inner + j]
        errors[:] = 0
        for k in range(2):
            there, lift = neighbours.lumas[k], read_grid(neighbours.lifts[k], ys[0], xs[0], luma.shape)
            for j in range(len(ys)):
                expected[j] = (luma[ys[j], xs[j]] - lift) / neighbours.gains[k]
            down, across = motion_around(neighbours.flows[k], 1.0 * ys[0], 1.0 * xs[0], 6.0 * stride, luma.shape)
            v, u = _lowest(sad_costs(there, ys, xs, expected, down, across, stride, wide))
            dy, dx = down + stride * v, across + stride * u
            departures[k, 0], departures[k, 1] = v, u
            if stride > 1:
                v, u = _lowest(sad_costs(there, ys, xs, expected, dy, dx, 1, close))
                dy, dx = dy + v, dx + u
            shifts[i, k, 0], shifts[i, k, 1] = dy, dx
            for j in range(len(ys)):
                found = there[min(max(ys[j] + dy, 0), height - 1), min(max(xs[j] + dx, 0), width - 1)]
                errors[min(j // POINTS, 1), k] += abs(found - expected[j]) / (POINTS * depth)
        (a, b), (c, d) = departures[0], departures[1]
        out[i] = _Matched(
            inner_least=min(errors[0, 0], errors[0, 1]),
            inner_most=max(errors[0, 0], errors[0, 1]),
            outer_least=min(errors[1, 0], errors[1, 1]) / 2,
            outer_most=max(errors[1, 0], errors[1, 1]) / 2,
            departure=np.hypot(a, b) + np.hypot(c, d),
            swerve=np.hypot(ratio * a - c, ratio * b - d),
        )
    return shifts, out


@njit(fastmath=STEADY, error_model="numpy")
def _lowest(costs: Array) -> tuple[int, int]:
    """Its rows and columns from the middle."""
    middle, best, v, u = len(costs) // 2, np.float32(1e9), 0, 0
    for y in range(len(costs)):
        for x in range(len(costs)):
            if costs[y, x] < best:
                cost = costs[y, x] * np.float32(1 + DEPARTURE_COST * (abs(y - middle) + abs(x - middle)))
                if cost < best:
                    best, v, u = cost, y - middle, x - middle
    return v, u

"""Motion estimated around a hole and not through it: the coarse flow is bent by the very dirt that made the hole."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.kernels import STEADY
from wetgate.motion.match import mismatch
from wetgate.motion.warp import read_grid
from wetgate.repair import Array

SPACING = 16  # pixels of the sketch between the anchors at which motion is matched
POINTS = 64  # matched for each anchor,
POOL = 170  # picked evenly from this many of the nearest known pixels
SEARCH = 7
DRAG = 14  # cells of the flow's grid: how far around it large dirt bends the flow
POOLING = 0.5  # share of an anchor's cost that is the whole hole's: alone, one can slide along an edge
APART = 0.6  # of the cost of moving with the rest, below which an anchor goes its own way
STIFFNESS = 0.02  # extra cost of each pixel's departure from the coarse flow, as a share of the cost


@njit(cache=True, nogil=True, fastmath=STEADY)
def anchors(hole: Array, surround: Array) -> tuple[Array, Array]:
    """Points (n, 2) spread over a bool hole, and for each some rows and columns (n, 2, POINTS) of the bool surround."""
    height, width = hole.shape
    sums = np.zeros((height * width // SPACING + 1, 5))  # the first pixel, then the sum and count of those it took
    count = 0
    for y in range(height):
        for x in range(width):
            if hole[y, x]:
                i = count - 1
                while i >= 0 and (sums[i, 0] - y) ** 2 + (sums[i, 1] - x) ** 2 >= SPACING**2:
                    i -= 1
                if i < 0:
                    i, count = count, count + 1
                    sums[i, 0], sums[i, 1] = y, x
                sums[i, 2], sums[i, 3], sums[i, 4] = sums[i, 2] + y, sums[i, 3] + x, sums[i, 4] + 1
    places, points = np.empty((count, 2), np.float32), np.empty((count, 2, POINTS), np.int32)
    near = np.empty((2, height * width), np.int32)
    for i in range(count):
        places[i, 0], places[i, 1] = sums[i, 2] / sums[i, 4], sums[i, 3] / sums[i, 4]
        v, u, radius, found = round(places[i, 0]), round(places[i, 1]), 6, 0
        while found < POOL and radius < 2 * (height + width):
            radius, found = radius + 1 + radius // 6, 0
            for y in range(max(v - radius, 0), min(v + radius + 1, height)):
                for x in range(max(u - radius, 0), min(u + radius + 1, width)):
                    if surround[y, x] and (y - v) ** 2 + (x - u) ** 2 <= radius**2:
                        near[0, found], near[1, found] = y, x
                        found += 1
        for j in range(POINTS):
            points[i, 0, j], points[i, 1, j] = near[0, j * found // POINTS], near[1, j * found // POINTS]
    return places, points


@njit(cache=True, nogil=True, fastmath=STEADY)
def shifts_at(here: Array, there: Array, flow: Array, gain: float, lift: Array, points: Array) -> Array:
    """(n, 2) of (dx, dy) for each anchor's points, between two sketches, near a coarse flow and given the flicker."""
    count, shape = len(points), here.shape
    expected, guesses = np.empty((count, POINTS), np.float32), np.empty((count, 2), np.int64)
    for i in range(count):
        rows, columns = points[i, 0], points[i, 1]
        light = read_grid(lift, rows.mean(), columns.mean(), shape)
        for j in range(POINTS):
            expected[i, j] = (here[min(rows[j], shape[0] - 1), min(columns[j], shape[1] - 1)] - light) / gain
        guesses[i] = motion_around(flow, rows.mean(), columns.mean(), SPACING / 2, shape)
    rows, columns = points[:, 0], points[:, 1]
    reach = (rows.max() - rows.min() + columns.max() - columns.min()) / 4 + DRAG * shape[1] / flow.shape[1]
    dy, dx = motion_around(flow, rows.mean(), columns.mean(), reach, shape)
    costs, pooled = (
        np.empty((count, 2 * SEARCH + 1, 2 * SEARCH + 1), np.float32),
        np.zeros((2 * SEARCH + 1, 2 * SEARCH + 1), np.float32),
    )
    for i in range(count):
        costs[i] = mismatch(there, points[i, 0], points[i, 1], expected[i], dy, dx, SEARCH, 1)
        _mix(pooled, costs[i], 1 / (i + 1))
    shifts = np.empty((count, 2), np.float32)
    for i in range(count):
        _mix(costs[i], pooled, POOLING)
        cost, across, down = _best(costs[i])
        shifts[i, 0], shifts[i, 1] = dx + across, dy + down
        v, u = guesses[i, 0], guesses[i, 1]
        if max(abs(v - dy), abs(u - dx)) > SEARCH // 2:  # it may lie on something that moves apart from the rest
            other, across, down = _best(mismatch(there, points[i, 0], points[i, 1], expected[i], v, u, SEARCH, 1))
            if other < cost * (1 if count == 1 else APART):
                shifts[i, 0], shifts[i, 1] = u + across, v + down
    return shifts


@njit(cache=True, nogil=True, fastmath=STEADY)
def _mix(costs: Array, others: Array, share: float) -> None:
    for y in range(len(costs)):
        for x in range(len(costs)):
            costs[y, x] += share * (others[y, x] - costs[y, x])


@njit(cache=True, nogil=True, fastmath=STEADY)
def _best(costs: Array) -> tuple[float, float, float]:
    """The least cost, and its dx and dy from the middle, to a fraction of a pixel."""
    best, v, u = 1e9, SEARCH, SEARCH
    for b in range(1, 2 * SEARCH):
        for a in range(1, 2 * SEARCH):
            cost = (costs[b, a] + 1e-4) * (1 + STIFFNESS * (abs(b - SEARCH) + abs(a - SEARCH)))
            if cost < best:
                best, v, u = cost, b, a
    across = u - SEARCH + _vertex(costs[v, u - 1], costs[v, u], costs[v, u + 1])
    return best, across, v - SEARCH + _vertex(costs[v - 1, u], costs[v, u], costs[v + 1, u])


@njit(cache=True, nogil=True, fastmath=STEADY)
def between_anchors(places: Array, shifts: Array, height: int, width: int, cell: int) -> Array:
    """(height, width, 2): the anchors' shifts, each ruling near its place, on cells of this many pixels."""
    motion = np.empty((height, width, 2), np.float32)
    for y in range(height):
        for x in range(width):
            total = across = down = 0.0
            for i in range(len(places)):
                apart = (places[i, 0] - (y + 0.5) * cell) ** 2 + (places[i, 1] - (x + 0.5) * cell) ** 2
                weight = 1 / (SPACING**2 / 4 + apart) ** 3
                total, across, down = total + weight, across + weight * shifts[i, 0], down + weight * shifts[i, 1]
            motion[y, x, 0], motion[y, x, 1] = across / total, down / total
    return motion


@njit(cache=True, nogil=True)
def _vertex(before: float, middle: float, after: float) -> float:
    """Of the parabola through three squared costs, as a shift from the middle one."""
    bend = before**2 - 2 * middle**2 + after**2
    return min(max((before**2 - after**2) / (2 * bend), -0.5), 0.5) if bend > 0 else 0.0


@njit(cache=True, nogil=True, fastmath=STEADY)
def motion_around(flow: Array, y: float, x: float, away: float, shape: tuple[int, int]) -> tuple[int, int]:
    """(dy, dx) in whole pixels: a trimmed mean of the flow on a circle, since dirt or a ball bends the flow within."""
    found = np.empty((2, 8))
    for j in range(8):
        v, u = y + away * np.sin(j * np.pi / 4), x + away * np.cos(j * np.pi / 4)
        found[0, j], found[1, j] = read_grid(flow[:, :, 1], v, u, shape), read_grid(flow[:, :, 0], v, u, shape)
    down, across = found[0].sum() - found[0].min() - found[0].max(), found[1].sum() - found[1].min() - found[1].max()
    return round(down / 6 * shape[0] / flow.shape[0]), round(across / 6 * shape[1] / flow.shape[1])

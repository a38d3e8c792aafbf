"""Motion estimated around a hole and not through it: the coarse flow is bent by the very dirt that made the hole."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.motion.match import mismatch
from wetgate.motion.warp import read_grid
from wetgate.repair import Array

SPACING = 16  # pixels of the sketch between the anchors at which motion is matched
POINTS = 64  # matched for each anchor,
POOL = 170  # picked evenly from this many of the nearest known pixels
SEARCH = 7
STIFFNESS = 0.02  # extra cost of each pixel's departure from the coarse flow, as a share of the cost


@njit(cache=True, nogil=True, fastmath=True)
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


@njit(cache=True, nogil=True, fastmath=True)
def shifts_at(here: Array, there: Array, flow: Array, gain: float, lift: Array, points: Array) -> Array:
    """(n, 2) of (dx, dy) for each anchor's points, between two sketches, near a coarse flow and given the flicker."""
    shifts, expected, shape = np.empty((len(points), 2), np.float32), np.empty(POINTS, np.float32), here.shape
    for i in range(len(points)):
        rows, columns = points[i, 0], points[i, 1]
        across = down = light = 0.0
        for j in range(0, POINTS, 8):
            across += read_grid(flow[:, :, 0], rows[j], columns[j], shape) * shape[1] / flow.shape[1] * 8 / POINTS
            down += read_grid(flow[:, :, 1], rows[j], columns[j], shape) * shape[0] / flow.shape[0] * 8 / POINTS
            light += read_grid(lift, rows[j], columns[j], shape) * 8 / POINTS
        for j in range(POINTS):
            expected[j] = (here[min(rows[j], shape[0] - 1), min(columns[j], shape[1] - 1)] - light) / gain
        dy, dx = round(down), round(across)
        costs = mismatch(there, rows, columns, expected, dy, dx, SEARCH, 1)
        best, v, u = 1e9, SEARCH, SEARCH
        for b in range(1, 2 * SEARCH):
            for a in range(1, 2 * SEARCH):
                cost = (costs[b, a] + 1e-4) * (1 + STIFFNESS * (abs(b - SEARCH) + abs(a - SEARCH)))
                if cost < best:
                    best, v, u = cost, b, a
        shifts[i, 0] = dx + u - SEARCH + _vertex(costs[v, u - 1], costs[v, u], costs[v, u + 1])
        shifts[i, 1] = dy + v - SEARCH + _vertex(costs[v - 1, u], costs[v, u], costs[v + 1, u])
    return shifts


@njit(cache=True, nogil=True, fastmath=True)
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

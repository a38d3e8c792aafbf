"""Motion estimated around a hole and not through it: the coarse flow is bent by the very dirt that made the hole."""

from __future__ import annotations

import numpy as np

from wetgate._compiled.kernels import STEADY, kernel
from wetgate.array import Array
from wetgate.motion.point_matching import SEARCH_RADIUS, sad_costs
from wetgate.motion.sampling import read_flow, read_grid

SPACING = 16  # pixels of the proxy between the anchors at which motion is matched
POINTS = 64  # matched for each anchor,
NEAREST = 170  # picked evenly from this many of the nearest known pixels
BIAS_RADIUS = 2.5  # cells of the flow's grid: how far around it large dirt bends the flow
POOLING = 0.5  # share of an anchor's cost that is the whole hole's: alone, one can slide along an edge
APART = 0.6  # of the cost of moving with the rest, below which an anchor keeps its own motion
DEPARTURE_COST = 0.02  # extra cost of each pixel's departure from the coarse flow, as a share of the cost
FIRST_Y, FIRST_X, SUM_Y, SUM_X, PIXELS = range(5)  # of the cluster of a hole's pixels that gives an anchor
_CIRCLE = tuple((np.sin(turn), np.cos(turn)) for turn in np.arange(8) * np.pi / 4)


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def anchors(hole: Array, surround: Array, top: int, left: int) -> tuple[Array, Array]:
    """Points (n, 2) spread over a bool hole, and for each some rows and columns (n, 2, POINTS) of its surround.
    Those are in the picture, where both arrays start at `top` and `left`."""
    height, width = hole.shape
    clusters = np.zeros((height * width // SPACING + 1, 5))
    count = 0
    for y in range(height):
        for x in range(width):
            if hole[y, x]:
                i = count - 1
                while i >= 0 and (clusters[i, FIRST_Y] - y) ** 2 + (clusters[i, FIRST_X] - x) ** 2 >= SPACING**2:
                    i -= 1
                if i < 0:
                    i, count = count, count + 1
                    clusters[i, FIRST_Y], clusters[i, FIRST_X] = y, x
                clusters[i, SUM_Y] += y
                clusters[i, SUM_X] += x
                clusters[i, PIXELS] += 1
    places, points = np.empty((count, 2), np.float32), np.empty((count, 2, POINTS), np.int32)
    near = np.empty((2, height * width), np.int32)
    for i in range(count):
        places[i, 0], places[i, 1] = clusters[i, SUM_Y] / clusters[i, PIXELS], clusters[i, SUM_X] / clusters[i, PIXELS]
        v, u, radius, found = round(places[i, 0]), round(places[i, 1]), 6, 0
        while found < NEAREST and radius < height + width:
            radius, found = radius + 1 + radius // 6, 0
            for y in range(max(v - radius, 0), min(v + radius + 1, height)):
                for x in range(max(u - radius, 0), min(u + radius + 1, width)):
                    if surround[y, x] and (y - v) ** 2 + (x - u) ** 2 <= radius**2:
                        near[0, found], near[1, found] = y, x
                        found += 1
        for j in range(POINTS):
            pick = j * found // POINTS
            points[i, 0, j], points[i, 1, j] = top + near[0, pick], left + near[1, pick]
    return places, points


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def shifts_at(here: Array, there: Array, flow: Array, gain: float, lift: Array, points: Array) -> Array:
    """(n, 2) of (dy, dx) for each anchor's points, between two proxies, near a coarse flow and given the flicker."""
    count, shape = len(points), here.shape
    expected, guesses = np.empty((count, POINTS), np.float32), np.empty((count, 2), np.int64)
    for i in range(count):
        rows, columns = points[i, 0], points[i, 1]
        offset = read_grid(lift, rows.mean(), columns.mean(), shape)
        for j in range(POINTS):
            expected[i, j] = (here[min(rows[j], shape[0] - 1), min(columns[j], shape[1] - 1)] - offset) / gain
        guesses[i] = motion_around(flow, rows.mean(), columns.mean(), SPACING / 2, shape)
    rows, columns = points[:, 0], points[:, 1]
    reach = (rows.max() - rows.min() + columns.max() - columns.min()) / 4 + BIAS_RADIUS * shape[1] / flow.shape[1]
    dy, dx = motion_around(flow, rows.mean(), columns.mean(), reach, shape)
    costs, pooled = (
        np.empty((count, 2 * SEARCH_RADIUS, 2 * SEARCH_RADIUS), np.float32),
        np.zeros((2 * SEARCH_RADIUS, 2 * SEARCH_RADIUS), np.float32),
    )
    for i in range(count):
        _mix(pooled, sad_costs(there, points[i, 0], points[i, 1], expected[i], dy, dx, 1, costs[i]), 1 / (i + 1))
    shifts = np.empty((count, 2), np.float32)
    for i in range(count):
        _mix(costs[i], pooled, POOLING)
        cost, across, down = _best(costs[i])
        shifts[i, 0], shifts[i, 1] = dy + down, dx + across
        v, u = guesses[i, 0], guesses[i, 1]
        if max(abs(v - dy), abs(u - dx)) > SEARCH_RADIUS // 2:  # it may lie on something that moves apart from the rest
            other, across, down = _best(sad_costs(there, points[i, 0], points[i, 1], expected[i], v, u, 1, costs[i]))
            if other < cost * (1 if count == 1 else APART):
                shifts[i, 0], shifts[i, 1] = v + down, u + across
    return shifts


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _mix(costs: Array, others: Array, share: float) -> None:
    for y in range(len(costs)):
        for x in range(len(costs)):
            costs[y, x] += np.float32(share) * (others[y, x] - costs[y, x])


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def _best(costs: Array) -> tuple[float, float, float]:
    """The least cost, and its dx and dy from the middle, to a fraction of a pixel."""
    best, v, u = 1e9, SEARCH_RADIUS, SEARCH_RADIUS
    for b in range(1, 2 * SEARCH_RADIUS - 1):
        for a in range(1, 2 * SEARCH_RADIUS - 1):
            cost = (costs[b, a] + 1e-4) * (1 + DEPARTURE_COST * (abs(b - SEARCH_RADIUS) + abs(a - SEARCH_RADIUS)))
            if cost < best:
                best, v, u = cost, b, a
    across = u - SEARCH_RADIUS + _vertex(costs[v, u - 1], costs[v, u], costs[v, u + 1])
    return best, across, v - SEARCH_RADIUS + _vertex(costs[v - 1, u], costs[v, u], costs[v + 1, u])


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def between_anchors(places: Array, shifts: Array, rows: Array, columns: Array, motion: Array) -> None:
    """Fills `motion` (n, 2) at n points with the anchors' shifts, by inverse distance weighting."""
    for j in range(len(rows)):
        total = down = across = 0.0
        for i in range(len(places)):
            weight = 1 / (SPACING**2 / 4 + (places[i, 0] - rows[j]) ** 2 + (places[i, 1] - columns[j]) ** 2) ** 3
            total, down, across = total + weight, down + weight * shifts[i, 0], across + weight * shifts[i, 1]
        motion[j, 0], motion[j, 1] = down / total, across / total


@kernel(nogil=True)
def _vertex(before: float, middle: float, after: float) -> float:
    """Of the parabola through three squared costs, as a shift from the middle one."""
    bend = before**2 - 2 * middle**2 + after**2
    return min(max((before**2 - after**2) / (2 * bend), -0.5), 0.5) if bend > 0 else 0.0


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def motion_around(flow: Array, y: float, x: float, away: float, shape: tuple[int, int]) -> tuple[int, int]:
    """(dy, dx) in whole pixels: a trimmed mean of the flow on a circle, since dirt or a ball bends the flow within."""
    down = across = 0.0
    highest = leftmost = 1e9
    lowest = rightmost = -1e9
    for v, u in _CIRCLE:
        dy, dx = read_flow(flow, y + away * v, x + away * u, shape)
        down, highest, lowest = down + dy, min(highest, dy), max(lowest, dy)
        across, leftmost, rightmost = across + dx, min(leftmost, dx), max(rightmost, dx)
    return round((down - highest - lowest) / 6), round((across - leftmost - rightmost) / 6)

"""Block matching of any set of points: motion refined only where it matters."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.kernels import STEADY
from wetgate.repair import Array


@njit(cache=True, nogil=True, fastmath=STEADY)
def mismatch(
    there: Array, rows: Array, columns: Array, expected: Array, dy: int, dx: int, radius: int, stride: int
) -> Array:
    """Mean absolute difference between `expected` and `there` at the points, for every shift near (dy, dx).

    The result is (2 * radius + 1) square, in steps of `stride` pixels. The picture's edge is repeated.
    """
    top, left, side = rows.min(), columns.min(), 2 * radius + 1
    height, width = (rows.max() - top) // stride + side, (columns.max() - left) // stride + side
    window = np.empty(height * width, np.float32)
    for y in range(height):
        line = there[min(max(top + dy + (y - radius) * stride, 0), there.shape[0] - 1)]
        for x in range(width):
            window[y * width + x] = line[min(max(left + dx + (x - radius) * stride, 0), there.shape[1] - 1)]
    # Laid flat, all the shifts of one point are one long run, which vectorises. The slack between rows is dropped.
    run = (side - 1) * width + side
    total = np.zeros(side * width, np.float32)
    for point in range(len(rows)):
        part = window[(rows[point] - top) // stride * width + (columns[point] - left) // stride :]
        value = expected[point]
        for j in range(run):
            total[j] += abs(part[j] - value)
    costs = np.empty((side, side), np.float32)
    for y in range(side):
        for x in range(side):
            costs[y, x] = total[y * width + x] / len(rows)
    return costs

"""Block matching of any set of points: motion refined only where it matters."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.kernels import STEADY
from wetgate.lanes import LANES, alike_wide, load_wide, magnitude, store
from wetgate.repair import Array

NEAR = LANES  # shifts each way in the smallest search


@njit(cache=True, nogil=True, fastmath=STEADY, error_model="numpy")
def mismatch(
    there: Array, rows: Array, columns: Array, expected: Array, dy: int, dx: int, stride: int, costs: Array
) -> Array:
    """Mean absolute difference between `expected` and `there` at the points, for every shift near (dy, dx).

    Fills and returns `costs`, a float32 square whose side is a multiple of 2 * NEAR. It runs in steps of `stride`
    pixels, with (dy, dx) itself at half its side. The picture's edge is repeated.
    """
    side, first_row, first_column, height, width = len(costs), rows[0], columns[0], 0, 0
    for j in range(len(rows)):
        first_row, first_column = min(first_row, rows[j]), min(first_column, columns[j])
    for j in range(len(rows)):
        height, width = max(height, rows[j] - first_row), max(width, columns[j] - first_column)
    top, left = first_row + dy - side // 2 * stride, first_column + dx - side // 2 * stride
    height, width = height // stride + side, width // stride + side
    window = there
    if stride > 1 or not (0 <= top <= there.shape[0] - height and 0 <= left <= there.shape[1] - width):
        window, places = np.empty((height, width), np.float32), np.empty(width, np.uint32)
        for x in range(width):
            places[x] = min(max(left + x * stride, 0), there.shape[1] - 1)
        for y in range(height):
            row = min(max(top + y * stride, 0), there.shape[0] - 1)
            for x in range(width):
                window[y, x] = there[row, places[x]]
        top = left = 0
    offsets, share = np.empty(len(rows), np.int64), alike_wide(1 / len(rows))
    for j in range(len(rows)):
        v, u = np.uint32(rows[j] - first_row), np.uint32(columns[j] - first_column)
        if stride > 1:
            v, u = np.uint32(v // np.uint32(stride)), np.uint32(u // np.uint32(stride))
        offsets[j] = v * window.shape[1] + u + left
    for y in range(0, side, 4):
        for x in range(0, side, 2 * LANES):
            a = b = c = d = alike_wide(0)
            for j in range(len(rows)):
                value, at = alike_wide(expected[j]), offsets[j] + x
                a += magnitude(load_wide(window, top + y, at) - value)
                b += magnitude(load_wide(window, top + y + 1, at) - value)
                c += magnitude(load_wide(window, top + y + 2, at) - value)
                d += magnitude(load_wide(window, top + y + 3, at) - value)
            store(costs, y, x, a * share)
            store(costs, y + 1, x, b * share)
            store(costs, y + 2, x, c * share)
            store(costs, y + 3, x, d * share)
    return costs


@njit(cache=True, nogil=True, fastmath=STEADY)
def least(costs: Array) -> np.float32:
    """Of a contiguous float32 array with no negative value. As integers, its values sort alike and vectorise."""
    bits, lowest = costs.reshape(-1).view(np.int32), np.int32(0x7F000000)
    for j in range(len(bits)):
        lowest = min(lowest, bits[j])
    return np.int32(lowest).view(np.float32)

"""Block matching of any set of points: motion refined only where it matters."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import STEADY, kernel
from wetgate._compiled.simd import LANES, load_wide, magnitude, splat_wide, store
from wetgate.array import Array

SEARCH_RADIUS = LANES  # shifts each way in the smallest search


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def sad_costs(
    there: Array, rows: Array, columns: Array, expected: Array, dy: int, dx: int, stride: int, costs: Array
) -> Array:
    """Mean absolute difference between `expected` and `there` at the points, for every shift near (dy, dx).

    Fills and returns `costs`, a float32 square whose side is a multiple of 2 * SEARCH_RADIUS. It runs in steps of
    `stride` pixels, with (dy, dx) itself at half its side. The picture's edge is repeated.
    """
    side, first_row, first_column, height, width = len(costs), rows[0], columns[0], 0, 0
    for j in range(len(rows)):
        first_row, first_column = min(first_row, rows[j]), min(first_column, columns[j])
    for j in range(len(rows)):
        height, width = max(height, rows[j] - first_row), max(width, columns[j] - first_column)
    top, left = first_row + dy - side // 2 * stride, first_column + dx - side // 2 * stride
    height, width = height // stride + side, width // stride + side
    window = _window(there, top, left, height, width, stride)
    offsets, share = np.empty(len(rows), np.int64), splat_wide(1 / len(rows))
    for j in range(len(rows)):
        v, u = np.uint32(rows[j] - first_row), np.uint32(columns[j] - first_column)
        if stride > 1:
            v, u = np.uint32(v // np.uint32(stride)), np.uint32(u // np.uint32(stride))
        offsets[j] = v * window.shape[1] + u
    for y in range(0, side, 4):
        for x in range(0, side, 2 * LANES):
            a = b = c = d = splat_wide(0)
            for j in range(len(rows)):
                value, at = splat_wide(expected[j]), offsets[j] + x
                a += magnitude(load_wide(window, y, at) - value)
                b += magnitude(load_wide(window, y + 1, at) - value)
                c += magnitude(load_wide(window, y + 2, at) - value)
                d += magnitude(load_wide(window, y + 3, at) - value)
            store(costs, y, x, a * share)
            store(costs, y + 1, x, b * share)
            store(costs, y + 2, x, c * share)
            store(costs, y + 3, x, d * share)
    return costs


@njit(fastmath=STEADY, error_model="numpy")
def _window(picture: Array, top: int, left: int, height: int, width: int, stride: int) -> Array:
    """A compact copy, perhaps wider. A 2K proxy's rows are 4096 bytes apart, so they evict each other from a cache."""
    wide = -(-width // (2 * LANES)) * 2 * LANES
    window = np.empty((height, wide), np.float32)
    if stride == 1 and 0 <= left <= picture.shape[1] - wide:
        for y in range(height):
            for x in range(0, wide, 2 * LANES):
                store(window, y, x, load_wide(picture, min(max(top + y, 0), picture.shape[0] - 1), left + x))
        return window
    places = np.empty(width, np.uint32)
    for x in range(width):
        places[x] = min(max(left + x * stride, 0), picture.shape[1] - 1)
    for y in range(height):
        row = np.uint32(min(max(top + y * stride, 0), picture.shape[0] - 1))
        for x in range(width):
            window[y, x] = picture[row, places[x]]
    return window


@kernel(nogil=True, fastmath=STEADY)
def least(costs: Array) -> np.float32:
    """Of a contiguous float32 array with no negative value. As integers, its values sort alike and vectorise."""
    bits, lowest = costs.reshape(-1).view(np.int32), np.int32(0x7F000000)
    for j in range(len(bits)):
        lowest = min(lowest, bits[j])
    return np.int32(lowest).view(np.float32)

"""Many small rectangles of a frame, all of one size, read at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numba import njit

from wetgate.repair import Array, Repair


@njit(cache=True, nogil=True)
def pixels_of(tops: Array, lefts: Array, side: int, height: int, width: int) -> tuple[Array, Array]:
    """The rows and columns of some squares, in turn. Those beyond the frame are moved onto its edge."""
    rows, columns, j = np.empty(len(tops) * side**2, np.int32), np.empty(len(tops) * side**2, np.int32), np.uint64(0)
    for i in range(len(tops)):
        for y in range(tops[i], tops[i] + side):
            for x in range(lefts[i], lefts[i] + side):
                rows[j], columns[j] = min(max(y, 0), height - 1), min(max(x, 0), width - 1)
                j += np.uint64(1)
    return rows, columns


def overlay(samples: Array, tops: Array, lefts: Array, repairs: Sequence[Repair]) -> Array:
    """(n, h, w, channels) samples of n rectangles as they are after some repairs. The given ones may be overwritten."""
    samples, bits = np.ascontiguousarray(samples), f"u{samples.itemsize}"
    tops, lefts = (np.ascontiguousarray(each, np.int32).ravel() for each in (tops, lefts))
    left, right = (int(lefts.min()), int(lefts.max()) + samples.shape[2]) if repairs and len(lefts) else (0, 0)
    for repair in (each for each in repairs if each.box.left < right and left < each.box.right):
        _overlay(samples.view(bits), tops, lefts, *repair.box, repair.rows, repair.columns, repair.new.view(bits))
    return samples


@njit(cache=True)
def _overlay(
    samples: Array,
    tops: Array,
    lefts: Array,
    top: int,
    left: int,
    bottom: int,
    right: int,
    rows: Array,
    columns: Array,
    new: Array,
) -> None:
    height, width, channels = samples.shape[1:]
    for i in range(len(samples)):
        if lefts[i] < right and left < lefts[i] + width and tops[i] < bottom and top < tops[i] + height:
            low, high = 0, len(rows)
            while low < high:
                j = (low + high) // 2
                before = rows[j] < tops[i] or (rows[j] == tops[i] and columns[j] < lefts[i])
                low, high = (j + 1, high) if before else (low, j)
            for j in range(low, len(rows)):
                y, x = rows[j] - tops[i], columns[j] - lefts[i]
                if y >= height or (y == height - 1 and x >= width):
                    break
                for c in range(channels if 0 <= x < width else 0):
                    samples[i, y, x, c] = new[j, c]

"""How long a blob is and which way it lies; and how many lie that way. Rain is parallel, and hairs are not."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate._compiled.kernels import INLINE, STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blobs import Blobs

STREAK = 2.5  # length over breadth from which a blob has a direction
DIRECTIONS = 24


def direction_histogram(blobs: Blobs) -> Array:
    """(2, DIRECTIONS): how many dark and how many bright streaks lie each way."""
    return _tally(*blobs[:5])


def count_parallel(counts: Array, blobs: Blobs) -> tuple[Array, Array]:
    """How many of the streaks in such a histogram lie about as each blob does, and what share of them."""
    return _parallels(counts, *blobs[:5])


@kernel(nogil=True, fastmath=STEADY, error_model="numpy")
def principal_axes(ys: Array, xs: Array) -> tuple[float, float, float]:
    """Length, breadth and angle of the bar that has these pixels' moments."""
    y = x = yy = xx = xy = 0.0
    for j in range(len(ys)):
        v, u = ys[j] - ys[0], xs[j] - xs[0]
        y, x, yy, xx, xy = y + v, x + u, yy + v * v, xx + u * u, xy + u * v
    n = len(ys)
    yy, xx, xy = yy / n - (y / n) ** 2, xx / n - (x / n) ** 2, xy / n - x * y / n**2
    anisotropy = np.sqrt((xx - yy) ** 2 + 4 * xy**2)
    return (
        np.sqrt(6 * (xx + yy + anisotropy) + 1),
        np.sqrt(abs(6 * (xx + yy - anisotropy)) + 1),
        np.arctan2(2 * xy, xx - yy) / 2,
    )


@njit(**INLINE)
def _direction(ys: Array, xs: Array) -> int:
    """-1 if it is no streak."""
    length, breadth, angle = principal_axes(ys, xs)
    return int((angle / np.pi + 1) * DIRECTIONS) % DIRECTIONS if length > STREAK * breadth and length > 5 else -1


@kernel(nogil=True)
def _tally(rows: Array, columns: Array, start: Array, stop: Array, sign: Array) -> Array:
    counts = np.zeros((2, DIRECTIONS), np.int64)
    for i in range(len(start)):
        direction = _direction(rows[start[i] : stop[i]], columns[start[i] : stop[i]])
        counts[int(sign[i] > 0), direction] += direction >= 0
    return counts


@kernel(nogil=True)
def _parallels(
    counts: Array, rows: Array, columns: Array, start: Array, stop: Array, sign: Array
) -> tuple[Array, Array]:
    parallel, shares = np.zeros(len(start)), np.zeros(len(start))
    for i in range(len(start)):
        direction, own = _direction(rows[start[i] : stop[i]], columns[start[i] : stop[i]]), counts[int(sign[i] > 0)]
        if direction >= 0:
            parallel[i] = own[direction - 1] + own[direction] + own[direction + 1 - DIRECTIONS]
            shares[i] = parallel[i] / (own.sum() + 4)
    return parallel, shares

"""How long a blob is and which way it lies; and how many lie that way. Rain is parallel, and hairs are not."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.dirt.blobs import Blobs
from wetgate.kernels import STEADY
from wetgate.repair import Array

STREAK = 2.5  # length over breadth from which a blob has a direction
DIRECTIONS = 24


def tally(blobs: Blobs) -> Array:
    """(2, DIRECTIONS): how many dark and how many bright streaks lie each way."""
    directions = _directions(*blobs[:5])
    return np.bincount(directions[directions >= 0], minlength=2 * DIRECTIONS).reshape(2, DIRECTIONS)


def parallels(counts: Array, blobs: Blobs) -> tuple[Array, Array]:
    """How many of the streaks in a tally lie about as each blob does, and what share of them."""
    these, turns = _directions(*blobs[:5]), np.arange(DIRECTIONS)
    alike = counts + counts[:, turns - 1] + counts[:, turns + 1 - DIRECTIONS]
    shares = alike / (counts.sum(1, keepdims=True) + 4)
    return alike.ravel()[these] * (these >= 0), shares.ravel()[these] * (these >= 0)


@njit(cache=True, nogil=True, fastmath=STEADY, error_model="numpy")
def axes(ys: Array, xs: Array) -> tuple[float, float, float]:
    """Length, breadth and angle of the bar that has these pixels' moments."""
    y = x = yy = xx = xy = 0.0
    for j in range(len(ys)):
        v, u = ys[j] - ys[0], xs[j] - xs[0]
        y, x, yy, xx, xy = y + v, x + u, yy + v * v, xx + u * u, xy + u * v
    n = len(ys)
    yy, xx, xy = yy / n - (y / n) ** 2, xx / n - (x / n) ** 2, xy / n - x * y / n**2
    lean = np.sqrt((xx - yy) ** 2 + 4 * xy**2)
    return np.sqrt(6 * (xx + yy + lean) + 1), np.sqrt(abs(6 * (xx + yy - lean)) + 1), np.arctan2(2 * xy, xx - yy) / 2


@njit(cache=True)
def _directions(rows: Array, columns: Array, start: Array, stop: Array, sign: Array) -> Array:
    directions = np.full(len(start), -1)
    for i in range(len(start)):
        length, breadth, angle = axes(rows[start[i] : stop[i]], columns[start[i] : stop[i]])
        if length > STREAK * breadth and length > 5:
            directions[i] = int((angle / np.pi + 1) * DIRECTIONS) % DIRECTIONS + DIRECTIONS * (sign[i] > 0)
    return directions

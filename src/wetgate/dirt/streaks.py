"""Looks along a streak for its twin. A very fast ball is smeared along its path, and lands far beyond any search."""

from __future__ import annotations

import numpy as np
from numba import njit

from wetgate.dirt.blobs import Blobs
from wetgate.dirt.clues import axes, sample
from wetgate.dirt.screen import Screening
from wetgate.kernels import STEADY
from wetgate.repair import Array

STREAK_CLUES = ("streak_twin_least", "streak_twin_most", "streak_twin_balance")

SMEARED = 1.6  # length over breadth from which a blob has a path
FURTHEST = 9  # lengths of the streak: the shutter is open for at least this share of a frame
VEER = 0.14  # of the distance: how far off the line a twin may lie
UNLIKE = 1.5


def streaks(luma: Array, screening: Screening, blobs: Blobs) -> Array:
    """(blobs, len(STREAK_CLUES)) float32: the best mismatch in each neighbour, and how alike their distances are."""
    return _search(*blobs[:4], luma, screening.unmoved.lumas)


@njit(cache=True, nogil=True, fastmath=STEADY)
def _search(rows: Array, columns: Array, start: Array, stop: Array, luma: Array, others: tuple[Array, Array]) -> Array:
    out, (height, width) = np.full((len(start), len(STREAK_CLUES)), UNLIKE, np.float32), luma.shape
    best, distance = np.empty(2), np.empty(2)
    for i in range(len(start)):
        ys, xs = rows[start[i] : stop[i]], columns[start[i] : stop[i]]
        length, breadth, angle = axes(ys, xs)
        if length < SMEARED * breadth or length < 5 or len(ys) < 0.55 * length * breadth:  # round, tiny or curled
            continue
        point_rows, point_columns, inner = sample(ys, xs, luma.shape, 2)
        count, own = len(point_rows), np.empty(len(point_rows))
        for j in range(count):
            own[j] = luma[point_rows[j], point_columns[j]]
        own -= own.mean()
        energy, step, seen = (own * own).sum() + 1e-12, max(1.0, breadth / 2), np.empty(count)
        best[:], distance[:] = UNLIKE, 1
        for k in range(2):
            for along in np.arange(-FURTHEST * length, FURTHEST * length, length / 4):
                for aside in np.arange(-VEER * abs(along), VEER * abs(along), step):
                    dy, dx = (
                        round(along * np.sin(angle) + aside * np.cos(angle)),
                        round(along * np.cos(angle) - aside * np.sin(angle)),
                    )
                    if abs(along) < length or not (0 <= ys[0] + dy < height and 0 <= xs[0] + dx < width):
                        continue
                    total = 0.0
                    for j in range(0, count, 2):
                        seen[j] = others[k][
                            min(max(point_rows[j] + dy, 0), height - 1), min(max(point_columns[j] + dx, 0), width - 1)
                        ]
                        total += seen[j]
                    cost = 0.0
                    for j in range(0, count, 2):
                        cost += (seen[j] - total / ((count + 1) // 2) - own[j]) ** 2
                    cost *= 2 / energy
                    # Picture that was there already, such as more of the same rope, is no twin.
                    y, x = (
                        min(max(point_rows[inner // 2] + dy, 0), height - 1),
                        min(max(point_columns[inner // 2] + dx, 0), width - 1),
                    )
                    if cost < best[k] and (others[k][y, x] - luma[y, x]) * own[inner // 2] > 0.5 * own[inner // 2] ** 2:
                        best[k], distance[k] = cost, abs(along)
        out[i] = best.min(), best.max(), abs(np.log(distance[0] / distance[1]))
    return out

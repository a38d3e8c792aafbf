"""Searches along a streak for a match. A very fast ball is smeared along its path, and lands far beyond any search."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from wetgate._compiled.kernels import INLINE, STEADY, kernel
from wetgate.array import Array
from wetgate.dirt.blob_features import sample_points
from wetgate.dirt.blobs import Blobs
from wetgate.dirt.moments import principal_axes
from wetgate.dirt.rank_order import RankOrder

ELONGATED = 1.6  # length over breadth from which a blob has a path
FURTHEST = 9  # lengths of the streak: the shutter is open for at least this share of a frame
MOST_ASIDE = 0.14  # of the distance: how far off the line a match may lie
NO_MATCH = 1.5


class _Matches(NamedTuple):
    least: float  # the better of the two neighbours' best costs
    most: float
    balance: float  # the size of the log of the ratio of their distances


STREAK_FEATURES = tuple(f"streak_twin_{name}" for name in _Matches._fields)


def streak_features(luma: Array, ranked: RankOrder, blobs: Blobs) -> Array:
    """(blobs, len(STREAK_FEATURES)) float32."""
    return _search(*blobs[:4], luma, ranked.unaligned.lumas)


@kernel(nogil=True, fastmath=STEADY)
def _search(rows: Array, columns: Array, start: Array, stop: Array, luma: Array, others: tuple[Array, ...]) -> Array:
    out, (height, width) = np.full((len(start), len(STREAK_FEATURES)), NO_MATCH, np.float32), luma.shape
    best, distance = np.empty(2), np.empty(2)
    for i in range(len(start)):
        ys, xs = rows[start[i] : stop[i]], columns[start[i] : stop[i]]
        length, breadth, angle = principal_axes(ys, xs)
        if length < ELONGATED * breadth or length < 5 or len(ys) < 0.55 * length * breadth:  # round, tiny or curled
            continue
        point_rows, point_columns, inner = sample_points(ys, xs, luma.shape, 2)
        own = np.empty(len(point_rows))
        for j in range(len(own)):
            own[j] = luma[point_rows[j], point_columns[j]]
        own -= own.mean()
        energy, step, middle = (own * own).sum() + 1e-12, max(1.0, breadth / 2), inner // 2
        best[:], distance[:], sine, cosine = NO_MATCH, 1, np.sin(angle), np.cos(angle)
        for along in np.arange(-FURTHEST * length, FURTHEST * length, length / 4):
            if abs(along) < length:
                continue
            for turn in range(int(np.ceil(2 * MOST_ASIDE * abs(along) / step))):
                aside = turn * step - MOST_ASIDE * abs(along)
                dy, dx = round(along * sine + aside * cosine), round(along * cosine - aside * sine)
                if not (0 <= ys[0] + dy < height and 0 <= xs[0] + dx < width):
                    continue
                y, x = point_rows[middle] + dy, point_columns[middle] + dx
                for k in range(2):
                    # Picture that was there already, such as more of the same rope, is no match.
                    if (_at(others[k], y, x) - _at(luma, y, x)) * own[middle] > 0.5 * own[middle] ** 2:
                        cost = 2 * _squared_error(others[k], point_rows, point_columns, dy, dx, own) / energy
                        if cost < best[k]:
                            best[k], distance[k] = cost, abs(along)
        out[i] = _Matches(least=best.min(), most=best.max(), balance=abs(np.log(distance[0] / distance[1])))
    return out


@njit(**INLINE)
def _at(picture: Array, y: int, x: int) -> float:
    return picture[min(max(y, 0), picture.shape[0] - 1), min(max(x, 0), picture.shape[1] - 1)]


@njit(**INLINE)
def _squared_error(picture: Array, rows: Array, columns: Array, dy: int, dx: int, own: Array) -> float:
    """The squared error at every other point, once the picture's mean there is taken away."""
    mean = cost = 0.0
    for j in range(0, len(own), 2):
        mean += _at(picture, rows[j] + dy, columns[j] + dx) / ((len(own) + 1) // 2)
    for j in range(0, len(own), 2):
        cost += (_at(picture, rows[j] + dy, columns[j] + dx) - mean - own[j]) ** 2
    return cost
